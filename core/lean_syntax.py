"""Lexical analysis of Lean text: its comments and strings, and the end of a statement."""

import re
from collections.abc import Iterator

MODIFIERS = r"(?:@\[[^\]\n]*\]\s*)?(?:(?:private|protected|public|noncomputable|nonrec)\s+)*"
_COMMENT_OR_STRING = re.compile(r"""/-|--[^\n]*|'\\?"'|"(?:\\.|[^"\\\n])*\"""")
_COMMENT_DELIMITER = re.compile(r"/-|-/")
_STATEMENT_TOKEN = re.compile(
    r":=|[(\[{⟨⦃]|[)\]}⟩⦄]|\b(?:letI?|haveI?|match|fun)\b(?![\w'])|^[ \t]*\|(?=.*=>)", re.MULTILINE
)
_OPENING_BRACKETS = frozenset("([{⟨⦃")
_CLOSING_BRACKETS = frozenset(")]}⟩⦄")


def _find_block_comment_end(code: str, start: int) -> int:
    """The offset after the block comment whose text begins at `start`. Block comments nest."""
    depth = 1
    for delimiter in _COMMENT_DELIMITER.finditer(code, start):
        depth += 1 if delimiter[0] == "/-" else -1
        if depth == 0:
            return delimiter.end()
    return len(code)


def find_comments_and_strings(code: str) -> Iterator[tuple[int, int]]:
    """The start and end offsets of each comment and string literal."""
    end = 0
    while match := _COMMENT_OR_STRING.search(code, end):
        end = _find_block_comment_end(code, match.end()) if match[0] == "/-" else match.end()
        yield match.start(), end


def mask_comments(code: str) -> str:
    """`code` with spaces in place of its comments and strings. Offsets and lines are unchanged."""
    pieces = []
    previous_end = 0
    for start, end in find_comments_and_strings(code):
        pieces.append(code[previous_end:start])
        pieces.append(re.sub(r"[^\n]", " ", code[start:end]))
        previous_end = end
    pieces.append(code[previous_end:])
    return "".join(pieces)


def find_statement_end(declaration: str) -> int:
    """The offset of the proof's `:=` or first `|`, or the length of `declaration` if it has none.

    The statement itself may contain both tokens, in `let`, `have`, `match` and `fun`.
    """
    bracket_depth = 0
    open_binding_count = 0
    has_alternatives = False
    masked = mask_comments(declaration)
    for match in _STATEMENT_TOKEN.finditer(masked):
        token = match[0].strip()
        if token in _OPENING_BRACKETS:
            bracket_depth += 1
            if bracket_depth == 0:  # After an unmatched closing bracket, it counts as a binding.
                open_binding_count += 1
        elif token in _CLOSING_BRACKETS:
            bracket_depth -= 1
        elif bracket_depth:
            continue
        elif token in ("match", "fun"):
            has_alternatives |= token == "match" or masked[match.end() :].lstrip().startswith("|")
        elif token not in (":=", "|"):
            open_binding_count += 1
        elif token == ":=" and open_binding_count:
            open_binding_count -= 1
        elif token == ":=" or not (has_alternatives or open_binding_count):
            return match.start()
    return len(declaration)
