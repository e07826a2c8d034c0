"""Turns a dataset row's header and statement text into a problem."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ...trusted_lean.problem import Problem, Source, terminate_statement
from ...trusted_lean.reader import LeanReader, Segment
from ..lean_syntax import find_comments_and_strings
from ..tasks.statements import (
    THEOREM_KEYWORDS,
    build_standalone_problem,
    remove_trailing_in,
)
from .file_theorems import format_statement

_TASK_KEYWORDS = (*THEOREM_KEYWORDS, "def", "instance")
_PROOF_STUB = re.compile(r":=\s*+(?:by\b\s*+)?(?:sorry\b\s*+)?\Z")
_PLAIN_START = re.compile(
    r"(?:(?:import|open|set_option) [\w. ]*+\n|\n)*+"
    r"(?:(?P<documentation>/--(?:[^/-]++|/(?!-)|-(?!/))*+-/)\s*+)?"
    r"(?P<keyword>theorem|lemma)(?=\s)"
)
_POSSIBLE_VALUE = re.compile(r":=|\bwhere\b|\|.*=>|\n(?:theorem|lemma)\b")


@dataclass(frozen=True)
class RowText:
    header: str
    statement: str
    """Its last declaration is the task, with or without a proof. The text before is context."""
    informal: str = ""
    """A doc comment, used if the declaration has none."""


def _match_plain_row(statement: str) -> Segment | None:
    """Return the declaration of a `statement` that can be read in only one way, or else None.

    That is one theorem, after at most imports, `open`s, options and a doc comment, in which no
    token could start a value. Nearly all rows are such, and need no call to Lean.
    """
    match = _PLAIN_START.match(statement)
    if not match or _POSSIBLE_VALUE.search(statement, match.end()):
        return None
    start = match.start("documentation" if match["documentation"] else "keyword")
    return Segment(
        keyword=match["keyword"],
        start=start,
        stop=len(statement),
        documentation_stop=max(start, match.end("documentation")),
        keyword_stop=match.end(),
        value_start=len(statement),
        visibility="",
        last_hole=None,
        is_prefix=False,
        error="",
    )


def _select_declaration(segments: Sequence[Segment]) -> tuple[int, Segment] | None:
    """Return where the context ends and the last declaration, or None if there is none."""
    selected = None
    mutual_start = None
    for segment in segments:
        if segment.keyword in ("mutual", "end"):
            mutual_start = segment.start if segment.keyword == "mutual" else None
        elif segment.keyword in _TASK_KEYWORDS:
            selected = (segment.start if mutual_start is None else mutual_start, segment)
    return selected


@lru_cache(maxsize=256)
def _split_context(context: str) -> tuple[str, str, bool]:
    """Return `context` as whole commands, the doc comment at its end, and whether it is a `module`.

    miniCTX cuts a file at the theorem's keyword, so a context can end in either a doc comment or an
    `open … in`.
    """
    documentation = ""
    if context.rstrip().endswith("-/"):
        start, end = max(find_comments_and_strings(context), default=(0, 0))
        if context.startswith("/--", start) and not context[end:].strip():
            context, documentation = context[:start], context[start:end]
    return remove_trailing_in(context), documentation, Source(context).is_module


def _build_problem(row: RowText, written: Problem, context_end: int, segment: Segment) -> Problem:
    text = written.statement
    context = written.context + text[:context_end]
    context, trailing_comment, is_module = _split_context(
        context if row.header else context.lstrip("\n")
    )
    informal = row.informal.replace("\r\n", "\n").strip()
    is_comment = informal.endswith("-/") and informal.count("/-") == informal.count("-/")
    documentation = text[segment.start : segment.documentation_stop] or trailing_comment
    if is_comment and not documentation:
        documentation = informal
    statement = format_statement(text, segment, "task", is_module)
    return build_standalone_problem(context, documentation, statement)


def build_row_problems(rows: Sequence[RowText], reader: LeanReader) -> list[Problem]:
    """Return a problem for each row. One with no declaration is kept, and fails to check."""
    problems = []
    unresolved_indexes = []
    for index, row in enumerate(rows):
        written = Problem.from_header(row.header, _PROOF_STUB.sub("", row.statement))
        if segment := _match_plain_row(written.statement):
            problems.append(_build_problem(row, written, segment.start, segment))
        else:
            problems.append(written)
            unresolved_indexes.append(index)
    # After a real proof, the added stub is a syntax error that follows the value's start.
    texts = [
        f"{terminate_statement(problems[index].statement)} := sorry" for index in unresolved_indexes
    ]
    for index, segments in zip(unresolved_indexes, reader.read_fragments(texts), strict=True):
        if selected := _select_declaration(segments):
            context_end, segment = selected
            problems[index] = _build_problem(rows[index], problems[index], context_end, segment)
    return problems
