"""Replaces the benchmark tasks that every agent solves, with harder ones after mastery."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from random import Random

from ...sessions.records import Swap
from ..tasks.task import Task


@dataclass(frozen=True)
class Curriculum:
    gamma: float
    """The champion's solve rate below which the benchmark does not change."""
    tau: float
    """The mastery of a level at which its tasks are replaced by harder ones."""
    kappa: int
    """The maximum number of swaps after one generation."""
    sigma: int
    """The number of levels by which a replacement is harder."""


def compute_mastery(benchmark: Iterable[Task], solved_ids: Collection[str], level: int) -> float:
    """Return the solved fraction of the benchmark's tasks at `level`."""
    outcomes = [task.id in solved_ids for task in benchmark if task.level == level]
    return sum(outcomes) / len(outcomes) if outcomes else 0.0


def select_retired_tasks(
    benchmark: Sequence[Task], solved_ids_by_agent: Sequence[Collection[str]], max_count: int
) -> list[Task]:
    """Return up to `max_count` tasks that every agent solved, lowest level first."""
    if not solved_ids_by_agent:
        return []
    solved_by_all = list(benchmark)
    for solved_ids in solved_ids_by_agent:
        solved_by_all = [task for task in solved_by_all if task.id in solved_ids]
    return sorted(solved_by_all, key=lambda task: task.level)[:max_count]


def update_benchmark(
    benchmark: Sequence[Task],
    champion_solved_ids: Collection[str],
    solved_ids_by_agent: Sequence[Collection[str]],
    unused_tasks: Sequence[Task],
    count_failures: Callable[[str], int],
    curriculum: Curriculum,
) -> tuple[list[Task], list[Swap]]:
    """Return the next benchmark's tasks, and the swaps that produce it.

    `count_failures` gives the archive's failures in a domain. A replacement comes from the domain
    with the most failures, and ties go to the first of `unused_tasks`.
    """
    tasks = list(benchmark)
    solved_ids = {task.id for task in benchmark if task.id in champion_solved_ids}
    if len(solved_ids) / len(benchmark) < curriculum.gamma:
        return tasks, []
    available_tasks = list(unused_tasks)
    swaps = []
    for retired in select_retired_tasks(benchmark, solved_ids_by_agent, curriculum.kappa):
        mastery = compute_mastery(tasks, solved_ids, retired.level)
        target_level = retired.level
        if mastery >= curriculum.tau:
            target_level += curriculum.sigma
        candidates = [task for task in available_tasks if task.level == target_level]
        if not candidates:
            candidates = [task for task in available_tasks if task.level == retired.level]
        if not candidates:
            continue
        added = max(candidates, key=lambda task: count_failures(task.domain))
        available_tasks.remove(added)
        tasks[tasks.index(retired)] = added
        reason = _format_swap_reason(retired, added, mastery, target_level, curriculum.tau)
        swaps.append(Swap(retired.id, added.id, reason))
    return tasks, swaps


def swap_at_random(
    benchmark: Sequence[Task], unused_tasks: Sequence[Task], max_count: int, random: Random
) -> tuple[list[Task], list[Swap]]:
    """The experimental control for `update_benchmark`, which ignores what was solved."""
    tasks = list(benchmark)
    shuffled_indices = random.sample(range(len(tasks)), len(tasks))
    swaps = []
    for index, added in zip(shuffled_indices, unused_tasks[:max_count], strict=False):
        swaps.append(Swap(tasks[index].id, added.id, "drawn at random"))
        tasks[index] = added
    return tasks, swaps


def _format_swap_reason(
    retired: Task, added: Task, mastery: float, target_level: int, tau: float
) -> str:
    relation = "≥" if mastery >= tau else "<"
    comparison = f"mastery of L{retired.level} is {mastery:.2f} {relation} {tau:g}"
    fallback = f", no L{target_level} task is left" if added.level != target_level else ""
    return f"all solved it; {comparison}{fallback}, so L{added.level} from {added.domain}"
