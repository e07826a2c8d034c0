"""Samples a draft's decisions under the improver's weights, and records them for training."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from random import Random


class InapplicableEditError(Exception):
    """The edit cannot be applied to this program."""


@dataclass
class Choice:
    """A sampled decision whose options are the same in every draft, so it can be learned."""

    priors: dict[str, float]
    """The weight of each option before learning, by its improver key `decision: option`."""
    taken_key: str
    """The improver key of the sampled option."""
    tool_name: str = ""
    """The name of the tool that the decision helped to generate, if any."""


@dataclass
class Chooser:
    random: Random
    learned_logits: Mapping[str, float] = field(default_factory=dict)
    """The offset of each option's logit, by improver key."""
    recorded_choices: list[Choice] = field(default_factory=list)

    def sample_option[T](self, decision: str, weights: Mapping[T, float]) -> T:
        """Samples in proportion to `weights`, without learning or recording.

        This is for options that are specific to one parent, such as its tools.
        Raises `InapplicableEditError` if no weight is positive.
        """
        positive = {option: weight for option, weight in weights.items() if weight > 0}
        if not positive:
            raise InapplicableEditError(f"there is no {decision} to choose")
        return self.random.choices(list(positive), list(positive.values()))[0]

    def sample_learned_option[T](self, decision: str, weights: Mapping[T, float]) -> T:
        """Samples in proportion to weight · exp(learned logit), and records the choice.

        `decision` and `str(option)` form a key of `improver.json`, so neither may be reworded.
        Raises `InapplicableEditError` if no weight is positive.
        """
        keys = {option: f"{decision}: {option}" for option, weight in weights.items() if weight > 0}
        learned_weights = {
            option: weights[option] * math.exp(self.learned_logits.get(key, 0))
            for option, key in keys.items()
        }
        sampled = self.sample_option(decision, learned_weights)
        priors = {key: weights[option] for option, key in keys.items()}
        self.recorded_choices.append(Choice(priors, taken_key=keys[sampled]))
        return sampled
