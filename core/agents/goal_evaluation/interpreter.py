"""Interprets the untyped lambda calculus that `Leanevo/Erasure.lean` exports.

A value is an `int` for `Nat`, a tuple of a constructor index and its fields, a `Function`, or
`None` for a type or a proof. Evaluation is exact: it returns Lean's value or raises
`UndefinedError`.
"""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

type Code = list[Any]
type Value = Any
type Environment = tuple[Value, ...]
type Compiled = Callable[[Environment], Value]

FALSE, TRUE = (0,), (1,)
MAX_STEPS_PER_EVALUATION = 2000
MAX_STEPS_PER_CALL = 400_000
MAX_INTEGER_BITS = 4096


class UndefinedError(Exception):
    """The term uses an unsupported construct, or exceeds `MAX_STEPS_PER_EVALUATION`."""


@dataclass(frozen=True, slots=True, eq=False)
class Function:
    arity: int
    body: Compiled
    """Runs on `captured` followed by the arguments."""
    captured: Environment = ()


def _require_bit_count(bit_count: int) -> None:
    if bit_count > MAX_INTEGER_BITS:
        raise UndefinedError


def _multiply_bounded(left: int, right: int) -> int:
    _require_bit_count(left.bit_length() + right.bit_length())
    return left * right


def _raise_to_power(base: int, exponent: int) -> Value:
    _require_bit_count(base.bit_length() * exponent)
    return base**exponent


def _shift_left(value: int, distance: int) -> int:
    _require_bit_count(value.bit_length() + distance)
    return value << distance


def _wrap_builtin(arity: int, operation: Callable[..., Value]) -> Function:
    def run_builtin(arguments: Environment) -> Value:
        if None in arguments:
            raise UndefinedError
        return operation(*arguments)

    return Function(arity, run_builtin)


_BINARY_BUILTINS: dict[str, Callable[[int, int], Value]] = {
    "Nat.add": operator.add,
    "Nat.sub": lambda a, b: max(a - b, 0),
    "Nat.mul": _multiply_bounded,
    "Nat.div": lambda a, b: a // b if b else 0,
    "Nat.mod": lambda a, b: a % b if b else a,
    "Nat.pow": _raise_to_power,
    "Nat.gcd": math.gcd,
    "Nat.land": operator.and_,
    "Nat.lor": operator.or_,
    "Nat.xor": operator.xor,
    "Nat.shiftLeft": _shift_left,
    "Nat.shiftRight": operator.rshift,
    "Nat.beq": lambda a, b: (int(a == b),),
    "Nat.ble": lambda a, b: (int(a <= b),),
    "Nat.decEq": lambda a, b: (int(a == b), None),
    "Nat.decLe": lambda a, b: (int(a <= b), None),
    "Nat.decLt": lambda a, b: (int(a < b), None),
}
_BUILTINS: dict[str, Value] = {
    "Nat.zero": 0,
    "Nat.succ": _wrap_builtin(1, lambda a: a + 1),
    "Nat.log2": _wrap_builtin(1, lambda a: max(a.bit_length() - 1, 0)),
} | {name: _wrap_builtin(2, operation) for name, operation in _BINARY_BUILTINS.items()}


def _raise_undefined(_: Environment) -> Value:
    raise UndefinedError


