"""Estimates the costs of scouts' checks from those that a search has recorded."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_PRIOR_CHECK_COST = 600
"""The heartbeats of one check of a scout, before any is measured."""
_PRIOR_CHECKS_OVERALL = 10
_PRIOR_CHECKS_PER_SCOUT = 1 / 2
_PRIOR_CHECKS_PER_TASK = 2


@dataclass(frozen=True)
class ScoutCosts:
    check_costs: NDArray[np.float64]
    """The recorded or estimated cost, by scout and task."""
    new_scout_costs: NDArray[np.float64]
    """The estimated cost of a scout that is not yet drafted, by task."""
    applicability: NDArray[np.float64]
    """A column with the factor on each scout's solve rate. Tools that fail at almost no cost do not
    apply to the goals, so it is the scout's cost relative to the prior, between 0.01 and 1."""


def estimate_scout_costs(has_record: NDArray[np.bool_], costs: NDArray[np.float64]) -> ScoutCosts:
    """Fits cost ≈ scout's mean · task's factor by alternating means, each shrunk to a prior.

    The arguments have a row for each scout and a column for each task.
    """
    recorded_costs = costs * has_record
    prior_total = _PRIOR_CHECKS_OVERALL * _PRIOR_CHECK_COST
    mean_cost = (recorded_costs.sum() + prior_total) / (has_record.sum() + _PRIOR_CHECKS_OVERALL)

    scout_totals = recorded_costs.sum(1) + _PRIOR_CHECKS_PER_SCOUT * mean_cost
    scout_means = scout_totals / (has_record.sum(1) + _PRIOR_CHECKS_PER_SCOUT)
    task_prior = _PRIOR_CHECKS_PER_TASK * mean_cost
    task_factors = (recorded_costs.sum(0) + task_prior) / (scout_means @ has_record + task_prior)
    scout_means = scout_totals / (has_record @ task_factors + _PRIOR_CHECKS_PER_SCOUT)
    return ScoutCosts(
        check_costs=np.where(has_record, costs, np.outer(scout_means, task_factors)),
        new_scout_costs=mean_cost * task_factors,
        applicability=(scout_means / _PRIOR_CHECK_COST).clip(0.01, 1)[:, None],
    )
