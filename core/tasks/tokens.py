"""Normalizes Lean text: tokens without comments or layout, and numbered bound variables."""

import re
from collections.abc import Sequence

from ..lean_syntax import find_comments_and_strings

_ALIASES = {
    "->": "→", "<->": "↔", "<=": "≤", ">=": "≥", "/\\": "∧", "\\/": "∨", "↦": "=>",
    "λ": "fun", "forall": "∀", "exists": "∃", "ℕ": "Nat", "ℤ": "Int",
}  # fmt: skip
_COMPONENT = r"(?:«[^»\n]*»|[^\W\dλ][\w'?!]*)"
_TOKEN = re.compile(rf"\.?{_COMPONENT}(?:\.{_COMPONENT})*|\d+|:=|=>|<?->|[<>]=|/\\|\\/|@\[|\S")
_OPENING_BRACKETS = frozenset({"(", "[", "{", "⦃", "⟨", "@["})
_CLOSING_BRACKETS = frozenset(")]}⦄⟩")
_BINDER_KEYWORDS = frozenset({"∀", "∃", "fun", "∑", "∏"})


def split_tokens(text: str) -> list[str]:
    """A string literal is one token, and so is a dotted name."""
    tokens, position = list[str](), 0
    for start, end in find_comments_and_strings(text):
        tokens += _TOKEN.findall(text, position, start)
        if text[start] in "\"'":
            tokens.append(text[start:end])
        position = end
    tokens += _TOKEN.findall(text, position)
    return [_ALIASES.get(token, token) for token in tokens]


def is_name(token: str) -> bool:
    return token[0].isalpha() or token[0] in "_«"


def split_binders(tokens: Sequence[str]) -> tuple[list[list[str]], list[str]]:
    """The bracketed groups at the start of `tokens`, with their brackets, and the remainder."""
    groups, start, depth = [], 0, 0
    for index, token in enumerate(tokens):
        if token in _OPENING_BRACKETS:
            depth += 1
        elif depth == 0:
            break
        elif token in _CLOSING_BRACKETS:
            depth -= 1
            if depth == 0:
                groups.append(list(tokens[start : index + 1]))
                start = index + 1
    return groups, list(tokens[start:])


def parse_binder(group: Sequence[str]) -> tuple[list[str], list[str]]:
    """The names and the type of a binder. An anonymous instance binder has no names."""
    content = list(group[1:-1])
    if ":" in content:
        colon = content.index(":")
        if all(map(is_name, content[:colon])):
            return content[:colon], content[colon + 1 :]
    return ([], content) if group[0] == "[" else (content, [])


def number_variables(tokens: Sequence[str]) -> list[str]:
    """Replace each bound variable of a signature or definition by `#N`, in order of binding.

    `(a b : Nat)` and `{x : Nat} (y : Nat)` give the same result.
    """
    groups, body = split_binders(tokens)
    output: list[str] = []
    numbers: dict[str, str] = {}

    def bind_variable(name: str) -> None:
        output.append(f"#{len(output)}")
        if name != "_":
            numbers[name] = output[-1]

    def append_term(term: Sequence[str]) -> None:
        in_binder = False
        for token in term:
            if in_binder and is_name(token) and token not in ("in", "fun"):
                bind_variable(token)
                continue
            in_binder = token in _BINDER_KEYWORDS or (in_binder and token in "({⦃⟨!")
            if "." not in token:
                output.append(numbers.get(token, token))
                continue
            root, dot, fields = token.partition(".")
            if root not in numbers:
                output.append(token)
            else:
                output.extend((numbers[root], dot + fields))

    for group in groups:
        names, binder_type = parse_binder(group)
        type_start = len(output)
        append_term(binder_type)
        type_tokens = output[type_start:]
        for index, name in enumerate(names or ["_"]):
            if index:
                output.extend(type_tokens)
            bind_variable(name)
    append_term(body)
    return output
