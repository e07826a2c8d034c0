"""Chooses the tasks that a session starts with."""

from collections.abc import Iterable, Sequence
from random import Random

from ..tasks.task import Task

_SMALL_POOL_SIZE = 100


def sample_pool(train_tasks: Sequence[Task], size: int | None, random: Random) -> list[Task]:
    """Return the tasks that evolution may use, in the order in which it takes them."""
    return random.sample(train_tasks, min(len(train_tasks), size or len(train_tasks)))


def is_small_pool(tasks: Iterable[Task]) -> bool:
    """Return whether there are too few train tasks to measure which tools are useful."""
    return sum(task.split == "train" for task in tasks) < _SMALL_POOL_SIZE


def select_initial_benchmark(pool: Sequence[Task], level_mix: Sequence[int]) -> list[Task]:
    """Return the first tasks of `pool` at each level, as many as `level_mix` gives for it.

    At least a third of the pool is reserved for swaps. If a level has too few tasks, tasks of other
    levels fill the benchmark.
    """
    requested_size = sum(level_mix)
    size = min(requested_size, max(1, len(pool) * 2 // 3))
    preferred_ids: set[str] = set()
    for level, requested_count in enumerate(level_mix, 1):
        level_ids = [task.id for task in pool if task.level == level]
        preferred_ids.update(level_ids[: requested_count * size // requested_size])
    preferred_first = sorted(pool, key=lambda task: task.id not in preferred_ids)
    return sorted(preferred_first[:size], key=lambda task: task.level)
