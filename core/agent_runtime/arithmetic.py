"""Case analysis on integers, for which Lean's own library has no tactic."""

import re
from collections.abc import Sequence

_MAX_BOUND_BY_VARIABLE_COUNT = {1: 1000, 2: 32, 3: 10}
"""The kernel takes about 3 heartbeats a case."""
_MAX_MODULUS = 12


def find_numerals(text: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\b[0-9]{1,9}\b", text)]


def build_enumeration_tactic(variable_names: Sequence[str], goal_text: str) -> str:
    """Tactics that bound each `Nat` variable by the goal's largest numeral, so that `decide` can
    enumerate them. Empty if there are too many variables."""
    max_bound = _MAX_BOUND_BY_VARIABLE_COUNT.get(len(variable_names))
    if max_bound is None:
        return ""
    bound = min(max_bound, max(find_numerals(goal_text), default=0) + 1)
    return " <;> ".join(
        f"(obtain ⟨{name}, rfl⟩ : ∃ i' : Fin {bound}, {name} = i' := ⟨⟨{name}, by grind⟩, rfl⟩)"
        for name in variable_names
    )


def find_moduli(goal_text: str) -> list[int]:
    """The small literals after `%` or before `∣`, those of the target first."""
    literals = re.findall(r"(?<=% )\d{1,9}\b|\b\d{1,9}(?= ∣)", goal_text)
    moduli = dict.fromkeys(map(int, reversed(literals)))
    return [modulus for modulus in moduli if 2 <= modulus <= _MAX_MODULUS]


def build_residue_tactic(name: str, modulus: int) -> str:
    """A tactic that leaves one goal for each residue of the variable `name`."""
    equations = " ∨ ".join(f"{name} = {modulus} * q' + {residue}" for residue in range(modulus))
    patterns = " | ".join("rfl" for _ in range(modulus))
    return f"(obtain ⟨{name}, {patterns}⟩ : ∃ q', {equations} := ⟨{name} / {modulus}, by omega⟩)"
