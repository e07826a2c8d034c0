"""The task source for a Lean file: each theorem with a hole. miniF2F and PutnamBench are such."""

import re
from bisect import bisect_left
from functools import lru_cache
from pathlib import Path

from ...trusted_lean import project
from ...trusted_lean.problem import split_header
from ...trusted_lean.reader import ParsedFile
from ..lean_file import normalise_source, read_lean_file
from ..tasks.entries import Entry
from ..tasks.statements import THEOREM_KEYWORDS
from .file_theorems import build_problems, list_theorems
from .source import Location, ReadContext

HOLE_WORD = re.compile(r"\b(?:sorry|admit|stop)\b")
"""Text without a match has no hole, so Lean need not read it."""
_PUTNAM_ANSWER = re.compile(
    r"(\babbrev +\w+_solution\b[^\n]*:=\s*)sorry\s*\n[ \t]*--[ \t]*([^\n]+)"
)
"""PutnamBench gives each answer in a comment under its `sorry`."""
_NO_AUTO_IMPLICIT = re.compile(r"\bautoImplicit\s*[,=]\s*false")


@lru_cache(maxsize=256)
def _forbids_auto_implicits(directory: Path) -> bool:
    root = project.find_enclosing_project(directory / "any")
    lakefiles = root.glob("lakefile.*") if root else ()
    return any(
        _NO_AUTO_IMPLICIT.search(path.read_text("utf-8", "replace"))
        for path in lakefiles
        if path.suffix in (".lean", ".toml")
    )


def apply_lakefile_options(text: str, path: Path) -> str:
    """Turn `autoImplicit` off in `text` if the lakefile of `path` does.

    Otherwise a name that no longer exists would silently become a variable.
    """
    if not _forbids_auto_implicits(path.parent):
        return text
    _, header_end = split_header(text)
    return f"{text[:header_end]}\nset_option autoImplicit false\n{text[header_end:]}"


def read_source_text(path: Path) -> str:
    return normalise_source(read_lean_file(path))


def _record_skipped_commands(
    text: str, parsed: ParsedFile, added_lines: int, origin: str, context: ReadContext
) -> None:
    """Record each hole that gives no task, and each syntax error that could hide one.

    `added_lines` is the number of lines that `text` has more than the file, before its commands.
    """
    line_ends = [match.start() for match in re.finditer("\n", text)]
    has_exited = False
    for segment in parsed.segments:
        has_exited |= segment.keyword == "#exit"
        is_theorem = segment.keyword in THEOREM_KEYWORDS
        if segment.error == "unterminated comment":
            reason = "text inside unterminated comments"
        elif segment.last_hole is None:
            if not (is_theorem and segment.error and parsed.has_imports):
                continue
            reason = "theorems that do not parse and have no `sorry`"
        elif has_exited:
            reason = "holes after `#exit`"
        elif not is_theorem:
            reason = "holes outside theorems"
        elif not segment.has_unfinished_value:
            reason = "theorems with a hole in the statement and none in a proof"
        else:
            continue
        line = bisect_left(line_ends, segment.keyword_stop) + 1 - added_lines
        context.record_skipped(f"{origin}:{line}", reason)


def can_read(location: Location, context: ReadContext) -> bool:
    return location.path.suffix.lower() == ".lean" and location.path.is_file()


def read_entries(location: Location, context: ReadContext) -> list[Entry]:
    original = read_source_text(location.path)
    if not HOLE_WORD.search(original):
        return []
    text = apply_lakefile_options(_PUTNAM_ANSWER.sub(r"\1\2", original), location.path)
    parsed = context.reader.read_file(text)
    added_lines = text.count("\n") - original.count("\n")
    _record_skipped_commands(text, parsed, added_lines, location.origin, context)
    theorems = [
        theorem
        for theorem in list_theorems(parsed.segments)
        if theorem.declaration.has_unfinished_value
    ]
    problems = build_problems(text, theorems)
    return [Entry(problem, location.origin, label=location.label) for problem in problems]
