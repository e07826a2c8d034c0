"""Runs the tactics of a `batch` call in few round trips, while each stays a step of its own."""

from dataclasses import dataclass, field

from ...trusted_lean.problem import Problem
from ...trusted_lean.results import Result
from ...trusted_lean.verifier import GoalPath, Verifier
from . import protocol
from .meter import CALL_CHARGE, BudgetMeter


@dataclass
class TacticBatch:
    verifier: Verifier
    problem: Problem
    path: GoalPath
    meter: BudgetMeter
    call: protocol.Batch
    _results: dict[str, Result] = field(default_factory=dict)

    def contains_step(self, step: protocol.Run) -> bool:
        """False for a step that an observer has edited."""
        is_same_request = (step.goal, step.limit) == (self.call.goal, self.call.limit)
        return is_same_request and step.tactics in self.call.tactics

    async def fetch_result(self, tactics: str) -> Result:
        """The result of `tactics`. A request for it also runs the tactics that follow it."""
        if tactics not in self._results:
            pending = self.call.tactics[self.call.tactics.index(tactics) :]
            limit = min(self.call.limit, self.meter.heartbeat_budget)
            results = await self.verifier.run_tactic_batch(
                self.problem,
                self.path,
                [(text, limit) for text in pending],
                heartbeat_budget=self.meter.remaining_budget["heartbeats"] - self.call.reserve,
                step_charge=CALL_CHARGE,
            )
            self._results.update(zip(pending, results, strict=False))
        return self._results[tactics]
