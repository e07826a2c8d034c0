"""Loads the tasks of SPECs. A SPEC is a location, then optionally `:split` and `@level`."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ...trusted_lean.reader import LeanReader
from ...trusted_lean.toolchain import Notify
from ..config.settings import Settings
from ..errors import InputError
from ..tasks.entries import Entry, build_tasks
from ..tasks.identity import compute_identities
from ..tasks.labels import LABELS
from ..tasks.splits import SplitInput, assign_splits, get_first_split
from ..tasks.task import SPLITS, Split, Task
from . import builtin
from .project_library import is_project_library
from .registry import read_location, resolve_path
from .source import ReadContext

_MAX_LISTED_POSITIONS = 5


@dataclass(frozen=True)
class Spec:
    location: str
    label: str = ""
    level: int | None = None

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Raises `InputError` for an unknown split or level. An existing path has neither."""
        if Path(text).exists():
            return cls(text)
        if match := re.fullmatch(r"(.+)@[Ll]?(\d+)", text):
            remainder, level = match.groups()
            if level not in ("1", "2", "3"):
                raise InputError(f"There is no level {level}, in {text}. Use 1, 2 or 3.")
            return replace(cls.from_text(remainder), level=int(level))
        location, colon, label = text.rpartition(":")
        if not colon:
            return cls(text)
        label = label.lower().replace("_", "-").replace("heldout", "held-out")
        if label not in LABELS:
            known_labels = ", ".join(filter(None, LABELS))
            raise InputError(f"No split is called {label!r}, in {text}. Use {known_labels}.")
        return cls(location, label)

    def __str__(self) -> str:
        label_suffix = f":{self.label}" if self.label else ""
        level_suffix = f"@{self.level}" if self.level else ""
        return self.location + label_suffix + level_suffix


def canonicalize_spec(text: str, project_directory: str | None) -> str:
    """Return an equivalent SPEC that does not depend on the working directory."""
    spec = Spec.from_text(text)
    if spec.location == builtin.NAME or is_project_library(spec.location, project_directory):
        return str(spec)
    return str(replace(spec, location=str(resolve_path(spec.location))))


@dataclass(frozen=True)
class _Contents:
    """All entries of a SPEC's location. The lists are parallel."""

    entries: list[Entry]
    split_inputs: list[SplitInput]

    @property
    def is_mined(self) -> bool:
        return any(entry.is_mined for entry in self.entries)


@dataclass(frozen=True, eq=False)
class _SelectedRow:
    task: Task
    split_input: SplitInput


def _load_contents(name: str, context: ReadContext) -> _Contents:
    entries: list[Entry] = []
    files: list[str] = []
    for location, file_entries in read_location(name, context):
        entries += file_entries
        files += [location.origin] * len(file_entries)
    identities = compute_identities([entry.problem for entry in entries])
    root = str(resolve_path(name))
    split_inputs = []
    for entry, identity, file in zip(entries, identities, files, strict=True):
        source = name if entry.is_mined else root
        split_inputs.append(SplitInput(identity, entry.label, source, file, entry.is_mined))
    return _Contents(entries, split_inputs)


def _report_skipped(location: str, context: ReadContext) -> None:
    for reason, positions in context.skipped.items():
        listed = ", ".join(positions[:_MAX_LISTED_POSITIONS])
        if len(positions) > _MAX_LISTED_POSITIONS:
            listed += f" and {len(positions) - _MAX_LISTED_POSITIONS} more"
        context.notify(f"{location}: skipped {reason}: {listed}.")


def _require_mapped_columns(settings: Settings, seen_columns: set[str]) -> None:
    for field, column in settings.columns.items():
        if column and column not in seen_columns:
            raise InputError(
                f"In --tasks, no row has the column `{column}`. Correct --column {field}."
            )


def _select_rows(
    spec: Spec, contents: _Contents, splits: Mapping[str, Split]
) -> list[_SelectedRow]:
    """Return the rows of `contents` that match the label and level of `spec`."""
    identities = [split_input.identity for split_input in contents.split_inputs]
    tasks = build_tasks(contents.entries, identities, splits)
    label = spec.label
    if label and contents.is_mined:
        label = LABELS[label] or "validation"
    selected_rows = []
    for entry, split_input, task in zip(
        contents.entries, contents.split_inputs, tasks, strict=True
    ):
        actual_label = task.split if label in SPLITS else entry.label
        if label and label != actual_label:
            continue
        if spec.level is None:
            selected_rows.append(_SelectedRow(task, split_input))
        elif entry.level in (None, spec.level):
            selected_rows.append(_SelectedRow(replace(task, level=spec.level), split_input))
    return selected_rows


