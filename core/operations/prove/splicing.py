"""Formats the candidate replacements for a `sorry`, and splices replacements into a file."""

import re
from collections.abc import Mapping, Sequence
from textwrap import indent

from ....trusted_lean import results
from .holes import Hole, Span

_MAX_LINE_LENGTH = 100
_TACTIC_START_PATTERN = re.compile(r"(?:^ *|\bby|=>|·) *\Z")
_TERM_START_PATTERN = re.compile(r"(?:^ *|:=|=>|↦|[(⟨,]) *\Z")


def _indent_after_prefix(prefix: str, script: str, column: int = 0) -> str:
    """`prefix` and `script`, with a hanging indent for a `prefix` that starts at `column`."""
    return prefix + indent(script, " " * (column + len(prefix))).lstrip()


def _format_inline(script: str, goal: results.Hole) -> str:
    """`script`, after `expose_names` if it uses an inaccessible name of `goal`."""
    identifiers = set(re.findall(r"[\w']+", script))
    return f"expose_names\n{script}" if identifiers.intersection(goal.hidden) else script


def _format_as_lemma(script: str, goal: results.Hole) -> str:
    """`script` as a `have`, for a goal that differs from its lemma's, as under a `let`."""
    signature = re.sub(r";\n *", "; ", goal.signature)
    lines = ["expose_names"] if goal.hidden else []
    lines.append(f"have step{signature} := by")
    lines.append(indent(script, "  "))
    lines.append(" ".join(["exact @step", *goal.arguments]))
    return "\n".join(lines)


def _combine_scripts(scripts: Sequence[str]) -> str:
    """One script that closes any goal that one of `scripts` closes."""
    distinct_scripts = list(dict.fromkeys(scripts))
    if len(distinct_scripts) == 1:
        return distinct_scripts[0]
    alternatives = [_indent_after_prefix("| ", script) for script in distinct_scripts]
    return "\n".join(["solve", *alternatives])


def _list_layouts(text: str, span: Span, script: str, is_tactic: bool) -> list[str]:
    """The ways to lay out `script` at `span`, the simplest first and the parenthesised last."""
    start, end = span
    line_prefix = text[text.rfind("\n", 0, start) + 1 : start]
    line_suffix = text[end:].partition("\n")[0].partition("--")[0].strip()
    keyword = "" if is_tactic else "by "
    parenthesised = _indent_after_prefix(f"({keyword}", script, len(line_prefix)) + ")"

    start_pattern = _TACTIC_START_PATTERN if is_tactic else _TERM_START_PATTERN
    is_delimited = start_pattern.search(line_prefix) and line_suffix[:1] in ("", ")", "⟩", ",")
    if not is_delimited:
        is_single_tactic = is_tactic and not re.search(r"\n|;|\|", script)
        return [script, parenthesised] if is_single_tactic else [parenthesised]

    follows_code = bool(line_prefix.strip(" ·"))
    if "\n" not in script or line_suffix or not follows_code:
        return [_indent_after_prefix(keyword, script, len(line_prefix)), parenthesised]

    indentation = len(line_prefix) - len(line_prefix.lstrip(" ·"))
    on_next_lines = f"{keyword.strip()}\n" + indent(script, " " * (indentation + 2))
    on_one_line = keyword + script.replace("\n", "; ")
    has_nested_blocks = re.search(r"\n[ ·|]", script)
    fits_line = len(line_prefix + on_one_line) <= _MAX_LINE_LENGTH
    if is_tactic and fits_line and not has_nested_blocks:
        return [on_one_line, on_next_lines, parenthesised]
    return [on_next_lines, parenthesised]


def list_replacements(text: str, hole: Hole, scripts: Sequence[str]) -> list[str]:
    """The candidate texts for `hole`, the simplest first. `scripts` has one script per goal."""
    goals = list(hole.goals.values())
    is_tactic = goals[0].tactic
    inline_script = _combine_scripts(list(map(_format_inline, scripts, goals, strict=True)))
    lemma_script = _combine_scripts(list(map(_format_as_lemma, scripts, goals, strict=True)))
    inline_layouts = _list_layouts(text, hole.span, inline_script, is_tactic)
    lemma_layouts = _list_layouts(text, hole.span, lemma_script, is_tactic)
    return [*inline_layouts, lemma_layouts[0]]


def _uses_crlf(file_text: str, offset: int) -> bool:
    """Whether the line at `offset`, or else the last terminated line before it, ends in CRLF."""
    newline_offset = max(file_text.find("\n", offset), file_text.rfind("\n", 0, offset), 1)
    return file_text[newline_offset - 1] == "\r"


def apply_replacements(file_text: str, replacements: Mapping[Span, str]) -> str:
    """`file_text` with each span replaced. Spans are offsets in `normalise_source(file_text)`.

    A byte-order mark and line endings are preserved, and inserted lines get the local ending."""
    parts = []
    copied_until = 0
    offset_shift = 1 if file_text.startswith("\ufeff") else 0
    crlf_offsets = (match.start() for match in re.finditer("\r\n", file_text))
    next_crlf_offset = next(crlf_offsets, None)
    for (start, end), replacement in sorted(replacements.items()):
        while next_crlf_offset is not None and next_crlf_offset < start + offset_shift:
            offset_shift += 1
            next_crlf_offset = next(crlf_offsets, None)
        file_start = start + offset_shift
        line_ending = "\r\n" if _uses_crlf(file_text, file_start) else "\n"
        parts.append(file_text[copied_until:file_start])
        parts.append(replacement.replace("\n", line_ending))
        copied_until = end + offset_shift
    parts.append(file_text[copied_until:])
    return "".join(parts)
