"""Tests statements over a goal's symbols on two fixed sets of values."""

from collections.abc import Sequence
from typing import TypeGuard

from .enumeration import ValueTable
from .interpreter import FALSE, TRUE
from .model import GoalModel
from .terms import (
    Application,
    Term,
    Variable,
    iterate_subterms,
    list_variables,
    replace_subterms,
)

_FINGERPRINT_ROW_COUNT = 16
_CONFIRMATION_ROW_COUNT = 80
_MIN_PASSED_TESTS = 8
_MAX_HYPOTHESIS_COUNT = 6


class ConjectureTester:
    def __init__(self, model: GoalModel, ancestors: Sequence[GoalModel] = ()) -> None:
        """An equation that restates `model` or one of its `ancestors` is not new."""
        self.model = model
        self.fingerprints = ValueTable(model, _FINGERPRINT_ROW_COUNT)
        self._confirmation = ValueTable(model, _CONFIRMATION_ROW_COUNT, max_size=5)
        self._known_equations: set[frozenset[str]] = set()
        self.hypotheses = [
            term
            for term in model.hypotheses
            if isinstance(term, Application) and self.is_testable(term)
        ][-_MAX_HYPOTHESIS_COUNT:]
        for goal in (model, *ancestors):
            if not goal.hypotheses and is_equation_term(goal.target, goal):
                self._known_equations.add(_compute_equation_key(goal, *goal.target.operands))

    def is_testable(self, term: Term) -> bool:
        """An atom of type `Prop` is an unsupported proposition, such as a universal one."""
        if any(self.model.types.is_proposition(item.type) for item in list_variables(term)):
            return False
        return self.fingerprints.compute_column(term).count(None) <= _FINGERPRINT_ROW_COUNT // 2

    def passes_tests(self, premises: Sequence[Term], conclusion: Term) -> bool:
        """Premises that hold only on a few small values leave too few distinct tests to pass."""
        variables = list_variables(conclusion, *premises)
        for suite in (self.fingerprints, self._confirmation):
            columns = [suite.compute_column(term) for term in (conclusion, *premises)]
            results = {
                number: row[0]
                for number, row in enumerate(zip(*columns, strict=True))
                if all(value == TRUE for value in row[1:])
            }
            if FALSE in results.values():
                return False
        inputs = [self._confirmation.compute_column(variable) for variable in variables]
        passed = {tuple(column[n] for column in inputs) for n in results if results[n] == TRUE}
        return len(passed) >= (_MIN_PASSED_TESTS if premises else 1)

    def are_equal(self, left: Term, right: Term) -> bool:
        columns = map(self._confirmation.compute_column, (left, right))
        pairs = [pair for pair in zip(*columns, strict=True) if None not in pair]
        return len(pairs) >= _MIN_PASSED_TESTS and all(a == b for a, b in pairs)

    def is_boolean(self, term: Term) -> bool:
        return self.model.types.entries[term.type].name == "Bool"

    def list_data_subterms(self, terms: Sequence[Term]) -> list[Term]:
        subterms = dict.fromkeys(item for term in terms for item in iterate_subterms(term))
        types = self.model.types
        return [t for t in subterms if isinstance(t, Application) and types.is_comparable(t.type)]

    def add_equation(self, left: Term, right: Term) -> bool:
        """Whether the equation is new."""
        key = _compute_equation_key(self.model, left, right)
        is_new = key not in self._known_equations
        self._known_equations.add(key)
        return is_new

    def format_binders(self, terms: Sequence[Term]) -> tuple[str, list[str]]:
        variables = list_variables(*terms)
        names: dict[Term, Term] = {
            item: Variable(f"x{number}", item.type) for number, item in enumerate(variables, 1)
        }
        entries = self.model.types.entries
        binders = " ".join(
            f"(x{n} : {entries[item.type].text})" for n, item in enumerate(variables, 1)
        )
        texts = [self.model.format_term(replace_subterms(term, names)) for term in terms]
        return f"∀ {binders}, " if binders else "", texts


def is_equation_term(term: Term, model: GoalModel) -> TypeGuard[Application]:
    if isinstance(term, Variable):
        return False
    return model.symbols[term.symbol].template == "operand_0_ = operand_1_"


def _compute_equation_key(model: GoalModel, *sides: Term) -> frozenset[str]:
    """Equal for equations that differ only in orientation and in the names of variables."""
    texts = set()
    for ordered_sides in (sides, sides[::-1]):
        variables = list_variables(*ordered_sides)
        names: dict[Term, Term] = {
            item: Variable(f"x{number}", item.type) for number, item in enumerate(variables)
        }
        texts.add(" = ".join(model.format_term(replace_subterms(t, names)) for t in ordered_sides))
    return frozenset(texts)
