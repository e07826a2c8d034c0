"""The verifier's result types."""

from enum import StrEnum
from typing import Literal

import msgspec

from .problem import MAX_SUBMISSION_LENGTH


class Outcome(StrEnum):
    """Only the first scores. The last is retried, and never stored as an agent's failure."""

    SOLVED = "solved"
    REJECTED = "rejected"
    OUT_OF_BUDGET = "out_of_budget"
    AGENT_CRASHED = "agent_crashed"
    INFRASTRUCTURE_FAULT = "infrastructure_fault"


class Message(msgspec.Struct, frozen=True):
    severity: str
    kind: str
    text: str
    part: Literal["lemmas", "statement", "proof"] = "proof"
    start: int = 0
    """With `end`, the characters of `part` that the message is about."""
    end: int = 0


class Hole(msgspec.Struct, frozen=True):
    """A `sorry` in a sketch, as a self-contained lemma."""

    span: tuple[int, int]
    """Its characters in the sketch's proof."""
    tactic: bool
    signature: str
    """The lemma's binders, colon and claim."""
    universes: tuple[str, ...]
    arguments: tuple[str, ...]
    """What to apply the lemma to at the hole, after `expose_names`."""
    hidden: tuple[str, ...] = ()
    """The names that only `expose_names` gives."""
    proposition: bool = True
    """False if the hole's type is data."""


class Result(msgspec.Struct, frozen=True, omit_defaults=True):
    """The result of a check, a step on a goal or a sketch. Only a check can be `solved`."""

    heartbeats: int
    reason: str = ""
    """Why it failed, from the list in docs/trust.md. Empty if it did not."""
    messages: tuple[Message, ...] = ()
    """The first line of the first error, or all messages if they were asked for in full."""
    axioms: tuple[str, ...] | None = None
    """Set by the judge alone."""
    theorem: str = ""
    lemmas: int = 0
    """How many of the submission's own theorems the verified proof term rests on."""
    depth: int = 0
    """The longest chain of those, each used by the next."""
    goals: int = 0
    """How many goals a step left."""
    holes: tuple[Hole, ...] = ()

    @property
    def outcome(self) -> Outcome:
        if self.axioms is not None:
            return Outcome.SOLVED
        if self.reason == "infrastructure":
            return Outcome.INFRASTRUCTURE_FAULT
        return Outcome.OUT_OF_BUDGET if self.reason in LIMIT_REASONS else Outcome.REJECTED

    @property
    def headline(self) -> str:
        return self.messages[0].text.partition("\n")[0] if self.messages else self.reason

    @classmethod
    def from_failure(cls, heartbeats: int, reason: str, text: str) -> Result:
        return cls(heartbeats, reason, (Message("error", reason, text),))

    @classmethod
    def from_oversized_text(cls) -> Result:
        text = f"The text is over {MAX_SUBMISSION_LENGTH:,} characters long"
        return cls.from_failure(0, "size", text)


decode_result = msgspec.json.Decoder(Result).decode


LIMIT_REASONS = frozenset({"heartbeats", "time", "memory", "stack", "size"})
LOAD_DEPENDENT_REASONS = frozenset({"time", "memory", "crash"})
"""Reasons that depend on the machine. Such results are not cached."""
