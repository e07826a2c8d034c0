"""The calls that analyze a goal: retrieval, recursion structure and random testing."""

from collections.abc import Iterable
from typing import Any

from . import analysis
from .channel import HostChannel
from .goal_view import GoalView

_MIN_PREMISES_FETCHED = 32
_MIN_RANKED_PREMISES_FETCHED = 64
"""Requests for fewer premises share one call."""


class GoalAnalyses(GoalView):
    def __init__(self, channel: HostChannel, goal_id: int) -> None:
        super().__init__(channel, goal_id)
        self._results: dict[tuple[object, ...], Any] = {}

    def _request_analysis(self, call: str, **arguments: object) -> Any:
        """The host's reply to `call` on this goal. A repeated request is free."""
        key = (call, *arguments.values())
        if key not in self._results:
            self._results[key] = self._channel.call_host(call, goal=self._goal_id, **arguments)
        return self._results[key]

    @property
    def local_definitions(self) -> list[str]:
        """The definitions of the task's own file that the goal uses, directly or transitively."""
        if not self._has_local_definition:
            return []
        return list(self._request_analysis("recursion").get("definitions", []))

    def premises(self, count: int = 8, not_in_simp: bool = False) -> list[str]:
        """The theorems in scope that share the rarest constants with this goal."""
        fetch_count = max(count, _MIN_PREMISES_FETCHED)
        names = self._request_analysis("premises", count=fetch_count, not_in_simp=not_in_simp)
        return list(names[:count])

    def hints(self, count: int = 8) -> list[str]:
        """The premises that are not in the default `simp` set."""
        return self.premises(count, not_in_simp=True)

    def find_similar_proofs(self, count: int = 8) -> list[analysis.SimilarProof]:
        """Earlier proofs of the context, most similar first. Empty without `context_proofs`."""
        entries = self._request_analysis("similar_proofs", count=count)
        return [analysis.SimilarProof(**entry) for entry in entries]

    def rank_premises(self, count: int = 16) -> list[analysis.Premise]:
        """Theorems ranked by how they match the goal, by name and by use in earlier proofs."""
        entries = self._request_analysis(
            "ranked_premises", count=max(count, _MIN_RANKED_PREMISES_FETCHED)
        )
        return [analysis.Premise(**entry) for entry in entries[:count]]

    def list_inductions(self) -> list[analysis.Candidate]:
        """Induction tactics, those that follow the recursion of the goal's definitions first."""
        universal_facts = " ".join(item.type for item in self.hypotheses if item.type[:1] == "∀")
        specified_functions = {
            item.name
            for item in self.hypotheses
            if item.sort == "function" and f" {item.name} " in universal_facts.replace("(", " ")
        }
        recursion = self._request_analysis("recursion")
        return analysis.list_inductions(recursion, self.make_fresh_name, specified_functions)

    def list_generalizations(self) -> list[analysis.Candidate]:
        """Tactics that make the goal more general, so that induction may succeed on it."""
        subterms = self._request_analysis("generalizations")
        candidates = analysis.generalize_subterms(subterms, self.make_fresh_name("g"))
        equation_names = [
            item.name
            for item in reversed(self.hypotheses)
            if item.accessible and item.sort == "proof" and " = " in item.type
        ]
        return candidates + analysis.consume_equations(equation_names)

    def find_counterexample(self, test_count: int = 200) -> dict[str, str] | None:
        """Values that refute the goal, as Lean terms by variable name, or None if none is found.
        The result is empty, and not None, for a false goal without variables.
        Lean's kernel has confirmed the values."""
        values = self._request_analysis("counterexample", test_count=test_count)
        return None if values is None else dict(values)

    def test_statements(
        self, statements: Iterable[str], test_count: int = 200
    ) -> list[analysis.StatementTest]:
        """Search for a counterexample to each of `statements`, under this goal's hypotheses."""
        entries = self._request_analysis(
            "statements", statements=tuple(statements), test_count=test_count
        )
        return [analysis.StatementTest(**entry) for entry in entries]

    def list_interpretations(self) -> list[analysis.Interpretation]:
        """For each unary number type, a map to `Nat` and conjectures about its functions."""
        entries = self._request_analysis("interpretations")
        return [analysis.Interpretation(**entry) for entry in entries]

    def conjecture_lemmas(self, count: int = 8) -> list[analysis.Conjecture]:
        """Closed statements that survive testing, and that rewrite or generalize the goal."""
        entries = self._request_analysis("conjectures", count=count)
        return [analysis.Conjecture(**entry) for entry in entries]

    def list_witnesses(self, count: int = 4) -> list[str]:
        """Terms for an existential target, those that satisfy it in every test first."""
        return list(self._request_analysis("witnesses", count=count))
