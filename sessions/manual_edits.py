"""The copies of agents in `hand-edits/`. A file there is removed only if its text is known."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

RESULTS_FILE = ".results.txt"
"""The latest trial, written into the copy for an editor to show."""


def _has_text(path: Path, text: str) -> bool:
    """Apart from a byte order mark and line endings."""
    try:
        is_regular_file = path.is_file() and not path.is_symlink()
        return is_regular_file and path.read_text("utf-8-sig").splitlines() == text.splitlines()
    except OSError, UnicodeDecodeError:
        return False


def contains_files(directory: Path, files: Mapping[str, str]) -> bool:
    return all(_has_text(directory / name, text) for name, text in files.items())


def is_unmodified(directory: Path, files: Mapping[str, str]) -> bool:
    """Whether `directory` holds `files` and nothing else but the results file."""
    if directory.is_symlink() or not contains_files(directory, files):
        return False
    paths = (path for path in directory.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path.relative_to(directory).as_posix() for path in paths} <= {*files, RESULTS_FILE}


def remove_files(directory: Path, names: Iterable[str]) -> None:
    """Remove `names`, the results file, and those of their directories that become empty."""
    for name in (*names, RESULTS_FILE):
        parents = [directory / parent for parent in Path(name).parents]
        if any(parent.is_symlink() for parent in parents):
            continue
        (directory / name).unlink(missing_ok=True)
        with suppress(OSError):
            for parent in parents:
                parent.rmdir()
