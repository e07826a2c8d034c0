"""The results of a goal's analyses, and the tactics that follow from them."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

_MEASURES = {"Nat": "{}", "List": "{}.length"}


@dataclass(frozen=True)
class SimilarProof:
    name: str
    statement: str
    script: str
    """The proof as tactics."""
    adapted_script: str
    """`script`, with names mapped as that theorem's statement maps to the task's."""
    steps: list[str]
    """The tactics of `adapted_script`, nested ones included."""
    premises: list[str]
    """The theorems and definitions that either script names."""
    similarity: float


@dataclass(frozen=True)
class Premise:
    name: str
    uses: list[str]
    """How it fits the goal, best first: any of `apply`, `rewrite` and `rewrite_reverse`."""
    is_simp: bool
    """Whether `simp` uses it by default."""
    score: float
    """The estimated probability that a proof of the goal uses it."""
    unblocked_count: int
    """How many `simp` lemmas on the rewritten term's arguments its best use may make applicable."""


@dataclass(frozen=True)
class Conjecture:
    statement: str
    kind: str
    """`equation`, `generalization` or `implication`."""
    size: int
    """About the number of nodes in its terms."""
    may_loop: bool = False
    """Its right side contains an instance of its left side, so rewriting with it may not end."""


@dataclass(frozen=True)
class StatementTest:
    counterexample: dict[str, str] | None
    """Lean terms by variable name, on which the kernel has evaluated the statement to false."""
    error: str = ""
    """Why the statement does not elaborate, if it does not."""


@dataclass(frozen=True)
class Interpretation:
    function: str
    """The name of a function from a unary number type to `Nat`."""
    definition: str
    """The tactic that introduces it, with an equation for each constructor."""
    statements: list[str]
    """Conjectures: the counterpart in `Nat` of each function on the type, and then injectivity."""


@dataclass(frozen=True)
class Candidate:
    tactics: str
    kind: str
    """An induction is `structural`, `functional`, `derivation` or `measure`. A generalization is
    `subterm`, `accumulator` or `hypothesis`."""
    score: float = 0.0
    """For an induction, how many of the goal's recursive calls it follows, weighted."""
    variable: str = ""
    """The variable of a structural induction."""


def _format_generalizing(names: Sequence[str]) -> str:
    return f" generalizing {' '.join(names)}" if names else ""


def _iterate_target_inductions(
    target: dict[str, Any],
    score: float,
    make_name: Callable[[str], str],
    fixed_names: Container[str],
) -> Iterator[Candidate]:
    name = target["name"]
    others = [other for other in target["generalizable"] if other not in fixed_names]
    if target["is_proof"]:
        # `induction` requires the indices of a derivation to be variables.
        prefix = ""
        for number, index in enumerate(target["compound_indices"]):
            equation, variable = make_name(f"index_eq{number}_"), make_name(f"index{number}_")
            prefix += f"generalize {equation} : {index} = {variable} at {name}\n"
        yield Candidate(f"{prefix}induction {name}{_format_generalizing(others)}", "derivation", 2)
        return
    yield Candidate(f"induction {name}{_format_generalizing(others)}", "structural", score, name)
    if others:
        yield Candidate(f"induction {name}", "structural", score / 4 - 0.1, name)
    measure = _MEASURES.get(target["type"], "sizeOf {}").format(name)
    if measure == name:
        tactics = f"induction {name} using Nat.strongRecOn{_format_generalizing(others)}"
    else:
        tactics = (
            f"induction {make_name('size_eq')} : {measure} using Nat.strongRecOn"
            + _format_generalizing([name, *others])
        )
    yield Candidate(tactics, "measure", -1)


def list_inductions(
    recursion: dict[str, Any], make_name: Callable[[str], str], fixed_names: Container[str]
) -> list[Candidate]:
    """Best first. No induction generalizes a variable in `fixed_names`."""
    calls = recursion.get("calls", [])
    votes = Counter(call["recursion_variable"] for call in calls)
    candidates: list[Candidate] = []
    for target in recursion.get("targets", []):
        is_argument = any(target["name"] in re.findall(r"[\w']+", call["text"]) for call in calls)
        score = votes[target["name"]] + 0.3 * is_argument
        candidates += _iterate_target_inductions(target, score, make_name, fixed_names)
    for call in calls:
        score = 0.9 if call["has_only_variables"] else -0.1
        score *= (1 if call["is_local"] else 0.5) * (1 if call["is_structural"] else 3)
        candidates.append(Candidate(f"fun_induction {call['text']}", "functional", score))
    return sorted(candidates, key=lambda candidate: -candidate.score)


def generalize_subterms(subterms: Sequence[tuple[str, bool]], name: str) -> list[Candidate]:
    return [
        Candidate(f"generalize {text} = {name} at *", "accumulator" if is_constant else "subterm")
        for text, is_constant in subterms
    ]


def consume_equations(names: Sequence[str]) -> list[Candidate]:
    """Tactics that rewrite the target with a hypothesis, in either direction, and then drop it."""
    return [
        Candidate(f"rw [{arrow}{name}] <;> clear {name}", "hypothesis")
        for name in names
        for arrow in ("", "← ")
    ]
