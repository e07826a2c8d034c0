"""Runs tactics on saved goals, many in one round trip."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from .messages import Part
from .pool import Workers
from .problem import MAX_SUBMISSION_LENGTH, Problem
from .process import ProcessDiedError, RequestRefusedError
from .replies import decode_step_replies
from .results import LOAD_DEPENDENT_REASONS, Result, decode_result
from .shared_results import SharedResults

MAX_STEPS_PER_REQUEST = 32
_STEP_PREFIX: tuple[Part, str] = ("statement", "example := by (\n")
"""The text that the worker puts before the tactics."""

GoalPath = tuple[tuple[tuple[str, int], int], ...]
"""The steps from the task's goal to another: tactics with their limit, and a goal's index."""


class Step(msgspec.Struct):
    tactics: str
    limit: int
    key: bytes
    max_spent: int = 0
    """The worker skips the step if the request's earlier steps cost at least this."""
    full_messages: bool = False


def is_step_too_long(tactics: str) -> bool:
    return len(_STEP_PREFIX[1]) + len(tactics) > MAX_SUBMISSION_LENGTH


def closes_goal(result: Result) -> bool:
    return not result.reason and not result.goals


@dataclass(slots=True)
class GoalRunner:
    """Runs steps on the goal of `problem` at `path`."""

    workers: Workers
    shared: SharedResults
    timeout_seconds: float
    problem: Problem
    path: GoalPath

    def create_step(self, tactics: str, limit: int) -> Step:
        key = self.shared.compute_key("step", self.problem.id, self.path, tactics, limit)
        return Step(tactics, limit, key)

    async def send_steps(self, steps: Sequence[Step]) -> list[Result]:
        """Return the results of a prefix of `steps`, without using the cache.

        If the worker fails, the prefix is empty, unless there is only one step to blame.
        """
        request = {"ask": "steps", "path": self.path[::-1], "steps": steps}
        try:
            encoded = await self.workers.send_request(self.problem, request, self.timeout_seconds)
            replies = decode_step_replies(encoded)
            if not replies:
                raise RequestRefusedError("the worker ran no step")
        except ProcessDiedError as error:
            failure = Result.from_failure(steps[0].limit, error.reason, str(error))
        except (RequestRefusedError, msgspec.MsgspecError) as error:
            failure = Result.from_failure(steps[0].limit, "crash", str(error)[:300])
        else:
            return [
                reply.to_result(
                    [_STEP_PREFIX, ("proof", step.tactics)], step.limit, step.full_messages
                )
                for step, reply in zip(steps, replies, strict=False)
            ]
        return [failure] if len(steps) == 1 else []

    async def run_step(self, step: Step) -> Result:
        if (value := await self.shared.wait_for_value(step.key)) is not None:
            return decode_result(value)
        return (await self._compute_missing({0: step}))[0]

    async def run_batch(
        self, tactics_with_limits: Sequence[tuple[str, int]], budget: int, step_charge: int
    ) -> list[Result]:
        """See `Verifier.run_tactic_batch`."""
        steps = [self.create_step(tactics, limit) for tactics, limit in tactics_with_limits]
        results: list[Result] = []
        computed: dict[int, Result] = {}
        max_steps = MAX_STEPS_PER_REQUEST
        for index, step in enumerate(steps):
            result = computed.get(index)
            if is_step_too_long(step.tactics):
                result = Result.from_oversized_text()
            while result is None:
                if (value := await self.shared.wait_for_value(step.key)) is not None:
                    result = decode_result(value)
                    break
                missing = self._select_missing(steps, index, max_steps, budget, step_charge)
                computed = await self._compute_missing(missing)
                result = computed.get(index)
                if result is None:  # Only single steps show which of them ends its worker.
                    max_steps = 1
            results.append(result)
            budget -= result.heartbeats + step_charge
            if closes_goal(result) or budget <= 0:
                break
        return results

    def _select_missing(
        self, steps: list[Step], first: int, max_steps: int, budget: int, step_charge: int
    ) -> dict[int, Step]:
        """Return, by index, the uncached step `first` and later ones that the batch may reach."""
        missing = {first: steps[first]}
        keys = {steps[first].key}
        for index in range(first + 1, len(steps)):
            step = steps[index]
            budget -= step_charge
            if len(missing) == max_steps or budget <= 0 or is_step_too_long(step.tactics):
                break
            if step.key in keys or self.shared.is_running(step.key):
                break
            if (value := self.shared.find_value(step.key)) is None:
                step.max_spent = budget
                missing[index] = step
                keys.add(step.key)
            elif closes_goal(cached := decode_result(value)):
                break
            else:
                budget -= cached.heartbeats
        return missing

    async def _compute_missing(self, missing: dict[int, Step]) -> dict[int, Result]:
        steps = list(missing.values())
        keys = [step.key for step in steps]
        self.shared.mark_running(keys)
        try:
            results = await self.send_steps(steps)
            for key, result in zip(keys, results, strict=False):
                is_cacheable = result.reason not in LOAD_DEPENDENT_REASONS
                self.shared.add_value(key, msgspec.json.encode(result), is_cacheable)
        finally:
            self.shared.mark_finished(keys)
        return dict(zip(missing, results, strict=False))
