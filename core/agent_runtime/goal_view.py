"""The read-only description of a goal: its target, hypotheses and definitions."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

from . import arithmetic
from .channel import HostChannel

NUMBER_TYPES = ("Nat", "Int", "Rat", "Real", "NNReal")
_INSTANCE_ARGUMENTS = ("0", "1", "2", "3", "(-1)")
_IDENTIFIER = re.compile(r"[\w']+")


@dataclass(frozen=True)
class Hypothesis:
    name: str
    type: str
    sort: str
    """`proof`, `value`, `function`, `type` or `instance`."""
    accessible: bool
    head: str
    """The constant at the head of its type."""
    constructors: int
    """The constructor count of its type, if that is inductive."""
    recursive: bool


class GoalView:
    """Lean describes the goal on the first access to any property."""

    def __init__(self, channel: HostChannel, goal_id: int) -> None:
        self._channel = channel
        self._goal_id = goal_id

    @cached_property
    def _description(self) -> dict[str, Any]:
        return dict(self._channel.call_host("show", goal=self._goal_id))

    @property
    def target(self) -> str:
        return str(self._description["target"])

    @property
    def head(self) -> str:
        """The target's outermost constant, such as `Eq` or `Iff`, or else `forall`."""
        return str(self._description["head"])

    @cached_property
    def hypotheses(self) -> list[Hypothesis]:
        return [Hypothesis(**entry) for entry in self._description["hypotheses"]]

    def _select_names(
        self, sort: str, predicate: Callable[[Hypothesis], bool] = lambda _: True
    ) -> list[str]:
        """The accessible hypotheses of `sort` that satisfy `predicate`. Those that occur in the
        type of a value, and then those that do not occur in the target, sort last."""
        value_types = " ".join(item.type for item in self.hypotheses if item.sort == "value")
        index_names = set(_IDENTIFIER.findall(value_types))
        target_names = set(_IDENTIFIER.findall(self.target))
        names = [
            item.name
            for item in self.hypotheses
            if item.accessible and item.sort == sort and predicate(item)
        ]
        return sorted(names, key=lambda name: (name in index_names, name not in target_names))

    @property
    def structures(self) -> list[str]:
        """Values with one constructor, on which `cases` leaves one goal."""
        return self._select_names("value", lambda item: item.constructors == 1)

    @property
    def variables(self) -> list[str]:
        """Values of an inductive type, on which `cases` works."""
        return self._select_names("value", lambda item: item.constructors > 0)

    @property
    def recursive_variables(self) -> list[str]:
        """Values on which `induction` gives an induction hypothesis."""
        return self._select_names("value", lambda item: item.recursive)

    @property
    def numbers(self) -> list[str]:
        return self._select_names("value", lambda item: item.head in NUMBER_TYPES)

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Each pair of numbers of one type, and then each number with 1."""
        types = {item.name: item.head for item in self.hypotheses}
        same_type_pairs = [
            (left, right)
            for left, right in combinations(self.numbers, 2)
            if types[left] == types[right]
        ]
        return same_type_pairs + [(name, "1") for name in self.numbers]

    @property
    def enumeration(self) -> str:
        """Tactics that bound the variables, if these are a few of type `Nat`. Otherwise empty."""
        variables = [item for item in self.hypotheses if item.sort != "proof"]
        if not self.facts or not all(item.head == "Nat" and item.accessible for item in variables):
            return ""
        return arithmetic.build_enumeration_tactic([item.name for item in variables], str(self))

    @property
    def residue_cases(self) -> list[str]:
        """Tactics that each split an integer variable by its residue, for a modulus in the goal."""
        integer_names = self._select_names("value", lambda item: item.head in ("Nat", "Int"))
        tactics = []
        for modulus in arithmetic.find_moduli(str(self)):
            tactics += [arithmetic.build_residue_tactic(name, modulus) for name in integer_names]
        return tactics

    @property
    def facts(self) -> list[str]:
        """The hypotheses that are proofs."""
        return self._select_names("proof")

    @property
    def instances(self) -> list[str]:
        """Each universally quantified hypothesis, applied to a few small numbers."""
        universal_names = self._select_names("proof", lambda item: item.type.startswith("∀"))
        terms = []
        for argument in _INSTANCE_ARGUMENTS:
            terms += [f"{name} {argument}" for name in universal_names]
        return terms

    @property
    def definitions(self) -> list[str]:
        """The definitions that the goal mentions and that can be unfolded, outermost first."""
        return [entry["name"] for entry in self._description["definitions"]]

    @property
    def recursive_definitions(self) -> list[str]:
        return [entry["name"] for entry in self._description["definitions"] if entry["recursive"]]

    @property
    def _has_local_definition(self) -> bool:
        return any(entry["local"] for entry in self._description["definitions"])

    @property
    def predicates(self) -> list[str]:
        """The recursive inductive predicates of the hypotheses."""
        heads = [item.head for item in self.hypotheses if item.sort == "proof" and item.recursive]
        return list(dict.fromkeys(heads))

    def make_fresh_name(self, prefix: str) -> str:
        """`prefix` with the first number for which no hypothesis has that name."""
        names = {item.name for item in self.hypotheses}
        candidates = (f"{prefix}{number}" for number in range(1, len(names) + 2))
        return next(name for name in candidates if name not in names)

    @cached_property
    def _text(self) -> str:
        return format_goal(self._description)

    def __str__(self) -> str:
        return self._text


def format_goal(description: dict[str, Any]) -> str:
    """The goal as Lean would print it. `description` is the reply to a `show` call."""
    lines = []
    for entry in description["hypotheses"]:
        marker = "" if entry["accessible"] else "✝"
        lines.append(f"{entry['name']}{marker} : {entry['type']}")
    return "\n".join([*lines, f"⊢ {description['target']}"])
