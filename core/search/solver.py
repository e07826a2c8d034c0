"""The Solver, which builds the menu of plans. It keeps completions however low their value."""

from collections.abc import Callable, Iterator
from itertools import chain, combinations

import numpy as np

from ..improver.objectives import FloatArray
from .features import MAX_UNCHECKED_VERSIONS, PlanFeatures
from .plans import Accept, Draft, Plan, Verify
from .state import Check

_MAX_PLANS = 32
_MAX_QUERIES = 96
"""The limit on the plans that the Scorer values for one menu."""
_SEEDS_PER_KIND = 4
"""For each of: completions of one version, completions of a pair, and single checks."""
_MAX_EXTENSIONS = 4
_CHECKS_PER_EXTENSION = 4
_MAX_EXTENSION_VERSIONS = 4
_MAX_PARENTS = 3


def _argsort_descending(values: FloatArray) -> list[int]:
    """Ties keep the order of their indices."""
    return [int(index) for index in np.argsort(-values, kind="stable")]


def rank_missing_checks(estimates: PlanFeatures, version: int) -> tuple[Check, ...]:
    """Returns the useful checks of `version`, with the highest value per heartbeat first."""
    tasks = _argsort_descending(estimates.check_values[version])
    return tuple(Check(version, task) for task in tasks if estimates.useful_checks[version, task])


def _list_parents(estimates: PlanFeatures) -> list[int]:
    """Returns the most valuable versions and the best, if a child could still be completed."""
    ranked = _argsort_descending(estimates.version_values)
    candidates = [version for version in ranked if not estimates.outcome_model.is_scout[version]]
    leaders = dict.fromkeys([*candidates[:_MAX_PARENTS], estimates.state.best_version])
    budget = estimates.available_budget
    return [version for version in leaders if estimates.full_costs[version] <= budget]


def _list_improve_plans(parents: list[int]) -> list[Draft]:
    groups: list[tuple[int, ...]] = [(parent,) for parent in parents]
    if len(parents) > 1:
        groups.append(tuple(parents[:2]))
    return [Draft(group, depth) for group in groups for depth in (1, 2)]


def _list_scouting_plans(estimates: PlanFeatures, leader: int) -> list[Draft]:
    """Returns a merge if a task is newly proved, and a scout if its tools could still be merged."""
    state = estimates.state
    plans = []
    if state.solved_task_count > state.solved_at_last_merge:
        plans.append(Draft((leader,), 1, "gather", estimates.compute_max_added_cost(leader)))
    scouts = [version for version in state.versions if version.mode == "scout"]
    if estimates.can_scout and all(scout.records for scout in scouts):
        plans.append(Draft((leader,), 1, "scout"))
    return plans


def _list_draft_plans(estimates: PlanFeatures) -> list[Draft]:
    state = estimates.state
    if not state.can_draft or estimates.unchecked_count > MAX_UNCHECKED_VERSIONS:
        return []
    parents = _list_parents(estimates)
    if not parents:
        return []
    if state.uses_scouts:
        plans = _list_scouting_plans(estimates, leader=parents[0])
        # An untried tool adds cost to every check of every descendant, so this is the fallback.
        if not plans and not estimates.can_scout and parents[0] == state.best_version:
            plans = _list_improve_plans(parents)
    else:
        plans = _list_improve_plans(parents)
    return [plan for plan in plans if len(plan.parents) * plan.depth <= state.drafts_left]


def list_completions(estimates: PlanFeatures) -> list[Verify]:
    """Returns bundles that complete a version or a pair of versions.

    These are the cheapest versions and pairs, and the two affordable versions with the most lead.
    """
    costs = estimates.completion_costs
    is_incomplete = estimates.has_useful_checks & ~estimates.outcome_model.is_scout
    is_affordable = is_incomplete & (costs <= estimates.available_budget)
    by_cost = [version for version in _argsort_descending(-costs) if is_incomplete[version]]
    by_lead = _argsort_descending(estimates.expected_lead)
    cheapest = by_cost[:_SEEDS_PER_KIND]
    leaders = [version for version in by_lead if is_affordable[version]][:2]
    pairs = sorted(combinations(cheapest, 2), key=lambda pair: costs[pair[0]] + costs[pair[1]])

    groups: list[tuple[int, ...]] = [(version,) for version in dict.fromkeys(cheapest + leaders)]
    groups += pairs[:_SEEDS_PER_KIND]
    bundles = []
    for group in groups:
        checks = chain.from_iterable(rank_missing_checks(estimates, version) for version in group)
        bundles.append(Verify(tuple(checks)))
    return bundles


