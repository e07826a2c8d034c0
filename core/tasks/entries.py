"""A task before split assignment, and the defaults for a missing name, level or domain."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...trusted_lean.problem import Problem
from .task import Split, Task

_THEOREM_NAME = re.compile(r"\A\s*(?:\w+\s+)?(?:theorem|lemma)\s+((?:«[^»]*»|[^\s:({\[⦃«])+)")
_NAME_SUFFIX = re.compile(r"[_.]?\d|[_.][^_.]*$")


@dataclass(frozen=True)
class Entry:
    """What a task source yields. An empty `name`, `level` or `domain` gets a default."""

    problem: Problem
    origin: str
    name: str = ""
    label: str = ""
    """A key of `labels.LABELS`."""
    level: int | None = None
    domain: str = ""
    reference: str = ""
    is_mined: bool = False
    """The miner chose its split, which `label` names."""


def convert_mined_task(task: Task) -> Entry:
    return Entry(
        problem=task.problem,
        origin=task.origin,
        name=task.name,
        label=task.split,
        level=task.level,
        domain=task.domain,
        reference=task.reference,
        is_mined=True,
    )


def _compute_default_levels(entries: Sequence[Entry], identities: Sequence[str]) -> dict[str, int]:
    """Map each identity to a level by statement length: 50% L1, 40% L2 and 10% L3."""
    lengths: dict[str, int] = {}
    for entry, identity in zip(entries, identities, strict=True):
        length = len(entry.problem.statement)
        lengths[identity] = min(length, lengths.get(identity, length))
    shortest_first = sorted(lengths, key=lambda identity: (lengths[identity], identity))
    levels = {}
    for rank, identity in enumerate(shortest_first):
        if rank < 0.5 * len(lengths):
            levels[identity] = 1
        elif rank < 0.9 * len(lengths):
            levels[identity] = 2
        else:
            levels[identity] = 3
    return levels


def get_default_name(problem: Problem) -> str:
    match = _THEOREM_NAME.match(problem.statement)
    return match[1].rstrip(".") if match else problem.id[:8]


def build_tasks(
    entries: Sequence[Entry], identities: Sequence[str], splits: Mapping[str, Split]
) -> list[Task]:
    """Return one task for each entry of a source.

    `identities` is parallel to `entries`, and `splits` maps each identity to its split.
    """
    default_levels = _compute_default_levels(entries, identities)
    tasks = []
    for entry, identity in zip(entries, identities, strict=True):
        name = entry.name or get_default_name(entry.problem)
        split = splits[identity]
        task = Task(
            name=name,
            problem=entry.problem,
            split=split,
            level=entry.level or default_levels[identity],
            domain=entry.domain or _NAME_SUFFIX.split(name)[0] or "general",
            origin=entry.origin,
            reference=entry.reference if split == "train" else "",
        )
        tasks.append(task)
    return tasks
