"""Conjectures that rewrite a subterm of a goal.

The left side generalizes the subterm. The right side is an enumerated term with equal test results.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, product

from ...agent_runtime.analysis import Conjecture
from .conjecture_tester import ConjectureTester
from .enumeration import enumerate_terms
from .interpreter import Environment
from .terms import (
    Application,
    Term,
    Variable,
    count_nodes,
    iterate_subterms,
    list_variables,
    match_term,
    replace_subterms,
)

_MAX_TERM_COUNT = 2000
_MAX_TERM_SIZE = 7
_MAX_PATTERN_SIZE = 8
_MAX_PATTERNS_PER_SUBTERM = 40
_MAX_VARIABLES_PER_TYPE = 3
_MAX_CLASS_MEMBERS = 12


class EquationGenerator:
    def __init__(self, tester: ConjectureTester) -> None:
        self._tester = tester
        self._model = tester.model

    def _iterate_patterns(self, term: Term, is_root: bool) -> Iterator[Term]:
        """`term` with some subterms replaced by variables. Equal subterms get equal variables."""
        if not is_root:
            yield Variable(self._model.format_term(term), term.type)
        if isinstance(term, Application):
            choices = [
                list(islice(self._iterate_patterns(operand, False), _MAX_PATTERNS_PER_SUBTERM))
                for operand in term.operands
            ]
            for operands in islice(product(*choices), _MAX_PATTERNS_PER_SUBTERM**2):
                pattern = Application(term.symbol, operands, term.type)
                if count_nodes(pattern) <= _MAX_PATTERN_SIZE:
                    yield pattern

    def _list_left_sides(self) -> list[Application]:
        patterns: dict[Term, None] = {}
        for subterm in self._tester.list_data_subterms(
            [self._model.target, *self._tester.hypotheses]
        ):
            assert isinstance(subterm, Application)
            if not subterm.operands or self._model.symbols[subterm.symbol].is_constructor:
                continue
            smallest = sorted(self._iterate_patterns(subterm, True), key=count_nodes)
            for pattern in smallest[:_MAX_PATTERNS_PER_SUBTERM]:
                patterns[_normalize_variables(_linearize_term(pattern, Counter()))] = None
                patterns[_normalize_variables(pattern)] = None
        usable = [
            term
            for term in patterns
            if isinstance(term, Application)
            and self._has_named_function(term)
            and list_variables(term)
            and self._tester.is_testable(term)
        ]
        return sorted(usable, key=lambda term: (count_nodes(term), -len(list_variables(term))))

    def iterate_equations(self) -> Iterator[Conjecture]:
        left_sides = self._list_left_sides()
        variables = [
            variable
            for variable in list_variables(*left_sides)
            if int(variable.name.rpartition("_")[2]) < _MAX_VARIABLES_PER_TYPE
        ]
        classes: dict[tuple[int, Environment], list[Term]] = defaultdict(list)
        enumerated = enumerate_terms(self._tester.fingerprints, variables, _MAX_TERM_SIZE)
        for term in (*islice(enumerated, _MAX_TERM_COUNT if left_sides else 0), *left_sides):
            classes[term.type, self._tester.fingerprints.compute_column(term)].append(term)
        reducible: list[Term] = []
        for left in left_sides:
            subterms = list(iterate_subterms(left))
            if any(match_term(rule, item, {}) for rule in reducible for item in subterms):
                continue
            column = self._tester.fingerprints.compute_column(left)
            variants = self._iterate_variants(left)
            members = classes[left.type, column] + [
                term
                for term in variants
                if self._tester.fingerprints.compute_column(term) == column
            ]
            for right in self._select_right_sides(left, members[:_MAX_CLASS_MEMBERS]):
                if not self._tester.add_equation(left, right):
                    continue
                may_loop = any(match_term(left, item, {}) for item in iterate_subterms(right))
                if not may_loop and count_nodes(right) <= len(subterms):
                    reducible.append(left)
                yield self._format_equation(left, right, may_loop)

    def _iterate_variants(self, term: Term) -> Iterator[Term]:
        """`term` with one inner symbol exchanged for another of the same signature. Enumeration
        may stop before it reaches terms of this size."""
        for subterm in self._tester.list_data_subterms([term])[1:]:
            assert isinstance(subterm, Application)
            signature = [operand.type for operand in subterm.operands], subterm.type
            for index, symbol in enumerate(self._model.symbols):
                if index != subterm.symbol and (symbol.operands, symbol.result) == signature:
                    yield replace_subterms(term, {subterm: subterm._replace(symbol=index)})

    def _has_named_function(self, term: Term) -> bool:
        """False for a term of operators and constructors, whose laws the library has already."""
        symbols = [
            self._model.symbols[item.symbol]
            for item in iterate_subterms(term)
            if isinstance(item, Application)
        ]
        return any(
            not s.is_constructor and not s.template.lstrip("!").startswith("operand_")
            for s in symbols
        )

    def _select_right_sides(self, left: Application, members: Sequence[Term]) -> Iterator[Term]:
        """The smallest term that equals `left`. If that has the head symbol of `left` in it, then
        also the smallest that does not."""
        is_first = True
        for right in members:
            has_head = any(
                isinstance(item, Application) and item.symbol == left.symbol
                for item in iterate_subterms(right)
            )
            if (
                (is_first or not has_head)
                and self._is_useful_equation(left, right)
                and self._tester.are_equal(left, right)
            ):
                yield right
                if not has_head:
                    return
                is_first = False

    def _is_useful_equation(self, left: Application, right: Term) -> bool:
        """Not if `right` contains `left`, has other variables, or is a larger instance of `left`,
        nor if it follows from equations between their operands."""
        if left in iterate_subterms(right) or set(list_variables(right)) - set(
            list_variables(left)
        ):
            return False
        if isinstance(right, Variable) or left.symbol != right.symbol:
            return True
        if match_term(left, right, {}) and count_nodes(right) > count_nodes(left):
            return False
        get_column = self._tester.fingerprints.compute_column
        return list(map(get_column, left.operands)) != list(map(get_column, right.operands))

    def _is_composition(self, term: Term) -> bool:
        """Whether `term` is one function applied to another, on distinct variables. Induction is
        most often stuck on such a term."""
        applications = [item for item in iterate_subterms(term) if isinstance(item, Application)]
        is_linear = len(list_variables(term)) + len(applications) == count_nodes(term)
        symbols = [self._model.symbols[item.symbol] for item in applications]
        return is_linear and len(symbols) == 2 and not any(item.is_constructor for item in symbols)

    def _format_equation(self, left: Term, right: Term, may_loop: bool) -> Conjecture:
        binders, sides = self._tester.format_binders([left, right])
        if self._tester.is_boolean(left):  # `&&` binds less tightly than `=`.
            sides = [f"({side})" for side in sides]
        size = count_nodes(left) + count_nodes(right)
        if self._is_composition(left):
            size = count_nodes(left) + count_nodes(right) // 3
        return Conjecture(binders + " = ".join(sides), "equation", size, may_loop)


def _linearize_term(term: Term, counts: Counter[int]) -> Term:
    """`term` with a distinct variable at each occurrence."""
    if isinstance(term, Variable):
        counts[term.type] += 1
        return Variable(str(counts[term.type]), term.type)
    operands = tuple(_linearize_term(operand, counts) for operand in term.operands)
    return Application(term.symbol, operands, term.type)


def _normalize_variables(term: Term) -> Term:
    """Numbers the variables of each type in order of first occurrence."""
    counts: Counter[int] = Counter()
    names: dict[Term, Term] = {}
    for variable in list_variables(term):
        names[variable] = Variable(f"v_{counts[variable.type]}", variable.type)
        counts[variable.type] += 1
    return replace_subterms(term, names)
