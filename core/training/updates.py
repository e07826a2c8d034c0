"""Updates an improver from experience: first by a supervised warm-up, and then by GVO."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from ..drafters.chooser import Choice
from ..improver.objectives import (
    EXPLORATION,
    Decision,
    FloatArray,
    ascend_gradient,
    build_clipped_objective,
    build_likelihood_objective,
    compute_advantages,
    fit_scorer,
)
from ..improver.weights import (
    FEATURES,
    MAX_WEIGHT,
    SOLVE_RATE_FEATURES,
    Improver,
    Weights,
    build_weight_vector,
)
from .experience import Experience

_SCORER_L2_PENALTY = 2000
_SCORER_SPREAD_PENALTY = 200_000
_PAIR_WEIGHT = 4.0
"""A pair has two outcomes of its own, while all the suffixes of a search share one."""
_WARM_UP_STEPS = 60
_WARM_UP_LEARNING_RATE = 0.1
_DRAFTER_L2_PENALTY = 2.0
_POLICY_L2_PENALTY = 20.0
_GVO_STEPS = 4
_DRAFTER_LEARNING_RATE = 0.01
_POLICY_LEARNING_RATE = 0.005


def _convert_to_weights(vector: FloatArray, keys: Sequence[str]) -> Weights:
    """Returns `vector` by key, clipped and rounded as it is stored."""
    clipped = vector.clip(-MAX_WEIGHT, MAX_WEIGHT)
    return {key: round(float(weight), 4) for key, weight in zip(keys, clipped, strict=True)}


@dataclass(frozen=True)
class _TrainingSet:
    """The decisions of the Drafter or of the Policy."""

    decisions: Sequence[Decision]
    keys: Sequence[str]
    """The improver key of each column of the decisions' features."""

    def maximize_likelihood(self, l2_penalty: float) -> Weights:
        objective = build_likelihood_objective(self.decisions, l2_penalty)
        initial = np.zeros(len(self.keys))
        fitted = ascend_gradient(objective, initial, _WARM_UP_STEPS, _WARM_UP_LEARNING_RATE)
        return _convert_to_weights(fitted, self.keys)

    def apply_clipped_update(
        self, weights: Weights, reference: Weights, group_size: int, learning_rate: float
    ) -> Weights:
        """Returns `weights` after GVO's gradient steps. Those outside `keys` are unchanged."""
        old_vector = build_weight_vector(weights, self.keys)
        reference_vector = build_weight_vector(reference, self.keys)
        objective = build_clipped_objective(
            self.decisions, old_vector, reference_vector, group_size
        )
        new_vector = ascend_gradient(objective, old_vector, _GVO_STEPS, learning_rate)
        return weights | _convert_to_weights(new_vector, self.keys)


def _build_drafter_set(credited_choices: Sequence[tuple[Choice, float]]) -> _TrainingSet:
    """Gives each option a one-hot feature vector, and the logarithm of its prior as base logit."""
    keys = sorted({key for choice, _ in credited_choices for key in choice.priors})
    one_hot = dict(zip(keys, np.eye(len(keys)), strict=True))
    decisions = [
        Decision(
            base_logits=np.log(list(choice.priors.values())),
            features=np.array([one_hot[key] for key in choice.priors]),
            taken_index=list(choice.priors).index(choice.taken_key),
            credit=credit,
        )
        for choice, credit in credited_choices
    ]
    return _TrainingSet(decisions, keys)


def _build_scorer_penalty() -> FloatArray:
    """Returns the penalty matrix on a change of the Scorer's weights.

    Returns identify the common scale of `SOLVE_RATE_FEATURES` well. Their ratios, which decide
    between plans, are confounded with the state, so a change of those is penalised far more.
    """
    indicator = np.isin(FEATURES, SOLVE_RATE_FEATURES).astype(float)
    centering_matrix = np.diag(indicator) - np.outer(indicator, indicator) / indicator.sum()
    identity = np.eye(len(FEATURES))
    return np.asarray(_SCORER_L2_PENALTY * identity + _SCORER_SPREAD_PENALTY * centering_matrix)


def _fit_scorer_weights(improver: Improver, rounds: Sequence[Experience]) -> Weights:
    prices = rounds[0].prices
    untrained, _ = Improver().get_weight_vectors(*prices)
    current, _ = improver.get_weight_vectors(*prices)
    suffixes = []
    pairs = []
    for experience in rounds:
        suffixes += experience.suffixes
        for feature_difference, return_difference in experience.pairs:
            pairs.append((_PAIR_WEIGHT * feature_difference, _PAIR_WEIGHT * return_difference))
    fitted = fit_scorer(suffixes, pairs, current, _build_scorer_penalty())
    return _convert_to_weights(fitted - untrained, FEATURES)


def warm_up_improver(improver: Improver, rounds: Sequence[Experience]) -> Improver:
    """Returns `improver` after supervised training on `rounds`.

    The Drafter imitates the choices whose tools gave new proofs, the Policy imitates the plans that
    the untrained Scorer values most, and the Scorer is fitted to the returns.
    """
    untrained_scorer, untrained_policy = Improver().get_weight_vectors(*rounds[0].prices)
    episodes = [episode for experience in rounds for episode in experience.episodes]
    credited_choices = []
    plan_decisions = []
    for episode in episodes:
        credited_choices += [(choice, 1.0) for choice in episode.list_useful_choices()]
        for step in episode.steps:
            base_logits = step.features @ untrained_policy
            best_plan = int((step.features @ untrained_scorer).argmax())
            plan_decisions.append(Decision(base_logits, step.features, best_plan, credit=1.0))
    return Improver(
        warmed_up=True,
        rounds=improver.rounds,
        scorer=_fit_scorer_weights(improver, rounds),
        policy=_TrainingSet(plan_decisions, FEATURES).maximize_likelihood(_POLICY_L2_PENALTY),
        drafter=_build_drafter_set(credited_choices).maximize_likelihood(_DRAFTER_L2_PENALTY),
    )


def update_improver(improver: Improver, reference: Improver, experience: Experience) -> Improver:
    """Returns `improver` after one round of GVO, with a KL penalty towards `reference`.

    The forced continuations in `experience.pairs` train only the Scorer.
    """
    _, untrained_policy = Improver().get_weight_vectors(*experience.prices)
    advantages = compute_advantages(experience.returns)
    credited_choices = []
    plan_decisions = []
    for episode, advantage in zip(experience.episodes, advantages, strict=True):
        for _version, choices in episode.choices:
            credited_choices += [(choice, advantage) for choice in choices]
        for step in episode.steps:
            base_logits = step.features @ untrained_policy
            plan_decisions.append(
                Decision(base_logits, step.features, step.taken_index, advantage, EXPLORATION)
            )
    group_size = len(experience.episodes)
    drafter = _build_drafter_set(credited_choices).apply_clipped_update(
        improver.drafter, reference.drafter, group_size, _DRAFTER_LEARNING_RATE
    )
    policy = _TrainingSet(plan_decisions, FEATURES).apply_clipped_update(
        improver.policy, reference.policy, group_size, _POLICY_LEARNING_RATE
    )
    return msgspec.structs.replace(
        improver,
        rounds=improver.rounds + 1,
        scorer=_fit_scorer_weights(improver, [experience]),
        policy=policy,
        drafter=drafter,
    )
