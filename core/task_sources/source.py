"""The interface of a task source."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from ...trusted_lean.reader import LeanReader
from ...trusted_lean.toolchain import Notify
from ..config.settings import Settings
from ..tasks.entries import Entry


@dataclass(frozen=True)
class Location:
    """What a SPEC names, or a file or directory under it."""

    name: str
    """The SPEC's text without its split and level. Empty for a path under that."""
    path: Path
    """Absolute. It need not exist, since `name` may be a library's."""
    origin: str
    """`path` relative to the SPEC's directory, or the name of the SPEC's file."""
    label: str
    """The split label that the path gives to unlabelled entries."""


@dataclass(frozen=True)
class ReadContext:
    """What all sources of one `load_tasks` call share."""

    settings: Settings
    notify: Notify
    reader: LeanReader
    skipped: dict[str, list[str]] = field(default_factory=dict)
    """The positions of the input that gave no task, by reason. `load_tasks` reports them."""
    seen_columns: set[str] = field(default_factory=set)
    """The column names of all rows that were read."""

    def record_skipped(self, position: str, reason: str) -> None:
        """`position` is a file name, optionally with a line. `reason` is a plural noun phrase."""
        self.skipped.setdefault(reason, []).append(position)


class TaskSource(Protocol):
    """A module with these two functions is a task source."""

    def can_read(self, location: Location, context: ReadContext) -> bool:
        """Whether `location` has this format. If no source reads a directory, its children are
        tried in turn."""

    def read_entries(self, location: Location, context: ReadContext) -> list[Entry]:
        """Return the entries of `location` in order. Raises `InputError` if it is malformed."""
