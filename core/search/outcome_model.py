"""Predicts the outcomes and costs of missing checks. A prediction never counts as a record.

A child mostly repeats its parent's outcomes. So a missing check is predicted from the nearest
ancestor and the nearest descendant with a record of its task, and from the rate at which outcomes
flip between solved and failed. Arrays are indexed by version, and then by task.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..coevolution.scores import compute_credit
from ..drafters.drafter import DraftMode
from ..improver.objectives import FloatArray
from .scout_costs import estimate_scout_costs
from .state import SearchState

BoolArray = NDArray[np.bool_]

_EDIT_DISCOUNT = 0.85
"""Each further edit on a path is this many times as effective as the one before it."""
_PRIOR_SOLVES, _PRIOR_ATTEMPTS = 0.3, 3.0
"""One edit solves a task that n agents failed with the probability solves / (attempts + n)."""
_LEVEL_FACTORS = {1: 3.0, 2: 1.0, 3: 0.3}
"""Multiplies that probability, by the task's level."""
_MAX_SOLVE_RATE = 0.6
_PRIOR_TRANSFER_RATE = 0.75
"""The probability that a draft solves a task that another agent has proved, by copying its tool."""
_PRIOR_REGRESSION_RATE = 0.008
"""The probability that one edit loses a solved task."""
_PRIOR_COST_GROWTH = 0.05
"""The cost that one edit adds to a failure, as a fraction of the task's budget."""
_ADDED_COST_FACTOR = 2
"""Corrects the measured cost of merged tools: scouts are checked on the cheapest tasks first, and a
merged tool also runs on other tools' subgoals."""
_MAX_GROWTH_FRACTION = 0.6
"""Any number of edits adds at most this fraction of the budget that a failure leaves."""
_MERGE_RISK_FACTOR = 0.3
"""A merge counts as this fraction of an edit in the risk of losing a solved task."""
_SOLVED_COST_EXPOSURE = 0.15
"""The fraction of a new tool's cost that is paid on a task which the parent solves."""


@dataclass(frozen=True)
class Prediction:
    """The checks of one version, or of one version per row. The last axis indexes tasks."""

    credit: FloatArray
    """The expected credit."""
    flip_probability: FloatArray
    """The probability of differing from the nearest ancestor's outcome, or 0 if recorded."""
    cost: FloatArray
    """The check's recorded or expected cost."""


@dataclass(frozen=True)
class _Baseline:
    """For each check, the record of the version or of its nearest ancestor that has one."""

    credit: FloatArray
    cost: FloatArray
    edit_count: FloatArray
    """The edits since that record, which is 0 for the version's own."""
    exploring_edit_count: FloatArray
    """Those edits that are not merges."""
    measured_added_cost: FloatArray
    """The cost that those edits are known to add to a failure."""
    unmeasured_edit_count: FloatArray
    """Those edits whose added cost is unknown."""


def _build_baseline(state: SearchState, parents: list[int]) -> _Baseline:
    shape = (len(state.versions), len(state.tasks))
    credit = np.zeros(shape)
    cost = np.zeros(shape)
    edits = np.zeros(shape)
    exploring_edits = np.zeros(shape)
    added_cost = np.zeros(shape)
    unmeasured_edits = np.zeros(shape)
    for index, (version, parent) in enumerate(zip(state.versions, parents, strict=True)):
        credit[index] = credit[parent]
        cost[index] = cost[parent]
        edits[index] = edits[parent] + 1
        exploring_edits[index] = exploring_edits[parent] + int(version.mode != "gather")
        added_cost[index] = added_cost[parent] + (version.added_cost or 0)
        unmeasured_edits[index] = unmeasured_edits[parent] + int(version.added_cost is None)

        tasks = list(version.records)
        attempts = version.records.values()
        credit[index, tasks] = [compute_credit(attempt, state.lemma_reward) for attempt in attempts]
        cost[index, tasks] = [attempt.cost for attempt in attempts]
        for since_record in (edits, exploring_edits, added_cost, unmeasured_edits):
            since_record[index, tasks] = 0
    return _Baseline(credit, cost, edits, exploring_edits, added_cost, unmeasured_edits)


