"""Parent selection: agents are sampled by score, discounted by their number of children."""

from collections.abc import Mapping
from random import Random


def compute_parent_weight(q: float, child_count: int) -> float:
    """`child_count` includes children that are still being evaluated."""
    return max(q, 0) / (1 + child_count)


def select_parent[Key](weights: Mapping[Key, float], random: Random) -> Key:
    """Sample a key in proportion to its weight, or uniformly if all weights are 0."""
    relative_weights = list(weights.values()) if any(weights.values()) else None
    return random.choices(list(weights), relative_weights)[0]
