"""Serves the calls that analyze a goal: retrieval, recursion structure and testing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from ...trusted_lean.problem import Problem
from ...trusted_lean.verifier import GoalPath, Verifier
from ..agent_runtime.analysis import StatementTest
from . import protocol
from .goal_evaluation.conjectures import list_conjectures, list_generalizable_subterms
from .goal_evaluation.evaluator import GoalEvaluator
from .goal_evaluation.interpretations import list_interpretations
from .goal_evaluation.witnesses import list_witnesses
from .lean_analysis import request_analysis
from .meter import RECURSION_CHARGE, SEARCH_CHARGE, BudgetMeter
from .premises import PremiseFinder
from .retrieval.retriever import Retriever


@dataclass(frozen=True)
class Analysis:
    value: Any
    """What the agent receives."""
    sent: str
    """The request, as the stepper shows it."""
    lines: Sequence[str]
    """The answer, as the stepper shows it."""
    heartbeats: int = 0

    @property
    def answer(self) -> str:
        return "\n".join(self.lines) or "none"


def _describe_counterexample(values: dict[str, str] | None) -> list[str]:
    if values == {}:
        return ["the goal is false"]
    return [f"{name} = {value}" for name, value in (values or {}).items()]


class Analyzer:
    """The state of one attempt. No charge depends on another attempt, or on a warm cache."""

    def __init__(
        self,
        verifier: Verifier,
        premises: PremiseFinder,
        problem: Problem,
        meter: BudgetMeter,
        context_proofs: bool,
    ) -> None:
        self._verifier = verifier
        self._problem = problem
        self._meter = meter
        self._retriever = Retriever(verifier, premises.pattern_library, problem, context_proofs)
        self._evaluator = GoalEvaluator(verifier, problem)

    async def analyze_goal(self, call: protocol.AnalysisCall, path: GoalPath) -> Analysis:
        match call:
            case protocol.SimilarProofs(count=count):
                proofs = await self._retriever.find_similar_proofs(path, count)
                lines = [f"{proof.name}: {proof.adapted_script}" for proof in proofs]
                return Analysis(proofs, f"{count} similar proofs", lines, SEARCH_CHARGE)
            case protocol.RankedPremises(count=count):
                premises = await self._retriever.rank_premises(path, count)
                lines = [" ".join([item.name, f"{item.score:g}", *item.uses]) for item in premises]
                return Analysis(premises, f"{count} ranked premises", lines, SEARCH_CHARGE)
            case protocol.Recursion():
                return await self._describe_recursion(path)
        heartbeats_before = self._evaluator.heartbeats
        analysis = await self._evaluate_goal(call, path)
        return replace(analysis, heartbeats=self._evaluator.heartbeats - heartbeats_before)

    async def _describe_recursion(self, path: GoalPath) -> Analysis:
        reply = await request_analysis(self._verifier, self._problem, path, "recursion")
        recursion = msgspec.json.decode(reply) or {}
        lines = [call["text"] for call in recursion.get("calls", [])]
        lines += [f"{item['name']} : {item['type']}" for item in recursion.get("targets", [])]
        return Analysis(recursion, "recursive calls and induction targets", lines, RECURSION_CHARGE)

    async def _evaluate_goal(self, call: protocol.EvaluationCall, path: GoalPath) -> Analysis:
        run_on_model = self._evaluator.run_on_model
        match call:
            case protocol.Counterexample(test_count=count):
                values = (await self._evaluator.test_goal(path, count)).counterexample
                sent = f"a counterexample in {count} tests"
                return Analysis(values, sent, _describe_counterexample(values))
            case protocol.Statements():
                return await self._test_statements(call, path)
            case protocol.Conjectures(count=count):
                ancestors = self._evaluator.list_ancestor_models(path)
                lemmas = await run_on_model(
                    path,
                    lambda model: list_conjectures(model, ancestors, count),
                )
                lines = [lemma.statement for lemma in lemmas or []]
                return Analysis(lemmas or [], f"{count} lemma conjectures", lines)
            case protocol.Generalizations():
                subterms = await run_on_model(path, list_generalizable_subterms)
                lines = [text for text, _ in subterms or []]
                return Analysis(subterms or [], "generalizable subterms", lines)
            case protocol.Interpretations():
                interpretations = await run_on_model(path, list_interpretations) or []
                lines = [line for item in interpretations for line in item.statements]
                return Analysis(interpretations, "interpretations in Nat", lines)
            case protocol.Witnesses(count=count):
                terms = await run_on_model(path, lambda model: list_witnesses(model, count)) or []
                return Analysis(terms, f"{count} witnesses", terms)

    async def _test_statements(self, call: protocol.Statements, path: GoalPath) -> Analysis:
        """Stops once the cost exceeds the remaining budget, since the agent then gets no value."""
        max_heartbeats = self._evaluator.heartbeats + self._meter.remaining_budget["heartbeats"]
        tests: list[StatementTest] = []
        lines = []
        for statement in call.statements:
            if self._evaluator.heartbeats > max_heartbeats:
                break
            test = await self._evaluator.test_statement(path, statement, call.test_count)
            tests.append(test)
            values = ", ".join(_describe_counterexample(test.counterexample))
            lines.append(test.error or values or "no counterexample")
        return Analysis(tests, "\n".join(call.statements), lines)
