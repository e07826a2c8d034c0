"""Classifies Lean's messages, and locates them in the submitted text."""

import re
from functools import lru_cache
from typing import Literal

import msgspec

from .results import Hole, Message

# The first pattern found in a message's tag or first line names its kind.
_KINDS = {
    kind: re.compile(pattern, re.IGNORECASE)
    for kind, pattern in {
        "sorry": r"rests on `sorry`",
        "heartbeats": r"maxHeartbeats|deterministic\) timeout",
        "recursion": r"maxRecDepth|maximum recursion depth|deep recursion",
        "unknown_name": r"unknownIdentifier|unknown (identifier|constant)|invalid field",
        "unsolved_goals": r"unsolved ?goals",
        "no_goals": r"no goals",
        "no_progress": r"made no progress",
        "type_mismatch": r"type mismatch|function expected",
        "missing_instance": r"failed to synthesize|synthInstanceFailed",
        "termination": r"termination|structural recursion",
        "rewrite_failed": r"`rewrite` failed|motive is not type correct",
        "tactic_failed": r"tactic|failed|could not|couldn't",
    }.items()
}
Part = Literal["lemmas", "statement", "proof"]


class RawMessage(msgspec.Struct):
    severity: str
    tag: str
    text: str
    span: tuple[int, int, int, int]
    """Line (from 1) and column of its start, then of its end."""


@lru_cache(maxsize=1024)
def classify_error(tag: str, text: str) -> str:
    """Return the kind of the error that has Lean's `tag` and `text`."""
    headline = tag + " " + text.partition("\n")[0]
    return next((kind for kind, pattern in _KINDS.items() if pattern.search(headline)), "other")


def _get_line_offset(lines: list[str], line_number: int) -> int:
    earlier_lines = lines[: max(line_number - 1, 0)]
    return sum(map(len, earlier_lines)) + len(earlier_lines)


def locate_message(raw: RawMessage, parts: list[tuple[Part, str]], reason: str | None) -> Message:
    """Return `raw` with character offsets in the part in which it starts.

    The concatenation of `parts` is the text that Lean read. `reason` overrides an error's kind.
    """
    lines = "".join([text for _, text in parts]).split("\n")
    start_line, start_column, end_line, end_column = raw.span
    start = _get_line_offset(lines, start_line) + start_column
    end = _get_line_offset(lines, end_line) + end_column
    kind = raw.severity
    if raw.severity == "error":
        kind = reason or classify_error(raw.tag, raw.text)
    for part, text in parts[:-1]:
        if start < len(text):
            return Message(raw.severity, kind, raw.text, part, start, min(end, len(text)))
        start, end = start - len(text), end - len(text)
    part, text = parts[-1]
    return Message(raw.severity, kind, raw.text, part, min(start, len(text)), min(end, len(text)))


def locate_hole(hole: Hole, parts: list[tuple[Part, str]]) -> Hole | None:
    """Return `hole` with its span in characters of the proof, or None if it precedes the proof."""
    proof_offset = sum(len(text.encode()) for _, text in parts[:-1])
    if hole.span[0] < proof_offset:
        return None
    proof = parts[-1][1].encode()
    prefixes = [proof[: offset - proof_offset].decode(errors="replace") for offset in hole.span]
    return msgspec.structs.replace(hole, span=(len(prefixes[0]), len(prefixes[1])))