def _apply_paper_preset(spec: Spec, contents: _Contents) -> Spec:
    """Single-tactic lemmas at L1, miniF2F at L2 and PutnamBench at L3."""
    if spec.level:
        return spec
    if contents.is_mined:
        return replace(spec, label=spec.label or "train", level=1)
    if any(entry.level for entry in contents.entries):
        return spec
    if any("putnam_" in entry.problem.statement for entry in contents.entries):
        return replace(spec, level=3)
    has_labels = any(entry.label for entry in contents.entries)
    return replace(spec, level=2 if has_labels else 1)


def _drop_copies(rows: Sequence[_SelectedRow]) -> list[_SelectedRow]:
    """Keep the first row of each identity, preferring a row that is labelled with its split.

    Lean found the theorems of one library to be distinct, so none replaces another.
    """
    preferred_inputs: dict[str, SplitInput] = {}
    for row in sorted(rows, key=lambda row: LABELS[row.split_input.label] != row.task.split):
        preferred_inputs.setdefault(row.split_input.identity, row.split_input)
    kept_rows: dict[str, _SelectedRow] = {}
    for row in rows:
        preferred = preferred_inputs[row.split_input.identity]
        is_same_library = preferred.is_mined and row.split_input.source == preferred.source
        if row.split_input is preferred or is_same_library:
            kept_rows.setdefault(row.task.id, row)
    return list(kept_rows.values())


def _format_counts(spec: Spec, rows: Sequence[_SelectedRow], kept_rows: set[_SelectedRow]) -> str:
    counts = Counter(row.task.split for row in rows if row in kept_rows)
    split_counts = ", ".join(f"{counts[split]} {split}" for split in SPLITS)
    text = f"{spec}: {split_counts} tasks."
    copy_count = len(rows) - counts.total()
    return f"{text} Copies dropped: {copy_count}." if copy_count else text


def _apply_stored_splits(
    assigned_splits: Mapping[str, Split], stored_splits: Mapping[str, set[Split]], notify: Notify
) -> dict[str, Split]:
    splits = {}
    overlap_count = 0
    for identity, assigned_split in assigned_splits.items():
        splits[identity] = get_first_split(stored_splits, identity) or assigned_split
        if assigned_split == "held-out" and splits[identity] != "held-out":
            overlap_count += 1
    if overlap_count:
        notify(
            f"{overlap_count} statements that --tasks holds out are train or validation tasks of "
            "the session, and do not count as held out."
        )
    return splits


def load_tasks(
    texts: Sequence[str],
    settings: Settings,
    notify: Notify,
    stored_splits: Mapping[str, set[Split]] | None = None,
) -> list[Task]:
    """Return the tasks of the SPECs `texts`, each statement once, and report each SPEC's counts.

    `stored_splits`, from `splits.group_splits`, overrides the split of each statement that it has.
    Raises `InputError` if a SPEC is malformed or has no tasks.
    """
    specs = [Spec.from_text(text) for text in texts]
    contents = {}
    seen_columns: set[str] = set()
    with LeanReader(settings.verifier_options, notify) as reader:
        for location in dict.fromkeys(spec.location for spec in specs):
            context = ReadContext(settings, notify, reader, seen_columns=seen_columns)
            contents[location] = _load_contents(location, context)
            _report_skipped(location, context)
    # `eval` inherits the session's mapping, which need not fit its own --tasks.
    if stored_splits is None:
        _require_mapped_columns(settings, seen_columns)
    has_files = not all(content.is_mined for content in contents.values())
    if settings.preset == "paper" and has_files and len(contents) > 1:
        specs = [_apply_paper_preset(spec, contents[spec.location]) for spec in specs]

    split_inputs = [row for content in contents.values() for row in content.split_inputs]
    splits = _apply_stored_splits(assign_splits(split_inputs), stored_splits or {}, notify)
    selections = [_select_rows(spec, contents[spec.location], splits) for spec in specs]
    kept_rows = _drop_copies([row for selection in selections for row in selection])
    kept_row_set = set(kept_rows)
    for spec, selection in zip(specs, selections, strict=True):
        if not selection:
            raise InputError(
                f"{spec} holds no tasks. Name another file, directory or split. Lean files give "
                "the theorems that have a `sorry`; with --project, a library's name gives its "
                "others."
            )
        notify(_format_counts(spec, selection, kept_row_set))
    return [row.task for row in kept_rows]
