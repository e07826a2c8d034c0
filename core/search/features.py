"""Computes each plan's features, which the Scorer and the Policy weigh.

`FEATURES` describes them. The first four are in points of solve rate, so that their sum is a first
estimate of Q. Inside this module, values are in tasks and costs in heartbeats.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..drafters.drafter import DraftMode
from ..improver.objectives import FloatArray
from ..improver.weights import FEATURES
from .ledger import SETUP_CHARGE
from .outcome_model import OutcomeModel, Prediction
from .plans import Draft, Plan, Verify
from .state import Check, SearchState

RESERVE_MARGIN = 1.15
"""The safety factor on the cost of the full evaluation that is kept in reserve."""
MAX_UNCHECKED_VERSIONS = 3
"""At this many leaf versions without a record, the `draft` feature is 0. Above it the Solver offers
no draft, since cheap drafts would otherwise defer every check until the drafts run out."""
_TYPICAL_DEPTH = 3
"""The number of edits of the child from which the solve rate per heartbeat is estimated."""
_REALISED_FRACTION = 0.7
"""The fraction of that child's solves per heartbeat that the remaining budget should achieve."""
_DEFERRAL_RISK = 0.15
"""The probability of losing an unverified gain, so that large gains are verified early."""
_TRAILING_CHILD_WEIGHT = 0.1
"""The weight of a child's deficit against the leader: low, as it need not be checked."""
_PROVED_TASK_NOVELTY = 0.1
"""The weight of solving a task that some agent has proved, since a merge would copy that tool."""
_RELEVANCE_SCALE = 0.5
"""A version that is this many tasks behind the leader has the relevance 1/e."""
_LOGISTIC_SCALE = 1.7
"""A standard deviation divided by this is the scale of a logistic that approximates the normal."""
_ZERO_COST = 1e-6
"""The tolerance within which a remaining cost counts as zero."""


class _ValueTerms(NamedTuple):
    """The two terms of each version's value."""

    completion: FloatArray
    """The expected gain from completing the version."""
    leftover: FloatArray
    """The expected solves from the budget that its descendant's full evaluation leaves."""


def _compute_expected_improvement(prediction: Prediction, best_credit: float) -> FloatArray:
    """Returns E[max(0, total credit − best_credit)] = s·softplus(lead / s).

    The total is taken as logistic, with a scale s from the variance of the independent checks.
    """
    lead = prediction.credit.sum(-1) - best_credit
    variance = (prediction.flip_probability * (1 - prediction.flip_probability)).sum(-1)
    scale = np.sqrt(variance) / _LOGISTIC_SCALE + 1e-9
    return np.asarray(scale * np.logaddexp(0, lead / scale))


def _compute_fit_probability(cost: FloatArray | float, budget: float) -> FloatArray:
    """Returns the probability that work with the estimated `cost` fits in `budget`."""
    uncertainty = 0.12 * cost + 1
    return np.asarray((1 + np.tanh((budget - cost) / uncertainty)) / 2)