def _discount_edit_count(edit_count: FloatArray) -> FloatArray:
    """Returns 1 + d + … + d^(edit_count − 1), for the discount d."""
    return (1 - _EDIT_DISCOUNT**edit_count) / (1 - _EDIT_DISCOUNT)


def _compute_cost_exposure(is_failed: BoolArray) -> FloatArray:
    return np.where(is_failed, 1, _SOLVED_COST_EXPOSURE)


@dataclass(frozen=True)
class _Transitions:
    """Each check of every version but the root, compared with the baseline of its parent."""

    has_record: BoolArray
    is_scout: BoolArray
    was_solved: BoolArray
    is_solved: BoolArray
    was_proved: BoolArray
    """Whether an agent of the archive or an earlier version solves the task."""
    old_cost: FloatArray
    new_cost: FloatArray
    edit_count: FloatArray
    exploring_edit_count: FloatArray

    def calibrate_solve_rates(self, prior_rates: FloatArray) -> FloatArray:
        """Returns prior_rates · (observed + 2) / (expected + 2), counting tasks' first proofs."""
        is_sample = self.has_record & ~self.was_solved & ~self.was_proved
        expected = (prior_rates * _discount_edit_count(self.exploring_edit_count))[is_sample].sum()
        observed = self.is_solved[is_sample].sum()
        return np.asarray(prior_rates * ((observed + 2) / (expected + 2)))

    def estimate_transfer_rate(self) -> float:
        """Returns the rate of solving a failed task that is proved, with a prior of 3 checks."""
        is_sample = self.has_record & ~self.is_scout & ~self.was_solved & self.was_proved
        solve_count = self.is_solved[is_sample].sum()
        return float((solve_count + 3 * _PRIOR_TRANSFER_RATE) / (is_sample.sum() + 3))

    def estimate_regression_rate(self) -> float:
        """Returns the lost solves per edit, with a prior of one loss."""
        is_sample = self.has_record & ~self.is_scout & self.was_solved
        loss_count = (~self.is_solved)[is_sample].sum()
        edit_count = self.edit_count[is_sample].sum()
        return float((loss_count + 1) / (edit_count + 1 / _PRIOR_REGRESSION_RATE))

    def estimate_cost_growth(self, task_budget: int) -> float:
        """Returns the cost that one edit adds to a failure, with a prior of 20 edits.

        Failures that had nearly exhausted `task_budget` are excluded, since they cannot grow.
        """
        stays_failed = self.has_record & ~self.is_scout & ~self.was_solved & ~self.is_solved
        is_sample = stays_failed & (self.old_cost < 0.9 * task_budget)
        added_cost = (self.new_cost - self.old_cost)[is_sample].sum()
        prior_cost = 20 * _PRIOR_COST_GROWTH * task_budget
        growth = (added_cost + prior_cost) / (self.edit_count[is_sample].sum() + 20)
        return float(max(growth, prior_cost / 100))


