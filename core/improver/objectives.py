"""The formulas of GVO, as pure functions. Every model here is linear in its weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
Objective = Callable[[FloatArray], tuple[float, FloatArray]]
"""Returns its value and its gradient at the given weights."""

EXPLORATION = 0.1
_CLIP_RANGE = 0.2
_KL_WEIGHT = 0.02
_MIN_PROBABILITY = 1e-300
"""Added to probabilities to keep their logarithms and ratios finite."""


def compute_probabilities(logits: FloatArray, exploration: float = 0) -> FloatArray:
    """Returns (1 − exploration)·softmax(logits) + exploration / len(logits)."""
    exponentials = np.exp(logits - logits.max())
    uniform_probability = exploration / len(logits)
    return np.asarray((1 - exploration) * exponentials / exponentials.sum() + uniform_probability)


def compute_net_return(
    gain: float, cost: float, elapsed: float, prices: tuple[float, float]
) -> float:
    """Returns F − λ·C − μ·L, where `prices` is (λ, μ)."""
    cost_weight, time_weight = prices
    return gain - cost_weight * cost - time_weight * elapsed


def compute_advantages(returns: Sequence[float]) -> list[float]:
    """Returns each of `returns` minus the mean of the others."""
    total = sum(returns)
    return [value - (total - value) / (len(returns) - 1) for value in returns]


@dataclass(frozen=True)
class Decision:
    """A sampled choice, whose options have the logits `base + features @ weights`."""

    base_logits: FloatArray
    features: FloatArray
    """One row for each option."""
    taken_index: int
    """The index of the sampled option."""
    credit: float
    """The decision's coefficient in an objective: its search's advantage, or a sample weight."""
    exploration: float = 0.0
    """The probability with which the option was sampled uniformly instead."""

    def _compute_softmax(self, weights: FloatArray) -> FloatArray:
        return compute_probabilities(self.base_logits + self.features @ weights)

    def compute_probability(self, weights: FloatArray) -> tuple[float, FloatArray]:
        """Returns the probability π of the sampled option, and its gradient.

        With the softmax p and the exploration e: π = (1 − e)·p[taken] + e / n, and
        ∇π = (1 − e)·p[taken]·(features[taken] − E_p[features]).
        """
        softmax = self._compute_softmax(weights)
        softmax_term = (1 - self.exploration) * softmax[self.taken_index]
        uniform_term = self.exploration / len(softmax)
        mean_features = softmax @ self.features
        gradient = softmax_term * (self.features[self.taken_index] - mean_features)
        return float(softmax_term + uniform_term), gradient

    def compute_kl_divergence(
        self, weights: FloatArray, reference: FloatArray
    ) -> tuple[float, FloatArray]:
        """Returns KL(p ‖ q) of the softmaxes p of `weights` and q of `reference`, and its gradient.

        KL = Σ p·log(p/q), and ∇KL = Σ p·(log(p/q) − KL)·features.
        """
        probabilities = self._compute_softmax(weights) + _MIN_PROBABILITY
        reference_probabilities = self._compute_softmax(reference) + _MIN_PROBABILITY
        log_ratios = np.log(probabilities / reference_probabilities)
        divergence = float(probabilities @ log_ratios)
        gradient = (probabilities * (log_ratios - divergence)) @ self.features
        return divergence, gradient


def build_clipped_objective(
    decisions: Sequence[Decision], old: FloatArray, reference: FloatArray, group: int
) -> Objective:
    """Returns the objective Σ [min(ρ·A, clip(ρ)·A) − β·KL] / G.

    ρ is a decision's probability relative to that under the `old` weights, and A is its credit.
    KL is the divergence from the `reference` weights, and G is `group`, the number of searches.
    """
    old_probabilities = [decision.compute_probability(old)[0] for decision in decisions]

    def evaluate_objective(weights: FloatArray) -> tuple[float, FloatArray]:
        total = 0.0
        gradient = np.zeros(len(weights))
        for decision, old_probability in zip(decisions, old_probabilities, strict=True):
            advantage = decision.credit
            probability, probability_gradient = decision.compute_probability(weights)
            ratio = probability / old_probability
            clipped_ratio = min(max(ratio, 1 - _CLIP_RANGE), 1 + _CLIP_RANGE)
            if ratio * advantage <= clipped_ratio * advantage:
                surrogate = ratio * advantage
                surrogate_gradient = advantage * probability_gradient / old_probability
            else:
                surrogate = clipped_ratio * advantage
                surrogate_gradient = np.zeros(len(weights))
            divergence, divergence_gradient = decision.compute_kl_divergence(weights, reference)
            total += surrogate - _KL_WEIGHT * divergence
            gradient += surrogate_gradient - _KL_WEIGHT * divergence_gradient
        return total / group, gradient / group

    return evaluate_objective


def build_likelihood_objective(decisions: Sequence[Decision], l2_penalty: float) -> Objective:
    """Returns the warm-up's objective, Σ credit·log π(taken) − l2_penalty·|weights|² / 2."""

    def evaluate_objective(weights: FloatArray) -> tuple[float, FloatArray]:
        total = -l2_penalty * float(weights @ weights) / 2
        gradient = -l2_penalty * weights
        for decision in decisions:
            probability, probability_gradient = decision.compute_probability(weights)
            probability += _MIN_PROBABILITY
            total += decision.credit * float(np.log(probability))
            gradient = gradient + decision.credit * probability_gradient / probability
        return total, gradient

    return evaluate_objective


def ascend_gradient(
    objective: Objective, weights: FloatArray, steps: int, rate: float
) -> FloatArray:
    """Returns `weights` after `steps` steps of gradient ascent.

    A step that does not increase `objective` is rejected, and halves the learning `rate`.
    """
    value, gradient = objective(weights)
    for _ in range(steps):
        trial_weights = weights + rate * gradient
        trial_value, trial_gradient = objective(trial_weights)
        if trial_value > value:
            weights, value, gradient = trial_weights, trial_value, trial_gradient
        else:
            rate /= 2
    return weights


def fit_scorer(
    suffixes: Sequence[tuple[FloatArray, float]],
    pairs: Sequence[tuple[FloatArray, float]],
    old: FloatArray,
    penalty_matrix: FloatArray,
) -> FloatArray:
    """Returns the weights w that minimise, for Q = features @ w:

        Σ (Q − G)² + Σ (Q_a − Q_b − (Ḡ_a − Ḡ_b))² + (w − old)ᵀ·penalty_matrix·(w − old)

    Each of `suffixes` is a plan's features and its return G. Each of `pairs` is the difference of
    two plans' features, and that of their returns.
    """
    samples = [*suffixes, *pairs]
    design_matrix = np.array([features for features, _ in samples]).reshape(-1, len(old))
    targets = np.array([target for _, target in samples])
    residuals = targets - design_matrix @ old
    normal_matrix = design_matrix.T @ design_matrix + penalty_matrix
    return np.asarray(old + np.linalg.solve(normal_matrix, design_matrix.T @ residuals))