class Interpreter:
    def __init__(self) -> None:
        self.definitions: dict[str, Code] = {}
        self.symbol_results: dict[str, dict[Environment, Value]] = {}
        """Memoized calls, by the code of the function symbol. An attempt's goals share them."""
        self.step_count = 0
        """Function calls and evaluations so far. It measures the work for the logical cost."""
        self._step_limit = self._call_step_limit = 0
        self._constants = dict(_BUILTINS)

    def list_known_constants(self) -> list[str]:
        return sorted({*_BUILTINS, *self.definitions})

    def start_call(self) -> None:
        """Allow `MAX_STEPS_PER_CALL` more steps. After those, every function call is undefined."""
        self._call_step_limit = self.step_count + MAX_STEPS_PER_CALL

    @property
    def is_exhausted(self) -> bool:
        return self.step_count >= self._call_step_limit

    def evaluate_compiled(self, compiled: Compiled, environment: Environment) -> Value:
        """The value of `compiled`, or None if it is undefined."""
        self.step_count += 1
        self._step_limit = min(self.step_count + MAX_STEPS_PER_EVALUATION, self._call_step_limit)
        try:
            return compiled(environment)
        except UndefinedError, RecursionError:
            return None

    def evaluate_closed(self, code: Code) -> Value:
        return self.evaluate_compiled(self._compile_term(code), ())

    def compile_code(self, code: Code, is_comparable: Callable[[int], bool]) -> Compiled:
        """Compile a term or a proposition. `is_comparable` tells whether equality on the type with
        a given index is structural."""
        match code:
            case ["equal", type_index, left, right]:
                if not is_comparable(type_index):
                    return _raise_undefined
                return _compile_equality(self._compile_term(left), self._compile_term(right))
            case ["not", operand]:
                inner = self.compile_code(operand, is_comparable)
                return lambda environment: FALSE if _is_true(inner(environment)) else TRUE
            case ["and" | "or" | "iff" as connective, left, right]:
                operands = (
                    self.compile_code(left, is_comparable),
                    self.compile_code(right, is_comparable),
                )
                return _compile_connective(connective, *operands)
        return self._compile_term(code)

    def _compile_term(self, code: Code) -> Compiled:
        match code:
            case ["local", index]:
                return operator.itemgetter(-1 - index)
            case ["erased"]:
                return lambda _: None
            case ["number", digits] if len(digits) < MAX_INTEGER_BITS // 4:
                number = int(digits)
                return lambda _: number
            case ["constant", name]:
                return lambda _: self._get_constant(name)
            case ["constructor", index, parameter_count, is_data]:
                constructor = _make_constructor(index, parameter_count, is_data)
                return lambda _: constructor
            case ["lambda", arity, body_code]:
                body = self._compile_term(body_code)
                return lambda environment: Function(arity, body, environment)
            case ["let", value_code, body_code]:
                value, body = self._compile_term(value_code), self._compile_term(body_code)
                return lambda environment: body((*environment, value(environment)))
            case ["project", index, structure_code]:
                structure = self._compile_term(structure_code)
                return lambda environment: (found := structure(environment)) and found[index + 1]
            case ["apply", function_code, argument_codes]:
                function = self._compile_term(function_code)
                arguments = [self._compile_term(argument) for argument in argument_codes]
                return lambda environment: self._apply_function(
                    function(environment), tuple([argument(environment) for argument in arguments])
                )
            case ["cases", major_code, branch_codes]:
                branches = [(count, self._compile_term(body)) for count, body in branch_codes]
                return _compile_cases(self._compile_term(major_code), branches)
        return _raise_undefined

    def _get_constant(self, name: str) -> Value:
        if name not in self._constants:
            if name not in self.definitions:
                raise UndefinedError
            self._constants[name] = self._compile_term(self.definitions[name])(())
        return self._constants[name]

    def _apply_function(self, function: Value, arguments: Environment) -> Value:
        while arguments and function is not None:
            self.step_count += 1
            if self.step_count > self._step_limit or not isinstance(function, Function):
                raise UndefinedError
            arity = function.arity
            if len(arguments) < arity:
                return Function(
                    arity - len(arguments), function.body, function.captured + arguments
                )
            function = function.body(function.captured + arguments[:arity])
            arguments = arguments[arity:]
        return function


def _make_constructor(index: int, parameter_count: int, is_data: Sequence[bool]) -> Value:
    def construct_value(arguments: Environment) -> Value:
        fields = zip(arguments[parameter_count:], is_data, strict=True)
        return (index, *[field if keep else None for field, keep in fields])

    arity = parameter_count + len(is_data)
    if not arity:
        return (index,)
    if all(is_data):
        return Function(arity, lambda arguments: (index, *arguments[parameter_count:]))
    return Function(arity, construct_value)


def _compile_cases(major: Compiled, branches: Sequence[tuple[int, Compiled]]) -> Compiled:
    def run_cases(environment: Environment) -> Value:
        value = major(environment)
        if type(value) is tuple:
            return branches[value[0]][1](environment + value[1:])
        if type(value) is int:
            return (
                branches[1][1]((*environment, value - 1)) if value else branches[0][1](environment)
            )
        # Case analysis on a proof yields data only if its type has one constructor.
        if len(branches) != 1:
            return None
        field_count, body = branches[0]
        return body(environment + (None,) * field_count)

    return run_cases


def _is_true(value: Value) -> bool:
    if value not in (FALSE, TRUE):
        raise UndefinedError
    return bool(value == TRUE)


def _compile_equality(left: Compiled, right: Compiled) -> Compiled:
    def compare_operands(environment: Environment) -> Value:
        left_value, right_value = left(environment), right(environment)
        if left_value is None or right_value is None:
            raise UndefinedError
        return TRUE if left_value == right_value else FALSE

    return compare_operands


def _compile_connective(connective: str, left: Compiled, right: Compiled) -> Compiled:
    def evaluate_connective(environment: Environment) -> Value:
        left_holds = _is_true(left(environment))
        if connective == "iff":
            return TRUE if left_holds == _is_true(right(environment)) else FALSE
        if left_holds == (connective == "or"):
            return TRUE if left_holds else FALSE
        return right(environment)

    return evaluate_connective
