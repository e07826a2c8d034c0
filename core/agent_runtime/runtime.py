"""The second argument of `solve(task, runtime)`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import replies
from .channel import HostChannel, ModelError, OutOfBudgetError
from .feedback import Feedback
from .goal_cache import GoalCache
from .goals import Goal
from .search import ProofSearch, Rule
from .sketches import Sketch
from .task import Task

type Answer = dict[str, Any]
"""The return value of `solve`, in the JSON form that agents may also build themselves."""


@dataclass(frozen=True)
class Declaration:
    name: str
    type: str
    body: str | None
    """A definition's value. Proofs are never shown."""


class Runtime:
    OutOfBudgetError = OutOfBudgetError
    ModelError = ModelError
    Proof = replies.Proof

    def __init__(self, channel: HostChannel, task: Task) -> None:
        self._channel = channel
        self._task = task
        self._cache = GoalCache(channel)
        self._root_goal = Goal(self._cache)

    @property
    def heartbeats_left(self) -> int:
        return self._channel.heartbeats_left

    @property
    def tokens_left(self) -> int:
        return self._channel.remaining_budget["tokens"]

    def within[T](self, heartbeats: int, work: Callable[[], T]) -> T | None:
        """The result of `work`, or None once it has spent about `heartbeats`."""
        return self._channel.run_within(heartbeats, work)

    def goal(self) -> Goal:
        """The task's own goal, with the statement's binders introduced."""
        return self._root_goal

    def search_proof(
        self,
        rules: Sequence[Rule],
        goal: Goal | None = None,
        retry_cost: float = 4.0,
        estimate: Callable[[Goal], float] = lambda _: 0.0,
    ) -> str | None:
        """A script for `goal`, by default the task's, or None if the search fails.

        A move that reaches its limit is retried with a higher one, at `retry_cost` more.
        `estimate` gives a cost that is added to the moves of a goal, and not to its subgoals.
        A script for the task's own goal has passed the judge.
        """
        goal = goal or self._root_goal

        def is_accepted(script: str) -> bool:
            if goal is not self._root_goal:
                return True
            proof = self._cache.build_proof(script)
            return self.check(proof.body, proof.lemmas).ok

        return ProofSearch(rules, retry_cost, estimate).find_script(goal, is_accepted)

    def check(
        self, proof: str, lemmas: str = "", statement: str | None = None, limit: int | None = None
    ) -> Feedback:
        """The judge's verdict on the text after `:=`: `ok` means solved. With `statement`, that
        `theorem` is checked instead of the task's."""
        reply = self._channel.call_host(
            "check", proof=proof, lemmas=lemmas, statement=statement, limit=limit
        )
        return Feedback(self._channel, reply)

    def sketch(self, proof: str, lemmas: str = "", limit: int | None = None) -> Sketch:
        """Elaborate a proof that has `sorry`s, and make a self-contained lemma of each."""
        reply = self._channel.call_host("sketch", proof=proof, lemmas=lemmas, limit=limit)
        return Sketch(self._channel, reply, lemmas)

    def lookup(self, name: str) -> Declaration | None:
        reply = self._channel.call_host("lookup", name=name)
        return Declaration(**reply) if reply else None

    def search(self, words: str, count: int = 8) -> list[str]:
        """The theorems in scope whose names share the most words with `words`."""
        return list(self._channel.call_host("search", words=words, count=count))

    def ask(self, prompt: str | list[dict[str, str]], sample: int = 0) -> str:
        """The model's reply. The same prompt gets the same reply, unless `sample` differs.

        Raises `ModelError` if the reply is truncated, empty or refused.
        """
        return self._channel.ask_model(prompt, sample)

    def extract(self, reply: str, statement: str | None = None) -> replies.Proof:
        """The proof of `statement`, by default the task's, and its lemmas in a model's `reply`."""
        return replies.extract_proof(reply, statement or self._task.statement)

    def answer(self, script: str | None) -> Answer:
        """The return value of `solve` for a tactic script and its lemmas, or for no script."""
        if not script:
            return self.submit("")
        proof = self._cache.build_proof(script)
        used_lemmas = self._cache.find_used_lemmas(script)
        items = {hole.statement: lemma_proof for hole, lemma_proof in used_lemmas.items()}
        tool_names = sorted(self._cache.contributors.get(script, ()))
        return self.submit(proof.body, proof.lemmas, items) | {"tools": tool_names}

    def submit(
        self, proof: str, lemmas: str = "", items: Mapping[str, replies.Proof] | None = None
    ) -> Answer:
        """The return value of `solve` for a proof. `items` has lemma proofs by statement."""
        children = [
            {
                "kind": "lemma",
                "lean_statement": statement,
                "proof_body": lemma_proof.body,
                "lemmas": lemma_proof.lemmas,
            }
            for statement, lemma_proof in (items or {}).items()
        ]
        if not children:
            children = [{"kind": "proof" if proof else "goal", "label": proof or "open"}]
        context = {"id": "root", "kind": "theorem", "children": children}
        return {"ok": bool(proof), "proof_body": proof, "lemmas": lemmas, "proof_context": context}
