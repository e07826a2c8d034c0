"""Builds a task's statement and context from the parts of a declaration."""

import re

from ...trusted_lean.problem import Problem
from ..lean_syntax import mask_comments

THEOREM_KEYWORDS = ("theorem", "lemma", "example")
_OLD_BINDER = re.compile(r"([∑∏] *[^\s,:∑∏∫]+)(?: *: *([^,∑∏∫]{1,40}?))? in ([^,]{1,200})")
_TRAILING_IN = re.compile(r"\sin\Z")


def _format_new_binder(match: re.Match[str]) -> str:
    binder, element_type, collection = match.groups()
    if element_type:
        return f"{binder} ∈ ({collection} : Finset {element_type})"
    return f"{binder} ∈ {collection}"


def format_theorem(keyword: str, signature: str, default_name: str) -> str:
    """Return a `theorem` without its proof. `signature` lies between `keyword` and the value.

    `default_name` is for a declaration that has none. Mathlib's `∑ x in s` becomes `∑ x ∈ s`.
    """
    signature = signature.rstrip()
    if " in " in signature:
        for _ in range(2):  # A match can end inside a nested binder.
            signature = _OLD_BINDER.sub(_format_new_binder, signature)
    if keyword == "example" or signature.lstrip()[:1] in "({[⦃:":
        return f"theorem {default_name} {signature.lstrip()}"
    return f"theorem{signature}"


def remove_trailing_in(context: str) -> str:
    """Turn each `open … in`, or the like, that ends `context` into a command of its own."""
    masked = mask_comments(context)
    end = len(context)
    while _TRAILING_IN.search((code := masked[:end].rstrip())[-3:]):
        context = context[: len(code) - len("in")] + context[len(code) :]
        end = code.rfind("\n") + 1
    return context


def build_standalone_problem(context: str, documentation: str, statement: str) -> Problem:
    """Return a problem with its own source, which ends in `documentation` as a plain comment."""
    documentation = documentation.strip()
    comment = f"\n/- {documentation[3:]}" if documentation.startswith("/--") else ""
    return Problem.from_header(context.rstrip() + comment, statement)
