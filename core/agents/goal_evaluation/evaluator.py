"""The testing state of one attempt: its interpreter, and the model of each goal."""

import asyncio
from collections.abc import Callable

import msgspec

from ....trusted_lean.problem import Problem
from ....trusted_lean.verifier import GoalPath, Verifier
from ...agent_runtime.analysis import StatementTest
from ..lean_analysis import ANALYSIS_LIMIT, request_analysis
from ..meter import (
    CONFIRMATION_CHARGE,
    EXPORTED_BYTES_PER_HEARTBEAT,
    INTERPRETER_STEPS_PER_HEARTBEAT,
)
from .interpreter import Interpreter
from .model import ExportedGoal, GoalModel


class GoalEvaluator:
    def __init__(self, verifier: Verifier, problem: Problem) -> None:
        self._verifier = verifier
        self._problem = problem
        self._interpreter = Interpreter()
        self._models: dict[GoalPath, GoalModel | None] = {}
        self._lean_heartbeats = 0

    @property
    def heartbeats(self) -> int:
        """The cost of all calls so far."""
        interpreter_heartbeats = self._interpreter.step_count // INTERPRETER_STEPS_PER_HEARTBEAT
        return self._lean_heartbeats + interpreter_heartbeats

    async def _load_model(self, path: GoalPath) -> GoalModel | None:
        known = self._interpreter.list_known_constants()
        reply = await request_analysis(self._verifier, self._problem, path, "model", known=known)
        self._lean_heartbeats += min(len(reply) // EXPORTED_BYTES_PER_HEARTBEAT, ANALYSIS_LIMIT)
        try:
            exported = msgspec.json.decode(reply, type=ExportedGoal)
        except msgspec.ValidationError, RecursionError:  # `null`, or a term that nests too deeply.
            self._lean_heartbeats += CONFIRMATION_CHARGE
            return None
        return await asyncio.to_thread(GoalModel, exported, self._interpreter)

    async def run_on_model[T](self, path: GoalPath, work: Callable[[GoalModel], T]) -> T | None:
        """The result of `work`, or None if the goal at `path` has no executable form."""
        self._interpreter.start_call()
        if path not in self._models:
            self._models[path] = await self._load_model(path)
        model = self._models[path]
        return await asyncio.to_thread(work, model) if model else None

    def list_ancestor_models(self, path: GoalPath) -> list[GoalModel]:
        """The models that have been loaded for goals on the way to `path`."""
        models = [self._models.get(path[:length]) for length in range(len(path))]
        return [model for model in models if model]

    async def test_goal(self, path: GoalPath, test_count: int) -> StatementTest:
        """A counterexample is reported only if Lean's kernel confirms it."""
        assignment = await self.run_on_model(
            path, lambda model: model.find_failing_test(test_count)
        )
        model = self._models[path]
        if model is None or assignment is None:
            return StatementTest(None)
        self._lean_heartbeats += CONFIRMATION_CHARGE
        values = model.encode_assignment(assignment)
        verdict = await request_analysis(
            self._verifier, self._problem, path, "counterexample", values=values
        )
        return StatementTest(model.format_assignment(assignment) if verdict == b"true" else None)

    async def test_statement(
        self, path: GoalPath, statement: str, test_count: int
    ) -> StatementTest:
        """Test `statement` under the variables and hypotheses of the goal at `path`."""
        tactics = f"have : ({statement}) := ?_"
        result = await self._verifier.run_tactics(self._problem, path, tactics, ANALYSIS_LIMIT)
        self._lean_heartbeats += result.heartbeats
        if result.reason or result.goals != 2:
            return StatementTest(None, result.headline or "the statement is not one proposition")
        return await self.test_goal((*path, ((tactics, ANALYSIS_LIMIT), 1)), test_count)
