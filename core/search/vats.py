"""Speculative search: at each step the Solver builds a menu of plans, and the Policy takes one."""

from dataclasses import dataclass
from random import Random

import numpy as np

from ...sessions.records import Option
from ..improver.objectives import EXPLORATION, FloatArray, compute_probabilities
from . import solver
from .features import PlanFeatures
from .plans import Draft, Plan, Verify, format_plan
from .search import Search
from .state import SearchState

MENU_CHARGE = 10
"""Heartbeats charged for building a menu."""
SCORING_CHARGE = 1
"""Heartbeats charged for each plan that the Scorer values."""


@dataclass(frozen=True)
class PlanningStep:
    state: SearchState
    """After this step's planning is charged, and before its plan is executed."""
    menu: list[Plan]
    features: FloatArray
    """One row for each plan of `menu`."""
    taken_index: int
    """The index in `menu` of the chosen plan."""


@dataclass(frozen=True)
class Planner:
    random: Random | None = None
    """If given, plans are sampled, as training requires. Otherwise the highest logit is taken."""

    def list_seed_bundles(self, plan_features: PlanFeatures) -> list[Verify]:
        return solver.list_completions(plan_features) + solver.list_single_checks(plan_features)

    def compute_features(self, plan_features: PlanFeatures, plan: Plan) -> FloatArray:
        return plan_features.compute_features(plan)

    async def choose_plan(self, search: Search) -> PlanningStep:
        plan_features = PlanFeatures(search.state)
        settings = search.branch.settings
        scorer_weights, policy_weights = search.improver.get_weight_vectors(
            settings.cost_weight, settings.time_weight
        )
        features_by_plan: dict[Plan, FloatArray] = {}

        def score_plan(plan: Plan) -> float:
            features_by_plan[plan] = self.compute_features(plan_features, plan)
            return float(features_by_plan[plan] @ scorer_weights)

        values = solver.build_menu(plan_features, self.list_seed_bundles(plan_features), score_plan)
        await search.charge_planning(MENU_CHARGE + SCORING_CHARGE * len(features_by_plan))

        menu = list(values)
        zero_features = np.zeros(len(scorer_weights))
        features = np.array([features_by_plan.get(plan, zero_features) for plan in menu])
        logits = (features @ policy_weights).round(9)
        probabilities = compute_probabilities(logits, EXPLORATION if self.random else 0)
        if self.random:
            chosen_index = self.random.choices(range(len(menu)), probabilities.tolist())[0]
        else:
            chosen_index = int(logits.argmax())

        options = []
        for index in sorted(range(len(menu)), key=lambda i: (i != chosen_index, -logits[i])):
            label = format_plan(menu[index], search.state)
            options.append(Option(label, values[menu[index]], float(probabilities[index])))
        await search.on_plan(options, options[0].label)
        return PlanningStep(search.state, menu, features, chosen_index)

    async def run_search(self, search: Search) -> list[PlanningStep]:
        steps = []
        while True:
            step = await self.choose_plan(search)
            steps.append(step)
            if not await execute_plan(search, step.menu[step.taken_index]):
                return steps


async def execute_plan(search: Search, plan: Plan) -> bool:
    """Return whether the search continues, which it does unless `plan` is `Accept`."""
    if isinstance(plan, Verify):
        await search.verify_bundle(plan.checks)
    elif isinstance(plan, Draft):
        for parent_index in plan.parents:
            await _draft_chain(search, parent_index, plan)
    return isinstance(plan, Verify | Draft)


async def _draft_chain(search: Search, parent_index: int, plan: Draft) -> None:
    """Draft `plan.depth` descendants. An invalid edit ends the chain and keeps the earlier ones."""
    for _ in range(plan.depth):
        child_index = await search.draft_version(parent_index, plan.mode, plan.max_added_cost)
        if child_index is None:
            return
        parent_index = child_index
