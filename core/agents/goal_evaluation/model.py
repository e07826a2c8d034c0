"""A goal in executable form, as `Leanevo/GoalModel.lean` exports it."""

import random
import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from .interpreter import FALSE, TRUE, Compiled, Environment, Interpreter, Value
from .terms import Application, Term, Variable
from .values import EncodedValue, TypeEntry, TypeTable, parenthesize_term

MAX_VALUE_SIZE = 7
_SHARED_VALUE_PROBABILITY = 0.25
_PLACEHOLDER = re.compile(r"operand_(\d+)_")


class Symbol(msgspec.Struct, frozen=True):
    template: str
    """Its application as Lean text, with a placeholder for each operand."""
    code: list[Any]
    operands: list[int]
    result: int
    is_constructor: bool
    """True for literals too."""


class ExportedTerm(msgspec.Struct, frozen=True):
    """Either `symbol` applied to `operands`, or an `atom` of a `type`."""

    symbol: int | None = None
    operands: list[ExportedTerm] = []
    atom: str = ""
    type: int = 0


class Proposition(msgspec.Struct, frozen=True):
    code: list[Any]
    """Its environment is the goal's variables."""
    term: ExportedTerm


class Existential(msgspec.Struct, frozen=True):
    type: int
    body: Proposition
    """Its environment is the goal's variables and then the witness."""


class ExportedVariable(msgspec.Struct, frozen=True):
    name: str
    type: int


class ExportedGoal(msgspec.Struct, frozen=True):
    variables: list[ExportedVariable]
    hypotheses: list[Proposition]
    target: Proposition
    existential: Existential | None
    types: list[TypeEntry]
    symbols: list[Symbol]
    definitions: dict[str, list[Any]]


class GoalModel:
    def __init__(self, exported: ExportedGoal, interpreter: Interpreter) -> None:
        interpreter.definitions |= exported.definitions
        self.exported, self.interpreter = exported, interpreter
        self.types, self.symbols = (
            TypeTable(exported.types, interpreter.evaluate_closed),
            exported.symbols,
        )
        self.variables = [Variable(item.name, item.type) for item in exported.variables]
        self.target = self._import_term(exported.target.term)
        self.hypotheses = [self._import_term(item.term) for item in exported.hypotheses]
        self._compiled_symbols = [self.compile_code(symbol.code) for symbol in self.symbols]
        self._results = [
            interpreter.symbol_results.setdefault(repr(symbol.code), {}) for symbol in self.symbols
        ]

    def _import_term(self, term: ExportedTerm) -> Term:
        if term.symbol is None:
            return Variable(term.atom, term.type)
        operands = tuple(map(self._import_term, term.operands))
        return Application(term.symbol, operands, self.symbols[term.symbol].result)

    def compile_code(self, code: list[Any]) -> Compiled:
        return self.interpreter.compile_code(code, self.types.is_comparable)

    def apply_symbol(
        self, symbol: int, columns: Sequence[Environment], row_count: int
    ) -> Environment:
        """The symbol's value in each of `row_count` tests. `columns` has the operands' values."""
        results, compiled, values = self._results[symbol], self._compiled_symbols[symbol], []
        self.interpreter.step_count += row_count // 4
        for row in zip(*columns, strict=True) if columns else [()] * row_count:
            if row not in results and not self.interpreter.is_exhausted:
                results[row] = (
                    None if None in row else self.interpreter.evaluate_compiled(compiled, row)
                )
            values.append(results.get(row))
        return tuple(values)

    def format_term(self, term: Term) -> str:
        if isinstance(term, Variable):
            return term.name
        operands = [parenthesize_term(self.format_term(operand)) for operand in term.operands]
        template = self.symbols[term.symbol].template
        return _PLACEHOLDER.sub(lambda found: operands[int(found[1])], template)

    def _generate_assignment(self, max_size: int, generator: random.Random) -> Environment:
        """Variables of one type often share a value, so that equality hypotheses hold."""
        latest: dict[int, Value] = {}
        values = []
        for variable in self.variables:
            if variable.type not in latest or generator.random() > _SHARED_VALUE_PROBABILITY:
                size = max(generator.randint(0, max_size) for _ in range(2))
                latest[variable.type] = self.types.generate_value(variable.type, size, generator)
            values.append(latest[variable.type])
        return tuple(values)

    def iterate_valid_assignments(self, test_count: int) -> Iterator[Environment]:
        """Among `test_count` assignments of growing size, those that satisfy every hypothesis."""
        if not all(self.types.can_generate(variable.type) for variable in self.variables):
            return
        hypotheses = [self.compile_code(item.code) for item in self.exported.hypotheses]
        generator, seen = random.Random(0), set()
        for number in range(test_count):
            max_size = 1 + MAX_VALUE_SIZE * number // test_count
            assignment = self._generate_assignment(max_size, generator)
            self.interpreter.step_count += max_size * len(assignment)
            if assignment in seen:
                continue
            seen.add(assignment)
            if all(
                self.interpreter.evaluate_compiled(item, assignment) == TRUE for item in hypotheses
            ):
                yield assignment

    def find_failing_test(self, test_count: int) -> Environment | None:
        """An assignment on which every hypothesis is true and the target is false, or None."""
        target = self.compile_code(self.exported.target.code)
        for assignment in self.iterate_valid_assignments(test_count):
            if self.interpreter.evaluate_compiled(target, assignment) == FALSE:
                return assignment
        return None

    def format_assignment(self, assignment: Environment) -> dict[str, str]:
        """Lean terms by variable name."""
        return {
            variable.name: self.types.format_value(variable.type, value)
            for variable, value in zip(self.variables, assignment, strict=True)
        }

    def encode_assignment(self, assignment: Environment) -> list[EncodedValue]:
        return [
            self.types.encode_value(variable.type, value)
            for variable, value in zip(self.variables, assignment, strict=True)
        ]
