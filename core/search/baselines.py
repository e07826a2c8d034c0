"""Search algorithms without a planner, under the same contract, drafter and cost estimates."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from ...sessions.records import Option
from ..coevolution.selection import compute_parent_weight, select_parent
from .features import RESERVE_MARGIN, PlanFeatures
from .search import Search
from .solver import rank_missing_checks
from .state import SearchState

_EXPANSION_EXPONENT = 0.6
"""Thompson sampling drafts whenever (number of checks) ** this reaches the number of versions."""


async def _draft_child(search: Search, parent_index: int) -> int | None:
    label = f"DRAFT from {search.state.versions[parent_index].workspace.id[:6]}"
    await search.on_plan([Option(label, 0, 1)], label)
    return await search.draft_version(parent_index)


async def run_sequential(search: Search) -> None:
    """Repeatedly select a parent by its coevolution weight, draft a child and evaluate it fully."""
    random = search.branch.create_random_stream(f"{search.stream}/parents")
    while search.state.can_draft:
        state = search.state
        child_counts = Counter(version.parent for version in state.versions)
        weights = {
            index: compute_parent_weight(state.get_credit(index), child_counts[index])
            for index in state.admissible_versions
        }
        child_index = await _draft_child(search, select_parent(weights, random))
        if child_index is not None:
            await search.verify_bundle(search.state.list_missing_checks(child_index))


def can_beat_best(state: SearchState, version_index: int) -> bool:
    """Return whether the version would become the best if all its missing checks succeeded."""
    max_added_credit = len(state.list_missing_checks(version_index)) * (1 + state.lemma_reward)
    return state.get_credit(version_index) + max_added_credit > state.get_credit(state.best_version)


async def run_early_stop(search: Search) -> None:
    """Draft from the best version, and check each child only while it can still beat that.

    The tasks that the best version fails are checked first, since only they can rule a child out.
    """
    while search.state.can_draft:
        child_index = await _draft_child(search, search.state.best_version)
        if child_index is None:
            continue
        state = search.state
        best_records = state.versions[state.best_version].records
        batch_size = state.ledger.lane_count
        ranked_checks = rank_missing_checks(PlanFeatures(state), child_index)
        checks = sorted(ranked_checks, key=lambda check: best_records[check.task].solved)
        while checks and can_beat_best(search.state, child_index):
            if not await search.verify_bundle(checks[:batch_size]):
                break
            checks = checks[batch_size:]


def _sample_version(
    state: SearchState, candidates: Sequence[int], random: Random, *, by_clade: bool
) -> int:
    """Thompson-sample a version's index. The posteriors sharpen as the budget is spent.

    With `by_clade`, the records of a version's descendants count as its own.
    """
    successes = [1.0] * len(state.versions)
    failures = [1.0] * len(state.versions)
    for index, version in enumerate(state.versions):
        solved_count = sum(record.solved for record in version.records.values())
        for credited_index in state.iter_ancestry(index) if by_clade else [index]:
            successes[credited_index] += solved_count
            failures[credited_index] += len(version.records) - solved_count
    sharpness = state.ledger.cap / max(1, state.ledger.remaining)

    def sample_rate(index: int) -> float:
        return random.betavariate(sharpness * successes[index], sharpness * failures[index])

    return max(candidates, key=sample_rate)


def _find_leader(features: PlanFeatures, candidates: Sequence[int]) -> int | None:
    """Return the most promising of the candidates that the budget can still complete."""
    budget = features.available_budget
    affordable = [index for index in candidates if features.completion_costs[index] <= budget]
    return max(affordable, key=lambda index: features.expected_lead[index], default=None)


async def run_thompson(search: Search) -> None:
    """Search as the Huxley-Gödel Machine does.

    A parent is sampled by its clade's records, and a version to check on one more task by its own.
    All versions take the tasks in the same order. When the budget only just covers completing the
    most promising version, that version is completed.
    """
    random = search.branch.create_random_stream(f"{search.stream}/thompson")
    task_count = len(search.state.tasks)
    task_order = random.sample(range(task_count), task_count)
    while True:
        state = search.state
        features = PlanFeatures(state)
        version_indices = range(len(state.versions))
        incomplete = [index for index in version_indices if features.has_useful_checks[index]]
        leader = _find_leader(features, incomplete)
        check_count = sum(len(version.records) for version in state.versions[1:])
        is_expansion_due = check_count**_EXPANSION_EXPONENT >= len(state.draft_parents) + 1
        slack = features.available_budget - state.max_check_cost
        if leader is not None and RESERVE_MARGIN * features.completion_costs[leader] > slack:
            await search.verify_bundle(state.list_missing_checks(leader))
        elif state.can_draft and (not incomplete or is_expansion_due):
            parent_index = _sample_version(state, version_indices, random, by_clade=True)
            await _draft_child(search, parent_index)
        elif leader is not None:
            version_index = _sample_version(state, incomplete, random, by_clade=False)
            missing_checks = state.list_missing_checks(version_index)
            next_check = min(missing_checks, key=lambda check: task_order.index(check.task))
            await search.verify_bundle([next_check])
        else:
            return
