"""Split assignment. It maps each statement identity to one split, so copies cannot be in two."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from .identity import compute_identities, normalize_statement
from .labels import LABELS
from .task import SPLITS, Split, Task

_BUCKETS: tuple[Split, ...] = ("train", "train", "train", "validation", "held-out")


@dataclass(frozen=True)
class SplitInput:
    """One row of a source, or one task of a mined library."""

    identity: str
    label: str = ""
    source: str = ""
    file: str = ""
    is_mined: bool = False


def _get_labelled_splits(rows: Sequence[SplitInput]) -> dict[str, Split]:
    """Between the labels of copies, held-out overrides validation, which overrides train.

    `valid` means validation if any row is labelled `train`. Otherwise, as in miniF2F, those rows
    have to supply the train split too, and count as unlabelled.
    """
    has_train_rows = any(row.label == "train" and not row.is_mined for row in rows)
    splits: dict[str, Split] = {}
    for row in rows:
        split = LABELS[row.label]
        if split is None and row.label and has_train_rows:
            split = "validation"
        if split:
            splits[row.identity] = max(split, splits.get(row.identity, split), key=SPLITS.index)
    return splits


def _find_never_held_out(rows: Sequence[SplitInput]) -> set[str]:
    """The identities that get no held-out share, so that a given test set stays as published.

    A test set is a file with `test` rows and no unlabelled row. Any `test` row suffices to keep
    `valid` rows out.
    """
    rows = [row for row in rows if not row.is_mined]
    test_files = {(row.source, row.file) for row in rows if LABELS[row.label] == "held-out"}
    unlabelled_files = {(row.source, row.file) for row in rows if not row.label}
    has_test_set = bool(test_files - unlabelled_files)
    return {row.identity for row in rows if has_test_set or (test_files and row.label)}


def _fill_empty_splits(
    splits: dict[str, Split], identities: Collection[str], movable: list[str], targets: list[Split]
) -> None:
    """Move one of `movable` into each of `targets` that the source `identities` leaves empty."""
    if len(identities) < len(SPLITS):
        splits.update(dict.fromkeys(movable, "train"))
        return
    for target in targets:
        counts = Counter(splits[identity] for identity in identities)
        if counts[target]:
            continue
        candidates = [(counts[splits[identity]], identity) for identity in movable]
        split_size, identity = max(candidates, default=(0, ""))
        if candidates and (split_size > 1 or target == "train"):
            splits[identity] = target


def assign_splits(rows: Sequence[SplitInput]) -> dict[str, Split]:
    """The split of each identity: that of its label, or else 3:1:1 by the identity alone.

    A source is adjusted only if this leaves one of its splits empty.
    """
    labelled, never_held_out = _get_labelled_splits(rows), _find_never_held_out(rows)
    splits = dict(labelled)
    sources: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        sources[row.source].add(row.identity)
        if row.identity not in splits:
            split = _BUCKETS[int(row.identity, 16) % len(_BUCKETS)]
            is_excluded = split == "held-out" and row.identity in never_held_out
            splits[row.identity] = "train" if is_excluded else split
    source_counts = Counter(identity for source in sources.values() for identity in source)
    for identities in sources.values():
        unlabelled = identities.difference(labelled)
        movable = [identity for identity in unlabelled if source_counts[identity] == 1]
        targets = list(SPLITS if never_held_out.isdisjoint(movable) else SPLITS[:2])
        _fill_empty_splits(splits, identities, movable, targets)
    return splits


def group_splits(tasks: Iterable[Task]) -> dict[str, set[Split]]:
    """The splits in which each identity occurs. Tasks outside the three splits are skipped."""
    members = [task for task in tasks if task.split in SPLITS]
    groups: dict[str, set[Split]] = defaultdict(set)
    identities = compute_identities([task.problem for task in members])
    for task, identity in zip(members, identities, strict=True):
        groups[identity].add(task.split)
    return dict(groups)


def get_first_split(groups: Mapping[str, set[Split]], identity: str) -> Split | None:
    """The split that a stored statement counts as: one that was trained on is never held out."""
    return min(groups[identity], key=SPLITS.index) if identity in groups else None


def count_overlap(tasks: Iterable[Task]) -> int:
    """The number of statements that occur in more than one split."""
    by_text: dict[str, list[Task]] = defaultdict(list)
    for task in tasks:
        _, tokens = normalize_statement(task.problem.statement)
        by_text[" ".join(tokens)].append(task)
    # Only tasks with equal text can be copies, so most contexts need not be read.
    candidates = []
    for group in by_text.values():
        if len({task.split for task in group}) > 1:
            candidates += group
    return sum(len(splits) > 1 for splits in group_splits(candidates).values())
