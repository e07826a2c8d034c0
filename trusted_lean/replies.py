"""The replies of workers and the judge, and their conversion to results."""

import msgspec

from .messages import Part, RawMessage, locate_hole, locate_message
from .results import Hole, Result


class WorkerReply(msgspec.Struct):
    heartbeats: int
    reason: str | None
    messages: list[RawMessage]
    goals: int | None = None
    holes: list[Hole] = []
    export: msgspec.Raw = msgspec.Raw()
    name: str = ""
    lemmas: int = 0
    depth: int = 0

    def get_cost(self, limit: int) -> int:
        return max(1, min(self.heartbeats, limit))

    def has_proof(self, limit: int) -> bool:
        """Return whether it has an export for the judge, made within `limit` and without errors."""
        return bool(self.export) and self.heartbeats <= limit and not self._has_error()

    def _has_error(self) -> bool:
        return bool(self.messages) and self.messages[0].severity == "error"

    def to_result(self, parts: list[tuple[Part, str]], limit: int, full_messages: bool) -> Result:
        """Return the result of a reply that needs no verdict. `parts` is Lean's input."""
        cost = self.get_cost(limit)
        if self.heartbeats > limit and not full_messages:
            text = f"It needs more than {limit:,} heartbeats"
            return Result.from_failure(cost, "heartbeats", text)
        messages = tuple([locate_message(raw, parts, self.reason) for raw in self.messages])
        if self._has_error():
            return Result(cost, messages[0].kind, messages)
        if self.goals is None and not full_messages:
            return Result.from_failure(cost, "other", "Lean gave up without a message")
        holes = tuple(filter(None, [locate_hole(hole, parts) for hole in self.holes]))
        return Result(cost, messages=messages, goals=self.goals or 0, holes=holes)


class JudgeReply(msgspec.Struct):
    axioms: tuple[str, ...] | None = None
    name: str = ""
    reason: str = "ill_typed"
    message: str = ""

    def to_result(self) -> Result:
        if self.axioms is None:
            return Result.from_failure(0, self.reason, self.message)
        return Result(0, axioms=tuple(sorted(self.axioms)), theorem=self.name)


decode_worker_reply = msgspec.json.Decoder(WorkerReply).decode
decode_step_replies = msgspec.json.Decoder(list[WorkerReply]).decode
decode_judge_reply = msgspec.json.Decoder(JudgeReply).decode
