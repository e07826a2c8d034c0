"""Bootstrap intervals and a paired permutation test. Fixed seeds make them deterministic."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

_RESAMPLE_COUNT = 4000
_MIN_CLUSTER_COUNT = 5
"""With fewer files than this, tasks are resampled individually and not by file."""
_CLUSTER_SEED, _RUN_SEED, _PERMUTATION_SEED = 0, 1, 2


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    """With `high`, a 95% percentile bootstrap interval."""
    high: float


@dataclass(frozen=True)
class PairedComparison:
    difference: Estimate
    ratio: Estimate | None
    """None if the baseline's rate is 0 in any resample."""
    p: float
    """The two-sided p-value of a sign-flip permutation test on the per-task differences."""


def _convert_to_matrix(outcomes: ArrayLike) -> NDArray[np.float64]:
    return np.atleast_2d(np.asarray(outcomes, float))


@lru_cache(maxsize=64)
def _draw_bootstrap_weights(item_count: int, seed: int) -> NDArray[np.float64]:
    """Return each item's multiplicity: a row of ones, and then a row for each resample."""
    probabilities = np.full(item_count, 1 / item_count)
    weights = np.random.default_rng(seed).multinomial(item_count, probabilities, _RESAMPLE_COUNT)
    return np.vstack([np.ones(item_count), weights])


def _bootstrap_rates(outcomes: ArrayLike, files: Sequence[str]) -> NDArray[np.float64]:
    """Return the observed solve rate, followed by the rate of each resample of runs and files.

    Inputs of one shape get the same resamples, which makes a comparison paired.
    """
    solved = _convert_to_matrix(outcomes)
    run_count = len(solved)
    clusters = np.unique(files, return_inverse=True)[1]
    if clusters.max() + 1 < _MIN_CLUSTER_COUNT:
        clusters = np.arange(len(files))
    cluster_sizes = np.bincount(clusters)
    solved_by_cluster = np.array([np.bincount(clusters, run) for run in solved])
    cluster_weights = _draw_bootstrap_weights(len(cluster_sizes), _CLUSTER_SEED)
    run_weights = _draw_bootstrap_weights(run_count, _RUN_SEED)
    solved_counts = np.einsum("dr,rg,dg->d", run_weights, solved_by_cluster, cluster_weights)
    task_counts = cluster_weights @ cluster_sizes
    return np.asarray(solved_counts / task_counts / run_count)


def _compute_permutation_p_value(outcomes: ArrayLike, baseline: ArrayLike) -> float:
    differences = _convert_to_matrix(outcomes).mean(0) - _convert_to_matrix(baseline).mean(0)
    differences = differences[differences != 0]
    generator = np.random.default_rng(_PERMUTATION_SEED)
    signs = generator.choice([-1, 1], (_RESAMPLE_COUNT, len(differences)))
    extreme_count = np.sum(abs(signs @ differences) >= abs(differences.sum()) - 1e-9)
    return float(extreme_count + 1) / (_RESAMPLE_COUNT + 1)


def summarise_resamples(draws: NDArray[np.float64]) -> Estimate:
    """`draws[0]` is the observed value, and the others are its bootstrap resamples."""
    low, high = np.percentile(draws[1:], [2.5, 97.5]).tolist()
    return Estimate(float(draws[0]), low, high)


def estimate_rate(outcomes: ArrayLike, files: Sequence[str]) -> Estimate:
    """`outcomes` has a column for each task and a row for each run, or is a single row.

    `files` names each task's file. Tasks of one file are correlated, so are resampled together.
    """
    return summarise_resamples(_bootstrap_rates(outcomes, files))


def compare_paired(
    outcomes: ArrayLike, baseline: ArrayLike, files: Sequence[str]
) -> PairedComparison:
    """Compare solve rates on the same tasks. The arguments are shaped as for `estimate_rate`."""
    rates = _bootstrap_rates(outcomes, files)
    baseline_rates = _bootstrap_rates(baseline, files)
    return PairedComparison(
        difference=summarise_resamples(rates - baseline_rates),
        ratio=summarise_resamples(rates / baseline_rates) if baseline_rates.all() else None,
        p=_compute_permutation_p_value(outcomes, baseline),
    )
