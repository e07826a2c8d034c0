"""The types of a goal, and seeded small values of them."""

import random
from collections.abc import Callable, Sequence
from typing import Any, Literal

import msgspec

from .interpreter import FALSE, TRUE, Function, Value

_BASE_TYPE_DEPTH = 6
"""A type whose smallest value is deeper than this counts as empty."""

type EncodedValue = tuple[str, tuple[int, list[EncodedValue]]]
"""A tag, a number and the parts, nested as Lean reads a triple."""


class Constructor(msgspec.Struct, frozen=True):
    name: str
    fields: list[int]
    """Indices into the table of types."""


class TypeEntry(msgspec.Struct, frozen=True):
    text: str
    kind: Literal["natural", "proposition", "proof", "function", "data", "unknown"] = "unknown"
    name: str = ""
    constructors: list[Constructor] = []
    literals: list[tuple[str, list[Any]]] = []
    """The text and code of values that stand in for constructor applications."""
    signature: tuple[int, int] = (0, 0)
    """A function type's domain and codomain."""


def _look_up_table(environment: tuple[Value, ...]) -> Value:
    key, result, default, argument = environment
    return result if argument == key else default


class TypeTable:
    def __init__(
        self, entries: Sequence[TypeEntry], evaluate: Callable[[list[Any]], Value]
    ) -> None:
        self.entries = entries
        self._literals = [
            {value: text for text, code in entry.literals if (value := evaluate(code)) is not None}
            for entry in entries
        ]
        self._incomparable = self._find_incomparable()
        self._depths = self._compute_depths()

    def _find_incomparable(self) -> set[int]:
        found = {
            index
            for index, entry in enumerate(self.entries)
            if entry.kind not in ("natural", "proof", "data")
        }
        for _ in self.entries:
            for index, entry in enumerate(self.entries):
                if any(found.intersection(item.fields) for item in entry.constructors):
                    found.add(index)
        return found

    def _compute_depths(self) -> dict[int, int]:
        """The depth of the smallest value of each type that has a generator."""
        depths = {
            index: 0
            for index, entry in enumerate(self.entries)
            if entry.kind == "natural" or self._literals[index]
        }
        for depth in range(1, _BASE_TYPE_DEPTH + 1):
            shallower = set(depths)
            for index, entry in enumerate(self.entries):
                if entry.kind == "function":
                    domain, codomain = entry.signature
                    has_value = {domain, codomain} <= shallower and self.is_comparable(domain)
                else:
                    has_value = any(
                        shallower.issuperset(item.fields) for item in entry.constructors
                    )
                if has_value:
                    depths.setdefault(index, depth)
        return depths

    def is_comparable(self, index: int) -> bool:
        """Whether two values of the type are equal exactly if their representations are."""
        return index not in self._incomparable

    def is_proposition(self, index: int) -> bool:
        return self.entries[index].kind == "proposition"

    def can_generate(self, index: int) -> bool:
        return index in self._depths or self.is_proposition(index)

    def can_generate_all(self, index: int) -> bool:
        """Whether the generator reaches every constructor of the type."""
        fields = (field for item in self.entries[index].constructors for field in item.fields)
        return bool(self._literals[index]) or all(map(self.can_generate, (index, *fields)))

    def generate_value(self, index: int, size: int, generator: random.Random) -> Value:
        """A value with up to about `size` recursive constructors."""
        entry = self.entries[index]
        if entry.kind == "natural":
            return generator.randint(0, size)
        if literals := list(self._literals[index]):
            return generator.choice(literals[: size + 2])
        if entry.kind == "proposition":
            return generator.choice((FALSE, TRUE))
        if entry.kind == "function":
            domain, codomain = entry.signature
            table = [
                self.generate_value(i, min(size, 2), generator)
                for i in (domain, codomain, codomain)
            ]
            return Function(1, _look_up_table, tuple(table))
        choices = [
            (number, item.fields)
            for number, item in enumerate(entry.constructors)
            if all(field in self._depths for field in item.fields)
            and (
                size > 0 or all(self._depths[field] < self._depths[index] for field in item.fields)
            )
        ]
        weights = [size if index in fields else 1 for _, fields in choices]
        number, fields = generator.choices(choices, weights)[0]
        recursive_size = max(size - 1, 0) // max(fields.count(index), 1)
        other_size = generator.choice((1, 1, 2, 3)) if index in fields else size - (size > 3)
        values = [
            self.generate_value(field, recursive_size if field == index else other_size, generator)
            for field in fields
        ]
        return (number, *values)

    def encode_value(self, index: int, value: Value) -> EncodedValue:
        """`value` as data, from which `Leanevo/Counterexample.lean` builds the term."""
        entry = self.entries[index]
        if entry.kind == "natural":
            return "natural", (value, [])
        if literals := self._literals[index]:
            texts = [text for text, _ in entry.literals]
            return "literal", (texts.index(literals[value]), [])
        if entry.kind == "proposition":
            return "proposition", (int(value == TRUE), [])
        if entry.kind == "function":
            domain, codomain = entry.signature
            table = map(
                self.encode_value, (domain, codomain, codomain), value.captured, strict=True
            )
            return "function", (0, list(table))
        field_types = entry.constructors[value[0]].fields
        fields = map(self.encode_value, field_types, value[1:], strict=True)
        return "constructor", (value[0], list(fields))

    def format_value(self, index: int, value: Value) -> str:
        """`value` as a Lean term. A type variable's values are numerals."""
        entry = self.entries[index]
        if entry.kind == "natural":
            return str(value)
        if literals := self._literals[index]:
            return literals[value]
        if entry.kind == "proposition":
            return str(value == TRUE)
        if entry.kind == "function":
            domain, codomain = entry.signature
            key, result, default = map(
                self.format_value, (domain, codomain, codomain), value.captured, strict=True
            )
            body = default if result == default else f"if x = {key} then {result} else {default}"
            return f"fun x => {body}"
        constructor = entry.constructors[value[0]]
        if entry.name == "List":
            elements = []
            while value[0]:
                elements.append(self.format_value(constructor.fields[0], value[1]))
                value = value[2]
            return f"[{', '.join(elements)}]"
        fields = list(map(self.format_value, constructor.fields, value[1:], strict=True))
        match entry.name:
            case "Int":
                return str(-value[1] - 1 if value[0] else value[1])
            case "Array":
                return f"#{fields[0]}"
            case "Prod":
                return f"({', '.join(fields)})"
        return " ".join([constructor.name, *map(parenthesize_term, fields)])


def parenthesize_term(text: str) -> str:
    """`text` in a form that is safe as a function's argument."""
    depth = 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if not depth and character in " -¬!↑":
            return f"({text})"
    return text
