"""Statement identity: two problems are copies if and only if their identities are equal.

An identity covers the statement and the context's definitions that it uses, transitively. It does
not cover the keyword, the theorem's name, layout, comments, the names of bound variables, or the
rest of the context. Splits are derived from it, so a change here moves tasks between splits.
"""

from collections import defaultdict
from collections.abc import Sequence

from ...trusted_lean.problem import Problem
from .environment import Environment
from .tokens import is_name, number_variables, split_tokens

_KEYWORDS = frozenset({"theorem", "lemma", "example", "def", "instance"})


def normalize_statement(statement: str) -> tuple[str, list[str]]:
    """The theorem's name, which is empty if it has none, and the normalized tokens after it."""
    tokens = split_tokens(statement)
    start = next((index + 1 for index, token in enumerate(tokens) if token in _KEYWORDS), 0)
    is_named = 0 < start < len(tokens) and is_name(tokens[start])
    if is_named:
        return tokens[start], number_variables(tokens[start + 1 :])
    return "", number_variables(tokens[start:])


def compute_identities(problems: Sequence[Problem]) -> list[str]:
    """The identity of each problem, as a hexadecimal hash. Each source is read once."""
    indexes_by_source: dict[str, list[int]] = defaultdict(list)
    for index, problem in enumerate(problems):
        indexes_by_source[problem.source.text].append(index)
    identities = [""] * len(problems)
    for text, indexes in indexes_by_source.items():
        environment, position = Environment(), 0
        for index in sorted(indexes, key=lambda index: problems[index].offset):
            problem = problems[index]
            if problem.offset > position:
                environment.read_commands(text[position : problem.offset])
                position = problem.offset
            name, tokens = normalize_statement(problem.statement)
            identities[index] = environment.hash_statement(name, tokens)
    return identities
