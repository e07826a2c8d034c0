"""The tactic templates from which tools are composed. No complete strategy is written here.

A part is sampled only if the project has its tactic, so Mathlib's are listed with Lean's own.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ...agent_runtime.arithmetic import find_moduli, find_numerals
from .evidence import GoalView

_NUMERIC_QUANTIFIER = re.compile(r"∀ \([^:]*: [ℕℤℚℝℂ]\)")


@dataclass(frozen=True)
class Part:
    template: str
    """A tactic, with roles in braces. It is also the part's option name in `improver.json`."""
    weight: float = 1.0
    limit: int = 300
    """A heartbeat limit that is usually sufficient."""
    flags: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()
    """The roles that its bracketed argument list can take."""
    heads: tuple[str, ...] = ()
    """If not empty, the head symbols of the goals that it applies to."""
    accepts_location: bool = False
    """Whether `at *` makes it rewrite the hypotheses too."""
    precondition: Callable[[GoalView], bool] | None = None
    """If set, the part is sampled only while some failed goals satisfy it."""
    is_general: bool = False
    """Whether it is general-purpose, so that an agent on a small pool needs no proof to add it."""

    def __str__(self) -> str:
        return self.template


def _is_closed_goal(goal: GoalView) -> bool:
    return not goal.hypotheses and goal.head != "forall"


def _has_quantified_hypothesis(goal: GoalView) -> bool:
    return any(_NUMERIC_QUANTIFIER.match(hypothesis.type) for hypothesis in goal.hypotheses)


def _is_integer_goal(goal: GoalView) -> bool:
    """Whether all variables are integers and a numeral exceeds 2, as few in library lemmas do."""
    variables = [hypothesis for hypothesis in goal.hypotheses if hypothesis.sort != "proof"]
    if not variables or any(variable.head not in ("Nat", "Int") for variable in variables):
        return False
    return max(find_numerals(goal.full_text), default=0) > 2


def _has_modulus(goal: GoalView) -> bool:
    return _is_integer_goal(goal) and bool(find_moduli(goal.full_text))


_SIMP_ARGUMENTS = ("{definitions}", "{definition}", "{hints}", "{hint}", "← {premise}")
_GRIND_ARGUMENTS = ("{definitions}", "{definition}", "{premises}", "{premise}")

SIMPLIFIERS = (
    Part(
        "simp",
        weight=3,
        limit=500,
        flags=("+contextual", "+arith", "+decide"),
        arguments=(*_SIMP_ARGUMENTS, "*"),
        accepts_location=True,
    ),
    Part(
        "simp_all",
        weight=3,
        limit=600,
        flags=("+arith", "+decide"),
        arguments=_SIMP_ARGUMENTS,
        is_general=True,
    ),
    Part("norm_cast", weight=0.3, accepts_location=True),
    Part(
        "norm_num",
        weight=5,
        limit=800,
        arguments=("{hints}", "{hint}", "{facts}", "*"),
        accepts_location=True,
        is_general=True,
    ),
    Part("ring_nf", weight=1.5, limit=600, accepts_location=True),
    Part("field_simp", weight=2, limit=1000, accepts_location=True),
)
CLOSERS = (
    *SIMPLIFIERS,
    Part(
        "grind +lax",
        weight=5,
        limit=1200,
        flags=("+locals",),
        arguments=_GRIND_ARGUMENTS,
        is_general=True,
    ),
    Part("grind", weight=1.5, limit=1200),
    Part("omega", is_general=True),
    Part("rfl", is_general=True),
    Part("decide", weight=0.7, flags=("+kernel",)),
    Part("decide +kernel", weight=60, limit=1000, precondition=_is_closed_goal, is_general=True),
    Part(
        "{enumeration} <;> decide +revert +kernel",
        weight=10,
        limit=4000,
        precondition=_is_integer_goal,
        is_general=True,
    ),
    Part("assumption", weight=0.2),
    Part("ac_rfl", weight=0.2),
    Part("exact?", weight=1.5, limit=800),
    Part("simpa using {premise}", weight=0.7),
    Part("solve_by_elim [{premises}]", weight=0.3),
    Part("linarith", weight=3, limit=1000, is_general=True),
    Part("nlinarith", weight=5, limit=2500, arguments=("{differences}", "{sums}"), is_general=True),
    Part("positivity", is_general=True),
    Part("bound", weight=1, limit=1500),
    Part("ring", weight=1, limit=600),
    Part("aesop", weight=2, limit=2000),
)
OPENERS = (
    Part("induction {subject}", weight=3, is_general=True),
    Part("induction {subject} generalizing {others}", weight=2, is_general=True),
    Part("cases {variable}", weight=2, is_general=True),
    Part("{all_cases}", weight=1, is_general=True),
    Part("{take_apart} <;> subst_vars", weight=2),
    Part("cases {fact}", weight=0.5),
    Part("fun_induction {function}", weight=1.5, is_general=True),
    Part("fun_cases {definition}", weight=0.7),
    Part("unfold {definition}", weight=1.5),
    Part("rw [{premise}]", weight=1.5),
    Part("rw [← {premise}]", weight=1),
    Part("apply {premise}", weight=1),
    Part("have := @{premise}", weight=0.3),
    Part("intros", weight=6, heads=("forall", "Not", "Ne"), is_general=True),
    Part("constructor", weight=6, heads=("Iff", "And"), is_general=True),
    Part("and_intros", weight=3, heads=("And",)),
    Part("ext", weight=2, heads=("Eq",)),
    Part("congr 1", weight=0.5, heads=("Eq",)),
    Part("split", weight=1.5, is_general=True),
    Part("subst_vars", weight=0.7),
    Part("false_or_by_contra", weight=0.2),
    Part("interval_cases {number}", weight=3, limit=1500, is_general=True),
    Part("{residues}", weight=10, limit=1000, precondition=_has_modulus, is_general=True),
    Part("casesm * _ ∧ _", weight=2),
    Part("{instances}", weight=20, precondition=_has_quantified_hypothesis, is_general=True),
    Part("gcongr", weight=0.5, limit=1000),
)