def _split_checks(checks: tuple[Check, ...]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Returns the version indices and the task indices of `checks`."""
    versions, tasks = np.array(checks, np.intp).reshape(-1, 2).T
    return versions, tasks


def _count_unchecked_leaves(state: SearchState) -> int:
    """Counts the versions of the mode `improve` that have neither a record nor a child."""
    parents = {version.parent for version in state.versions}
    return sum(
        version.mode == "improve" and not version.records and index not in parents
        for index, version in enumerate(state.versions)
    )


class PlanFeatures:
    """The estimates for one search state, from which the features of any plan are computed.

    A version's value is the expected gain from completing it, plus the expected solves from the
    budget that then remains. An expensive version leaves less, since its last descendant must be
    evaluated in full. Arrays are indexed by version, and then by task.
    """

    def __init__(self, state: SearchState) -> None:
        self.state = state
        self.outcome_model = OutcomeModel(state)
        prediction = self.outcome_model.version_prediction
        is_scout = self.outcome_model.is_scout
        self._best_credit = state.get_credit(state.best_version)
        self._points_per_task = 100 / len(state.tasks)
        self._source_ids = [task.problem.source.id for task in state.tasks]
        self.unchecked_count = _count_unchecked_leaves(state)

        self.available_budget = state.ledger.remaining - state.max_check_cost - state.reserve
        self.completion_costs = self.outcome_model.estimate_completion_costs()
        is_missing = ~self.outcome_model.has_record
        could_flip = prediction.flip_probability > 0
        self.useful_checks = np.where(is_scout[:, None], could_flip, is_missing)
        """The missing checks; of a scout, only those that could give a task's first proof."""
        self.has_useful_checks = np.asarray(self.useful_checks.any(1))

        # A scout is never the result, so it gets the lowest lead and the highest cost.
        lead = prediction.credit.sum(1) - self._best_credit
        self.expected_lead = np.where(is_scout, -len(state.tasks), lead)
        self.full_costs = np.where(is_scout, state.ledger.cap, prediction.cost.sum(1))
        self._expected_gains = self._estimate_gains()
        self._solves_per_heartbeat = self._estimate_solves_per_heartbeat()
        terms = self._compute_value_terms(
            self._expected_gains, self.completion_costs, self.full_costs, plan_cost=0
        )
        self.version_values = terms.completion + terms.leftover

        deficits = self.version_values - self.version_values.max()
        self._relevance = np.where(is_scout, 1, np.exp(deficits / _RELEVANCE_SCALE))
        """The probability that a version's checks affect the result. A scout's always do."""
        self._merge_reserve = self._estimate_merge_reserve()
        relevant_flips = prediction.flip_probability * self._relevance[:, None]
        self.check_values = relevant_flips / prediction.cost.clip(1)
        """The expected relevant flips per heartbeat of each check."""
        is_mergeable = self.outcome_model.is_proved & state.uses_scouts
        self._novelty = np.where(is_mergeable, _PROVED_TASK_NOVELTY, 1)
        self.check_surpluses = self._relevance * self._compute_check_surplus(prediction)

    def _estimate_gains(self) -> FloatArray:
        """Returns each version's expected improvement on the best, less any expected deficit."""
        improvement = _compute_expected_improvement(
            self.outcome_model.version_prediction, self._best_credit
        )
        can_improve = self.has_useful_checks & ~self.outcome_model.is_scout
        return np.asarray(improvement * can_improve + np.minimum(self.expected_lead, 0))

    def _estimate_solves_per_heartbeat(self) -> float:
        """Returns the opportunity cost of a heartbeat: its expected new solves in later drafts."""
        if not self.state.can_draft:
            return 0.0
        mode: DraftMode = "scout" if self.state.uses_scouts else "improve"
        leader = int(self.expected_lead.argmax())
        child = self.outcome_model.predict_child(leader, _TYPICAL_DEPTH, mode)
        check_cost = max(1, child.cost[child.flip_probability > 0].sum())
        return float(_REALISED_FRACTION * child.flip_probability.sum() / check_cost)

    def _estimate_merge_reserve(self) -> float:
        """Returns the cost of evaluating the leader in full after merging one scouted tool."""
        leader = int(self.version_values.argmax())
        scout_costs = self.outcome_model.predict_child(leader, 1, "scout").cost
        tool_cost = scout_costs @ self.outcome_model.get_cost_exposure(leader) / 2  # A scout has 2.
        merged_cost = float(self.full_costs[leader] + tool_cost)
        return RESERVE_MARGIN * max(merged_cost, self.state.best_agent_cost)

    def _compute_value_terms(
        self,
        gains: FloatArray,
        completion_costs: FloatArray,
        full_costs: FloatArray,
        plan_cost: float,
    ) -> _ValueTerms:
        """Returns the terms of the versions' values once `plan_cost` is paid.

        completion = gain · P(the completion fits) · (1 − deferral risk), or the gain if it is ≤ 0
        leftover = solves per heartbeat · max(0, budget − plan cost − margin · full cost)
        """
        required_budget = RESERVE_MARGIN * completion_costs + plan_cost
        fit_probability = _compute_fit_probability(required_budget, self.available_budget)
        deferral_risk = np.where(completion_costs > _ZERO_COST, _DEFERRAL_RISK, 0)
        realised_fraction = np.where(gains > 0, fit_probability * (1 - deferral_risk), 1)
        leftover_budget = self.available_budget - plan_cost - RESERVE_MARGIN * full_costs
        return _ValueTerms(
            completion=gains * realised_fraction,
            leftover=self._solves_per_heartbeat * leftover_budget.clip(0),
        )

    def _compute_check_surplus(self, prediction: Prediction) -> FloatArray:
        """Returns Σ over tasks of max(0, expected new solve − the check's opportunity cost)."""
        new_solves = np.minimum(prediction.credit, prediction.flip_probability) * self._novelty
        opportunity_costs = self._solves_per_heartbeat * prediction.cost
        return np.asarray((new_solves - opportunity_costs).clip(0).sum(-1))

    def compute_max_added_cost(self, version: int) -> float:
        """Returns what a child of `version` may add to each failure and still be completed."""
        spare_budget = self.available_budget / RESERVE_MARGIN - self.full_costs[version]
        return self.outcome_model.compute_max_added_cost(version, spare_budget)

    @property
    def can_scout(self) -> bool:
        """Whether some task is unproved, and a scout's tool could still be merged and verified."""
        can_merge = self.available_budget > self._merge_reserve and self.state.drafts_left > 1
        return can_merge and not self.outcome_model.is_proved.all()

    def estimate_cost(self, checks: tuple[Check, ...]) -> float:
        """Returns the predicted cost of `checks`, including the set-up of each new Lean context."""
        new_contexts = {
            self._source_ids[check.task] for check in checks
        } - self.state.charged_contexts
        check_costs = self.outcome_model.version_prediction.cost[_split_checks(checks)]
        return float(check_costs.sum()) + SETUP_CHARGE * len(new_contexts)

    def compute_features(self, plan: Plan) -> FloatArray:
        """Returns the vector in the order of `FEATURES`. That of `Accept` is zero, as is its Q."""
        if isinstance(plan, Draft):
            features = self._compute_draft_features(plan)
        elif isinstance(plan, Verify):
            features = self._compute_verify_features(plan)
        else:
            return np.zeros(len(FEATURES))
        features["going on"] = 1
        features["budget left"] = self.available_budget / self.state.ledger.cap
        return np.array([features.get(name, 0.0) for name in FEATURES], float)

    def _compute_shared_features(
        self, terms: _ValueTerms, cost: float, elapsed: float
    ) -> dict[str, float]:
        """Returns the plan's cost features, and the terms of the most valuable version after it."""
        leader = (terms.completion + terms.leftover).argmax()
        return {
            "prospect": self._points_per_task * terms.completion[leader],
            "slack": self._points_per_task * terms.leftover[leader],
            "cost": cost / self.state.evaluation_cost,
            "time": elapsed / self.state.evaluation_cost,
        }

    def _estimate_draft_cost(self, plan: Draft) -> float:
        """Extrapolates from the mean cost of the drafts so far."""
        costs = self.state.ledger.costs
        spent = costs.get("draft", 0) + costs.get("smoke", 0)
        mean_cost = spent / max(1, len(self.state.draft_parents))
        return mean_cost * plan.depth * len(plan.parents)

    def _compute_child_terms(self, children: list[Prediction], plan_cost: float) -> _ValueTerms:
        gains = []
        for child in children:
            deficit = min(0, child.credit.sum() - self._best_credit)
            gains.append(_compute_expected_improvement(child, self._best_credit) + deficit)
        full_costs = np.array([child.cost.sum() for child in children])
        return self._compute_value_terms(np.array(gains), full_costs, full_costs, plan_cost)

    def _compute_added_surplus(self, child_surplus: float) -> float:
        """Returns `child_surplus` minus the highest surplus of an existing version, in points."""
        return self._points_per_task * (child_surplus - float(self.check_surpluses.max()))

    def _compute_draft_features(self, plan: Draft) -> dict[str, float]:
        cost = self._estimate_draft_cost(plan)
        children = [
            self.outcome_model.predict_child(parent, plan.depth, plan.mode)
            for parent in plan.parents
        ]
        child_surplus = max(float(self._compute_check_surplus(child)) for child in children)
        existing_terms = self._compute_value_terms(
            self._expected_gains, self.completion_costs, self.full_costs, cost
        )
        existing = self._compute_shared_features(existing_terms, cost, elapsed=cost)
        if plan.mode == "scout":
            merge_cost = self._merge_reserve + cost
            merge_probability = float(_compute_fit_probability(merge_cost, self.available_budget))
            added_surplus = self._compute_added_surplus(child_surplus * merge_probability)
            return existing | {"opened": added_surplus}

        child_terms = self._compute_child_terms(children, cost)
        features = self._compute_shared_features(child_terms, cost, elapsed=cost)
        if features["prospect"] + features["slack"] < existing["prospect"] + existing["slack"]:
            for name, value in existing.items():
                features[name] = value + _TRAILING_CHILD_WEIGHT * (features[name] - value)
        parent = plan.parents[0]
        parent_deficit = float(self.version_values.max() - self.version_values[parent])
        parent_uncertainty = float(
            self.outcome_model.version_prediction.flip_probability[parent].mean()
        )
        return features | {
            "opened": self._compute_added_surplus(child_surplus * float(self._relevance[parent])),
            "draft": 1 - self.unchecked_count / MAX_UNCHECKED_VERSIONS,
            "edits": plan.depth * len(plan.parents) / 2,
            "parent behind": self._points_per_task * parent_deficit / 4,
            "parent unchecked": parent_uncertainty * 10,
        }

    def _estimate_revealed_flips(
        self, plan: Verify, cost: float, remaining_costs: FloatArray
    ) -> float:
        """Returns the expected number of tasks on which `plan` finds a flip that can be used.

        A flip can be used if its version is relevant and can then be completed, or for a scout
        merged. Related versions flip together, so each task counts only its highest probability.
        """
        versions, tasks = _split_checks(plan.checks)
        follow_up_costs = np.where(
            self.outcome_model.is_scout, self._merge_reserve, remaining_costs
        )
        fit_probability = _compute_fit_probability(follow_up_costs + cost, self.available_budget)
        use_probability = self._relevance * fit_probability
        novel_flips = self.outcome_model.version_prediction.flip_probability * self._novelty
        flips_by_task = np.zeros(len(self.state.tasks))
        np.maximum.at(
            flips_by_task, tasks, novel_flips[versions, tasks] * use_probability[versions]
        )
        return float(flips_by_task.sum())

    def _compute_verify_features(self, plan: Verify) -> dict[str, float]:
        versions, tasks = _split_checks(plan.checks)
        cost = self.estimate_cost(plan.checks)
        check_costs = self.outcome_model.version_prediction.cost[versions, tasks]
        elapsed = max(cost / self.state.ledger.lane_count, check_costs.max(initial=0))
        costs_by_version = np.bincount(versions, check_costs, minlength=len(self.state.versions))
        remaining_costs = (self.completion_costs - costs_by_version).clip(0)
        is_completed = self.has_useful_checks & (remaining_costs < _ZERO_COST)

        leader_value = self.version_values.max()
        values = np.where(self.outcome_model.is_scout, leader_value, self.version_values)
        deficit = float(leader_value - values[versions].max(initial=0))
        revealed_flips = self._estimate_revealed_flips(plan, cost, remaining_costs)
        terms = self._compute_value_terms(
            self._expected_gains, remaining_costs, self.full_costs, cost
        )
        return self._compute_shared_features(terms, cost, elapsed) | {
            "revealed": self._points_per_task * revealed_flips,
            "completes": float(is_completed.sum()),
            "version behind": self._points_per_task * deficit / 4,
        }
