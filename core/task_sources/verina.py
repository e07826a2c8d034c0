"""The task source for Verina: the theorem that the code of each `task.lean` is correct."""

import re
from pathlib import Path

from ..tasks.entries import Entry
from .lean_files import read_source_text
from .row_text import RowText, build_row_problems
from .source import Location, ReadContext

_FILE_NAME = "task.lean"
_MARKER = r"^[ \t]*-- !benchmark @{} {}[ \t]*\r?$"
_PROOF_START = re.compile(_MARKER.format("start", "proof"), re.MULTILINE)
_LEMMAS_START = re.compile(_MARKER.format("start", "proof_aux"), re.MULTILINE)
_LEMMAS_END = re.compile(_MARKER.format("end", "proof_aux"), re.MULTILINE)


def has_markers(text: str) -> bool:
    return _PROOF_START.search(text) is not None


def split_task_file(text: str) -> RowText:
    """Remove the reference proof, and the `proof_aux` section, which holds that proof's lemmas."""
    text = _PROOF_START.split(text, maxsplit=1)[0]
    header, *remainder = _LEMMAS_START.split(text, maxsplit=1)
    if not remainder:
        return RowText("", text)
    return RowText(header, _LEMMAS_END.split(remainder[0])[-1])


def _get_task_file(location: Location) -> Path:
    return location.path if location.path.name == _FILE_NAME else location.path / _FILE_NAME


def can_read(location: Location, context: ReadContext) -> bool:
    """It reads a task's whole directory, since the JSON files there are not datasets."""
    path = _get_task_file(location)
    return path.is_file() and has_markers(read_source_text(path))


def read_entries(location: Location, context: ReadContext) -> list[Entry]:
    path = _get_task_file(location)
    (problem,) = build_row_problems([split_task_file(read_source_text(path))], context.reader)
    return [Entry(problem, location.origin, name=path.parent.name, label=location.label)]
