"""Proposes lemmas for a goal, and keeps those that survive testing."""

from collections.abc import Sequence
from itertools import chain, takewhile

from ...agent_runtime.analysis import Conjecture
from .conjecture_tester import ConjectureTester
from .equations import EquationGenerator
from .generalizations import GeneralizationGenerator
from .model import GoalModel


def list_conjectures(
    model: GoalModel, ancestors: Sequence[GoalModel], count: int
) -> list[Conjecture]:
    """Smallest first. A generalization proves the goal outright, so its size counts half.

    No equation restates the goal, one of its `ancestors`, or another equation.
    """
    tester = ConjectureTester(model, ancestors)
    candidates = chain(
        GeneralizationGenerator(tester).iterate_generalizations(),
        EquationGenerator(tester).iterate_equations(),
    )
    # Once the step limit is reached, too few tests have run to trust a candidate.
    conjectures = list(takewhile(lambda _: not model.interpreter.is_exhausted, candidates))
    conjectures.sort(key=lambda item: item.size * (1 if item.kind == "equation" else 0.5))
    unique = {item.statement: item for item in conjectures}
    return list(unique.values())[:count]


def list_generalizable_subterms(model: GoalModel) -> list[tuple[str, bool]]:
    return GeneralizationGenerator(ConjectureTester(model)).list_generalizable_subterms()
