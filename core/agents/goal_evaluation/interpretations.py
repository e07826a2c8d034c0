"""Interprets a unary number type, and the goal's functions on it, in `Nat`.

Each function's counterpart is guessed from its values on small numbers. The guesses are only
conjectures, but once they are proved, Lean's arithmetic applies to the goal.
"""

import math
import operator
from collections.abc import Callable, Iterator
from itertools import combinations, islice, product

from ...agent_runtime.analysis import Interpretation
from .interpreter import TRUE, Value
from .model import GoalModel, Symbol
from .terms import Application, Variable

FUNCTION_NAME = "val'"
_MAX_ARITY = 4
_TEST_NUMBERS = (3, 0, 1, 2, 5)
_MAX_TEST_COUNT = 125

type _Table = dict[tuple[int, ...], int | bool]

_TEMPLATES: dict[tuple[int, bool], dict[str, Callable[..., int]]] = {
    (1, False): {
        "{0} - 1": lambda a: max(a - 1, 0),
        "{0} / 2": lambda a: a // 2,
        "{0} * {0}": lambda a: a * a,
    },
    (1, True): {
        "{0} = 0": lambda a: a == 0,
        "{0} % 2 = 0": lambda a: a % 2 == 0,
        "{0} % 2 = 1": lambda a: a % 2 == 1,
    },
    (2, False): {
        "{0} - {1}": lambda a, b: max(a - b, 0),
        "min ({0}) ({1})": min,
        "max ({0}) ({1})": max,
        "{0} ^ {1}": pow,
    },
    (2, True): {
        "{0} ≤ {1}": operator.le,
        "{0} < {1}": operator.lt,
        "{1} ≤ {0}": operator.ge,
        "{1} < {0}": operator.gt,
        "{0} = {1}": operator.eq,
        "{0} ≠ {1}": operator.ne,
    },
}
"""By arity, and by whether the result is a `Bool`."""


def _fit_polynomial(table: _Table, arity: int) -> tuple[str, int] | None:
    """The template and degree of the multilinear polynomial that has the values of `table`."""
    coefficients: dict[tuple[int, ...], int] = {}

    def evaluate_polynomial(arguments: tuple[int, ...]) -> int:
        return sum(
            coefficient * math.prod(arguments[index] for index in monomial)
            for monomial, coefficient in coefficients.items()
        )

    for degree in range(arity + 1):
        for monomial in combinations(range(arity), degree):
            corner = tuple(int(index in monomial) for index in range(arity))
            if coefficient := table.get(corner, -1) - evaluate_polynomial(corner):
                coefficients[monomial] = coefficient
    if min(coefficients.values(), default=0) < 0:
        return None
    if any(evaluate_polynomial(arguments) != result for arguments, result in table.items()):
        return None
    summands = []
    for monomial, coefficient in coefficients.items():
        factors = [f"{{{index}}}" for index in monomial]
        if coefficient != 1 or not monomial:
            factors.insert(0, str(coefficient))
        summands.append(" * ".join(factors))
    return " + ".join(summands) or "0", max(map(len, coefficients), default=0)


def _fit_template(table: _Table, arity: int, is_boolean: bool) -> tuple[str, int] | None:
    """A template for the function in `table`, and a rank that puts simpler functions first."""
    if not is_boolean and (polynomial := _fit_polynomial(table, arity)):
        return polynomial
    for template, function in _TEMPLATES.get((arity, is_boolean), {}).items():
        if all(function(*arguments) == result for arguments, result in table.items()):
            return template, 0 if is_boolean else _MAX_ARITY
    return None


class _UnaryType:
    def __init__(self, model: GoalModel, type_index: int) -> None:
        self._model = model
        self._type_index = type_index
        self._entry = model.types.entries[type_index]
        self._zero_index = 1 if self._entry.constructors[0].fields else 0

    def _encode_number(self, number: int) -> Value:
        value: Value = (self._zero_index,)
        for _ in range(number):
            value = (1 - self._zero_index, value)
        return value

    def _tabulate_symbol(self, symbol_index: int, is_boolean: bool) -> _Table:
        arity = len(self._model.symbols[symbol_index].operands)
        rows = [*product((0, 1), repeat=arity)]
        rows += islice(product(_TEST_NUMBERS, repeat=arity), _MAX_TEST_COUNT)
        columns = [tuple(map(self._encode_number, column)) for column in zip(*rows, strict=True)]
        values = self._model.apply_symbol(symbol_index, columns, len(rows))
        return {
            row: value == TRUE if is_boolean else _decode_number(value)
            for row, value in zip(rows, values, strict=True)
            if value is not None
        }

    def _is_numeric(self, symbol: Symbol) -> bool:
        return (
            not symbol.is_constructor
            and not symbol.template.startswith("operand_")
            and len(symbol.operands) <= _MAX_ARITY
            and set(symbol.operands) <= {self._type_index}
        )

    def _iterate_equations(self) -> Iterator[tuple[int, str]]:
        """The equation of each function with a rank. Callees have later symbols, and come first."""
        for index, symbol in reversed(list(enumerate(self._model.symbols))):
            is_boolean = self._model.types.entries[symbol.result].name == "Bool"
            if not self._is_numeric(symbol) or not (
                is_boolean or symbol.result == self._type_index
            ):
                continue
            arity = len(symbol.operands)
            if is_boolean and not arity:
                continue
            fit = _fit_template(self._tabulate_symbol(index, is_boolean), arity, is_boolean)
            if fit is None:
                continue
            template, rank = fit
            names = [f"x{number}" for number in range(1, arity + 1)]
            operands = tuple(Variable(name, self._type_index) for name in names)
            call = self._model.format_term(Application(index, operands, symbol.result))
            right = template.format(*[f"{FUNCTION_NAME} {name}" for name in names])
            binders = f"∀ {' '.join(names)} : {self._entry.text}, " if names else ""
            if is_boolean:
                yield rank, f"{binders}{call} = decide ({right})"
            else:
                yield rank, f"{binders}{FUNCTION_NAME} ({call}) = {right}"

    def build_interpretation(self) -> Interpretation | None:
        equations = sorted(self._iterate_equations(), key=operator.itemgetter(0))
        if not equations:
            return None
        value, text = FUNCTION_NAME, self._entry.text
        zero = self._entry.constructors[self._zero_index].name
        successor = self._entry.constructors[1 - self._zero_index].name
        cases = "(fun _ k => k + 1) 0" if self._zero_index else "0 (fun _ k => k + 1)"
        definition = (
            f"obtain ⟨{value}, {value}_zero, {value}_succ⟩ : ∃ {value} : {text} → Nat, "
            f"{value} {zero} = 0 ∧ ∀ n, {value} ({successor} n) = {value} n + 1 := "
            f"⟨fun n => {self._entry.name}.rec {cases} n, rfl, fun _ => rfl⟩"
        )
        injectivity = f"∀ x1 x2 : {text}, x1 = x2 ↔ {value} x1 = {value} x2"
        statements = [statement for _, statement in equations]
        return Interpretation(value, definition, [*statements, injectivity])


def _decode_number(value: Value) -> int:
    number = 0
    while len(value) > 1:
        number, value = number + 1, value[1]
    return number


def list_interpretations(model: GoalModel) -> list[Interpretation]:
    """One for each type with a constant and a unary recursive constructor, and no other."""
    interpretations = []
    for index, entry in enumerate(model.types.entries):
        is_unary = sorted(item.fields for item in entry.constructors) == [[], [index]]
        if is_unary and (interpretation := _UnaryType(model, index).build_interpretation()):
            interpretations.append(interpretation)
    return interpretations
