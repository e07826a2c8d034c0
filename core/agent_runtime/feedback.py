"""Lean's response to a check, a sketch or a tactic."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .channel import HostChannel

_BRACKETED_LIST = re.compile(r"\[([^][]+)\]")


@dataclass(frozen=True)
class Message:
    severity: str
    kind: str
    text: str
    part: str
    """The part of the submission that `start` and `end` index."""
    start: int
    end: int


class Feedback:
    def __init__(self, channel: HostChannel, reply: dict[str, Any]) -> None:
        self._channel = channel
        self._step_number = reply["step"]
        self._error_span = reply["span"] or (0, 0)
        self.sent: str = reply["sent"]
        """The text that Lean received. A user of the stepper may have edited it."""
        self.error: str = reply["error"]
        """The kind of the first error, or empty."""
        self.headline: str = reply["headline"]
        self.heartbeats: int = reply["heartbeats"]
        self.ok = not self.error

    @cached_property
    def messages(self) -> list[Message]:
        """Every message in full. Lean formats them on the first access."""
        entries = self._channel.call_host("explain", step=self._step_number)
        return [Message(**entry) for entry in entries]

    @property
    def text(self) -> str:
        """The text of all errors."""
        return "\n\n".join(message.text for message in self.messages if message.severity == "error")

    @property
    def names(self) -> list[str]:
        """The entries of the last bracketed list in `sent`."""
        lists = _BRACKETED_LIST.findall(self.sent)
        return lists[-1].split(", ") if lists else []

    @property
    def blamed(self) -> list[str]:
        """The entries of `names` that the first error points at or mentions."""
        start, end = self._error_span
        marked_text = self.sent[start:end]
        return [name for name in self.names if name == marked_text or f"{name}`" in self.headline]

    def without(self, names: list[str]) -> str | None:
        """`sent` with `names` removed from its list, or None if that removes no entry or all."""
        remaining = [name for name in self.names if name not in names]
        if len(remaining) in (0, len(self.names)):
            return None
        before, _, after = self.sent.rpartition(f"[{', '.join(self.names)}]")
        return f"{before}[{', '.join(remaining)}]{after}"
