"""The task source for CombiBench, which has each problem with and without its answer."""

from dataclasses import replace

from ..tasks.entries import Entry
from . import lean_files
from .source import Location, ReadContext

_ANSWERED_DIRECTORY = "with_solution"


def can_read(location: Location, context: ReadContext) -> bool:
    directory = location.path
    return (directory / _ANSWERED_DIRECTORY).is_dir() and (directory / "metadata.csv").is_file()


def read_entries(location: Location, context: ReadContext) -> list[Entry]:
    """Return the versions with the answers put in. In the others an answer is a `sorry`."""
    answered_directory = location.path / _ANSWERED_DIRECTORY
    entries = []
    for path in sorted(location.path.glob("*.lean")):
        origin = path.name
        if (answered_path := answered_directory / f"{path.stem}_sol.lean").is_file():
            context.record_skipped(origin, f"files that have a version in {_ANSWERED_DIRECTORY}")
            path, origin = answered_path, f"{_ANSWERED_DIRECTORY}/{answered_path.name}"
        entries += lean_files.read_entries(replace(location, path=path, origin=origin), context)
    return entries