def list_single_checks(estimates: PlanFeatures) -> list[Verify]:
    """Returns the best check of each of the versions with the highest check surplus."""
    ranked = _argsort_descending(estimates.check_surpluses)
    versions = [version for version in ranked if estimates.has_useful_checks[version]]
    return [
        Verify(rank_missing_checks(estimates, version)[:1])
        for version in versions[:_SEEDS_PER_KIND]
    ]


def _iter_extensions(estimates: PlanFeatures, seed: Verify) -> Iterator[Verify]:
    """Yields `seed` with ever more checks: first of its own versions, and then of others.

    No added check repeats a task: run together, both would pay for what their versions share.
    """
    model = estimates.outcome_model
    max_added = _MAX_EXTENSIONS * _CHECKS_PER_EXTENSION
    first_version = seed.checks[0].version
    if model.is_scout[first_version]:
        # A scout's cost is known only from its own records, so a bundle adds at most as many.
        versions = [first_version]
        record_count = int(model.has_record[first_version].sum())
        max_added = min(max_added, max(2, record_count))
    else:
        seed_versions = {check.version for check in seed.checks}
        versions = _argsort_descending(estimates.version_values)
        versions.sort(key=lambda version: version not in seed_versions)

    used_tasks = {check.task for check in seed.checks}
    added: list[Check] = []
    for version in versions[:_MAX_EXTENSION_VERSIONS]:
        for check in rank_missing_checks(estimates, version):
            if check.task not in used_tasks and len(added) < max_added:
                added.append(check)
                used_tasks.add(check.task)
    for start in range(0, len(added), _CHECKS_PER_EXTENSION):
        yield Verify((*seed.checks, *added[: start + _CHECKS_PER_EXTENSION]))


def _is_affordable(estimates: PlanFeatures, bundle: Verify) -> bool:
    """A single check may also use the reserve, which a larger bundle may not."""
    state = estimates.state
    if state.ledger.remaining < state.max_check_cost:
        return False
    budget = state.ledger.remaining if len(bundle.checks) == 1 else estimates.available_budget
    return estimates.estimate_cost(bundle.checks) <= budget


def build_menu(
    estimates: PlanFeatures, seeds: list[Verify], score_plan: Callable[[Plan], float]
) -> dict[Plan, float]:
    """Returns each plan of the menu with its score.

    The menu has `Accept`, the drafts, the affordable `seeds`, and the best of the bundles that
    result from extending each seed while that raises its score.
    """
    seeds = [seed for seed in dict.fromkeys(seeds) if _is_affordable(estimates, seed)]
    base_plans: list[Plan] = [*_list_draft_plans(estimates), *seeds]
    base_scores = {plan: score_plan(plan) for plan in base_plans}
    query_count = len(base_scores)
    extension_scores: dict[Plan, float] = {}
    for seed in sorted(seeds, key=lambda seed: len(seed.checks)):
        best_bundle = seed
        best_score = base_scores[seed]
        for bundle in _iter_extensions(estimates, seed):
            if query_count >= _MAX_QUERIES or not _is_affordable(estimates, bundle):
                break
            query_count += 1
            score = score_plan(bundle)
            if score <= best_score:
                break
            best_bundle, best_score = bundle, score
        if best_bundle not in base_scores:
            extension_scores[best_bundle] = best_score

    menu: dict[Plan, float] = {Accept(): 0.0, **base_scores}
    ranked_extensions = sorted(extension_scores.items(), key=lambda item: -item[1])
    return menu | dict(ranked_extensions[: _MAX_PLANS - len(menu)])
