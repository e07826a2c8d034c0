"""Converts code, diffs and numbers to styled text.

Colours are ANSI names, which suit any theme, and no meaning depends on colour alone.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from rich.text import Text
lazy from pygments.lexers import get_lexer_by_name
lazy from rich.syntax import ANSI_LIGHT, ANSISyntaxTheme

from ..text import escape_control_characters

type Span = str | tuple[str, str]
"""A string, or a string and its style."""

_MAX_TEXT_LENGTH = 60_000
_OUTCOME_MARKERS = {
    "solved": ("■", "green"),
    "rejected": ("·", "red"),
    "out_of_budget": ("○", "yellow"),
    "agent_crashed": ("!", "bold magenta"),
}
_LEXER_NAMES = {"py": "python", "lean": "lean4", "md": "markdown"}
_DIFF_STYLES = {"+++": "bold", "---": "bold", "+": "green", "-": "red", "@@": "cyan"}


def format_plain(text: str, style: str = "") -> Text:
    """`text` without markup, with its control characters escaped, and truncated if very long."""
    if len(text) > _MAX_TEXT_LENGTH:
        omitted_count = len(text) - _MAX_TEXT_LENGTH
        text = f"{text[:_MAX_TEXT_LENGTH]}\n… {omitted_count:,} more characters"
    styled_text = Text(escape_control_characters(text), end="")
    styled_text.stylize(style)
    return styled_text


def format_line(*spans: Span) -> Text:
    """`spans` on one line. Line breaks and tabs in them are replaced."""
    parts = []
    for span in spans:
        text, style = (span, "") if isinstance(span, str) else span
        parts.append(format_plain(text.replace("\n", "⏎").replace("\t", " "), style))
    return Text("", end="").join(parts)


def join_lines(parts: Iterable[Text]) -> Text:
    """`parts`, joined by line breaks."""
    return Text("\n", end="").join(parts)


def format_heading(text: str) -> Text:
    return format_plain(f"\n{text}", "bold")


@lru_cache(maxsize=128)
def _highlight_source(source: str, suffix: str) -> Text:
    text = format_plain(source)
    theme = ANSISyntaxTheme(ANSI_LIGHT)
    lexer = get_lexer_by_name(_LEXER_NAMES.get(suffix, "text"))
    for start, token_type, value in lexer.get_tokens_unprocessed(text.plain):
        if value.strip() and token_type[:1] != ("Error",):
            text.stylize(theme.get_style_for_token(token_type), start, start + len(value))
    return text


def format_code(source: str, file_name: str) -> Text:
    """`source`, highlighted for the suffix of `file_name`. Character offsets are preserved."""
    return _highlight_source(source, file_name.rpartition(".")[2]).copy()


def format_files(files: Mapping[str, str]) -> Text:
    parts = []
    for file_name, source in files.items():
        parts += [format_plain(f"── {file_name}", "bold"), format_code(source, file_name)]
    return join_lines(parts)


def _get_diff_style(diff_line: str) -> str:
    for prefix, style in _DIFF_STYLES.items():
        if diff_line.startswith(prefix):
            return style
    return ""


def format_diff(unified_diff: str) -> Text:
    diff_lines = unified_diff[:_MAX_TEXT_LENGTH].split("\n")
    return join_lines(
        format_plain(diff_line, _get_diff_style(diff_line)) for diff_line in diff_lines
    )


def get_outcome_marker(outcome: str | None) -> tuple[str, str]:
    """The character and the style for `outcome`. It is blank for a task without an attempt."""
    return _OUTCOME_MARKERS.get(outcome or "", (" ", ""))


def format_bar(fraction: float, width: int) -> str:
    filled_width = round(max(0.0, min(fraction, 1.0)) * width)
    return "█" * filled_width + "░" * (width - filled_width)


def format_percent(fraction: float | None) -> str:
    return "–" if fraction is None else f"{fraction:.0%}"


def format_count(count: float) -> str:
    """`count` with a metric prefix, such as `1.25M`."""
    for scale, prefix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if count >= scale:
            return f"{count / scale:.3g}{prefix}"
    return f"{count:.0f}"


def format_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"