class OutcomeModel:
    def __init__(self, state: SearchState) -> None:
        self._task_budget = state.max_check_cost
        self._parents = [version.parent or 0 for version in state.versions]
        self._baseline = _build_baseline(state, self._parents)
        self._is_solved = self._baseline.credit > 0
        self.has_record = self._baseline.edit_count == 0
        self.is_scout = np.array([version.mode == "scout" for version in state.versions])

        archive_solves, archive_failures = np.array(
            state.archive_outcome_counts or [(0, 0)], float
        ).T
        search_solves = np.cumsum(self.has_record & self._is_solved, 0)
        self._is_proved_up_to = (archive_solves + search_solves) > 0
        """Whether an agent of the archive, the version or an earlier version solves the task."""
        self.is_proved = self._is_proved_up_to[-1]
        """For each task, whether any agent or version is known to solve it."""

        transitions = self._build_transitions(state)
        prior_rates = self._compute_prior_solve_rates(state, archive_failures)
        self._solve_rates = transitions.calibrate_solve_rates(prior_rates)
        self._transfer_rate = transitions.estimate_transfer_rate()
        self._regression_rate = transitions.estimate_regression_rate()
        self._cost_growth = transitions.estimate_cost_growth(self._task_budget)

        self._first_proof_rates = self._solve_rates.clip(0, _MAX_SOLVE_RATE) * ~self.is_proved
        self._scout_costs = estimate_scout_costs(
            self.has_record[self.is_scout], self._baseline.cost[self.is_scout]
        )
        self.version_prediction = self._predict_versions()
        """The prediction for the existing versions."""

    def _compute_prior_solve_rates(
        self, state: SearchState, archive_failures: FloatArray
    ) -> FloatArray:
        """Returns, for each task, the probability that one edit gives its first proof."""
        search_failures = (self.has_record & ~self._is_solved)[1:].sum(0)
        failure_counts = archive_failures + search_failures
        level_factors = np.array([_LEVEL_FACTORS[task.level] for task in state.tasks])
        return np.asarray(level_factors * _PRIOR_SOLVES / (_PRIOR_ATTEMPTS + failure_counts))

    def _build_transitions(self, state: SearchState) -> _Transitions:
        baseline = self._baseline
        parents = self._parents[1:]
        is_scout = self.is_scout[1:, None]
        is_exploring = np.array([version.mode != "gather" for version in state.versions])[1:, None]
        exploring_edit_count = baseline.exploring_edit_count[parents] + is_exploring
        return _Transitions(
            has_record=self.has_record[1:],
            is_scout=is_scout,
            was_solved=self._is_solved[parents],
            is_solved=self._is_solved[1:],
            was_proved=self._is_proved_up_to[:-1],
            old_cost=baseline.cost[parents],
            new_cost=baseline.cost[1:],
            edit_count=baseline.edit_count[parents] + 1,
            exploring_edit_count=np.where(is_scout, 1, exploring_edit_count),
        )

    def _predict_from_ancestors(
        self,
        versions: slice | int,
        is_proved: BoolArray,
        extra_edits: int = 0,
        is_exploring: bool = True,
    ) -> Prediction:
        """Predicts `versions` after `extra_edits` more edits, from their baseline alone.

        With u the fraction of the task's budget that the baseline used, an outcome flips with:

        - failed, and `is_proved`: the transfer rate;
        - failed otherwise: 1 − (1 − solve rate·(1 − u/2)) ^ discounted exploring edits;
        - solved: 1 − (1 − regression rate·(1 + 4u)) ^ edits, in which a merge counts less.
        """
        baseline = self._baseline
        credit = baseline.credit[versions]
        is_failed = credit == 0
        used_fraction = baseline.cost[versions] / self._task_budget
        edits = baseline.edit_count[versions] + extra_edits
        exploring_edits = baseline.exploring_edit_count[versions]
        if is_exploring:
            exploring_edits = exploring_edits + extra_edits

        solve_rate = (self._solve_rates * (1 - used_fraction / 2)).clip(0, _MAX_SOLVE_RATE)
        first_proof_probability = 1 - (1 - solve_rate) ** _discount_edit_count(exploring_edits)
        transfer_probability = np.where(edits > 0, self._transfer_rate, 0)
        gain_probability = np.where(is_proved, transfer_probability, first_proof_probability)

        risky_edits = exploring_edits + _MERGE_RISK_FACTOR * (edits - exploring_edits)
        retention_rate = (1 - self._regression_rate * (1 + 4 * used_fraction)).clip(0.01)
        loss_probability = 1 - retention_rate**risky_edits

        measured_cost = _ADDED_COST_FACTOR * baseline.measured_added_cost[versions]
        unmeasured_edits = baseline.unmeasured_edit_count[versions] + extra_edits
        added_cost = measured_cost + unmeasured_edits * self._cost_growth
        added_cost = np.minimum(added_cost, self._compute_max_growth(versions))
        return Prediction(
            credit=np.where(is_failed, gain_probability, credit * (1 - loss_probability)),
            flip_probability=np.where(is_failed, gain_probability, loss_probability),
            cost=baseline.cost[versions] + added_cost * _compute_cost_exposure(is_failed),
        )

    def _find_descendant_records(self) -> tuple[FloatArray, BoolArray]:
        """Returns each check's distance to the nearest record at or below it, and its outcome.

        The distance is infinite if there is none. Scouts' records are ignored.
        """
        distance = np.where(self.has_record & ~self.is_scout[:, None], 0, np.inf)
        is_solved = self._is_solved.copy()
        for child in reversed(range(1, len(self._parents))):
            parent = self._parents[child]
            is_nearer = distance[child] + 1 < distance[parent]
            distance[parent, is_nearer] = distance[child, is_nearer] + 1
            is_solved[parent, is_nearer] = is_solved[child, is_nearer]
        return distance, is_solved

    def _predict_versions(self) -> Prediction:
        """Predicts the existing versions from their ancestors' and descendants' records.

        If a descendant has the ancestor's outcome, a flip between them is a tenth as likely. If it
        has the other outcome, each edit between them is equally likely to have flipped it.
        """
        was_proved = np.vstack([self._is_proved_up_to[:1], self._is_proved_up_to[:-1]])
        prior = self._predict_from_ancestors(slice(None), was_proved)
        ancestor_distance = self._baseline.edit_count
        descendant_distance, descendant_is_solved = self._find_descendant_records()
        path_fraction = ancestor_distance / np.maximum(ancestor_distance + descendant_distance, 1)
        flip_probability = np.select(
            [np.isinf(descendant_distance), descendant_is_solved == self._is_solved],
            [prior.flip_probability, prior.flip_probability / 10],
            default=path_fraction,
        )
        retained_credit = self._baseline.credit * (1 - flip_probability)
        credit = np.where(self._is_solved, retained_credit, flip_probability)
        cost = prior.cost

        # A scout repeats none of its parent's work, so only a task's first proof counts for it.
        scouts = self.is_scout
        unchecked_rates = self._first_proof_rates * ~self.has_record[scouts]
        credit[scouts] = unchecked_rates * self._scout_costs.applicability
        flip_probability[scouts] = credit[scouts]
        cost[scouts] = self._scout_costs.check_costs.clip(1, self._task_budget)
        return Prediction(credit, flip_probability, cost)

    def predict_child(self, parent: int, depth: int, mode: DraftMode = "improve") -> Prediction:
        """Predicts the version that `depth` drafts of `mode` would make from `parent`."""
        if mode == "scout":
            cost = self._scout_costs.new_scout_costs.clip(1, self._task_budget)
            return Prediction(self._first_proof_rates, self._first_proof_rates, cost)
        child = self._predict_from_ancestors(
            parent, self.is_proved, extra_edits=depth, is_exploring=mode == "improve"
        )
        was_proved = self._is_proved_up_to[max(0, parent - 1)]
        parent_prior = self._predict_from_ancestors(parent, was_proved)
        descendant_correction = self.version_prediction.credit[parent] - parent_prior.credit
        credit = (child.credit + descendant_correction).clip(0)
        return Prediction(credit, child.flip_probability, child.cost)

    def _compute_max_growth(self, versions: slice | int) -> FloatArray:
        """Returns the most that any number of edits adds to the cost of each failure."""
        unspent_budget = (self._task_budget - self._baseline.cost[versions]).clip(0)
        return np.asarray(_MAX_GROWTH_FRACTION * unspent_budget)

    def compute_max_added_cost(self, version: int, spare_budget: float) -> float:
        """Returns the limit on the measured cost of the tools that a child of `version` merges.

        At that limit, the child's full evaluation costs `spare_budget` more than that of `version`.
        It is infinite if no tools could add as much.
        """
        exposure = self.get_cost_exposure(version)
        predicted_growth = (
            self.version_prediction.cost[version] - self._baseline.cost[version]
        ).sum()
        max_further_growth = self._compute_max_growth(version) @ exposure - predicted_growth
        if max_further_growth <= spare_budget:
            return math.inf
        return float(max(0, spare_budget) / exposure.sum() / _ADDED_COST_FACTOR)

    def get_cost_exposure(self, version: int) -> FloatArray:
        """Returns the fraction of a new tool's cost that a child of `version` pays on each task."""
        return _compute_cost_exposure(self.version_prediction.credit[version] < 0.5)

    def estimate_completion_costs(self) -> FloatArray:
        """Returns the expected total cost of each version's missing checks."""
        return np.asarray((self.version_prediction.cost * ~self.has_record).sum(1))
