"""Evaluates terms on a fixed set of tests, and enumerates terms up to equal results."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from .interpreter import Environment
from .model import GoalModel
from .terms import Application, Term, Variable


class ValueTable:
    """A column holds one term's value in each test. A variable without one gets seeded values."""

    def __init__(self, model: GoalModel, row_count: int, max_size: int = 4) -> None:
        self.model, self.row_count, self._max_size = model, row_count, max_size
        self.columns: dict[Term, Environment] = {}

    def compute_column(self, term: Term) -> Environment:
        if term not in self.columns:
            if isinstance(term, Variable):
                self.columns[term] = self._generate_column(term)
            else:
                operands = [self.compute_column(operand) for operand in term.operands]
                self.columns[term] = self.model.apply_symbol(term.symbol, operands, self.row_count)
        return self.columns[term]

    def _generate_column(self, variable: Variable) -> Environment:
        types = self.model.types
        if not types.can_generate_all(variable.type):
            return (None,) * self.row_count
        generator = random.Random(
            f"{variable.name}/{types.entries[variable.type].text}/{self.row_count}"
        )
        self.model.interpreter.step_count += self.row_count * self._max_size
        return tuple(
            types.generate_value(variable.type, 1 + row % self._max_size, generator)
            for row in range(self.row_count)
        )


def _iterate_partitions(total: int, part_count: int) -> Iterator[tuple[int, ...]]:
    if part_count == 0:
        if total == 0:
            yield ()
        return
    for first in range(1, total + 1):
        for rest in _iterate_partitions(total - first, part_count - 1):
            yield (first, *rest)


def enumerate_terms(
    suite: ValueTable, variables: Sequence[Variable], max_size: int
) -> Iterator[Term]:
    """Terms of up to `max_size` nodes, smallest first. Only the first term with a given column is
    used as an operand, and no proposition is."""
    model = suite.model
    representatives: dict[tuple[int, int], list[Term]] = defaultdict(list)
    seen: set[tuple[int, Environment]] = set()

    def iterate_candidates(size: int) -> Iterator[Term]:
        if size == 1:
            yield from variables
        for index, symbol in enumerate(model.symbols):
            if model.types.is_proposition(symbol.result):
                continue
            for sizes in _iterate_partitions(size - 1, len(symbol.operands)):
                pools = [representatives[key] for key in zip(symbol.operands, sizes, strict=True)]
                for operands in product(*pools):
                    yield Application(index, operands, symbol.result)

    for size in range(1, max_size + 1):
        for term in iterate_candidates(size):
            column = suite.compute_column(term)
            if (term.type, column) not in seen and column.count(None) <= suite.row_count // 2:
                seen.add((term.type, column))
                representatives[term.type, size].append(term)
            yield term
