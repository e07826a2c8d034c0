"""The registry of task sources, and the traversal that applies them to a SPEC's location."""

from collections.abc import Iterator
from pathlib import Path

from ...trusted_lean.errors import InfrastructureError
from ...trusted_lean.process import ProcessDiedError
from ..errors import InputError
from ..tasks.entries import Entry
from ..tasks.labels import get_path_label
from . import builtin, clever, combibench, human_eval, lean_files, project_library, rows, verina
from .source import Location, ReadContext, TaskSource

TASK_SOURCES: tuple[TaskSource, ...] = (
    builtin,
    project_library,
    clever,
    combibench,
    human_eval,
    verina,
    lean_files,
    rows,
)
"""The first source that can read a location does."""


def resolve_path(text: str) -> Path:
    """Return the absolute path. A symbolic link keeps its name if that is a split label."""
    path = Path(text).expanduser()
    if path.is_symlink() and get_path_label(Path(path.name)):
        return path.parent.resolve() / path.name
    return path.resolve()


def _build_location(name: str, path: Path, root: Path) -> Location:
    origin = path.name if path == root else path.relative_to(root).as_posix()
    return Location(name, path, origin, get_path_label(path.relative_to(root.parent)))


def _read_recursively(
    location: Location, root: Path, context: ReadContext
) -> Iterator[tuple[Location, list[Entry]]]:
    for source in TASK_SOURCES:
        if source.can_read(location, context):
            try:
                entries = source.read_entries(location, context)
            except (InfrastructureError, ProcessDiedError) as error:
                raise InfrastructureError(f"Lean cannot read {location.path}: {error}") from error
            yield location, entries
            return
    if not location.path.is_dir():
        return
    try:
        children = sorted(location.path.iterdir())
    except OSError as error:
        raise InputError(
            f"Cannot read {location.path}: {error.strerror}. Check the path."
        ) from error
    for path in children:
        is_readable = path.is_file() or path.is_dir(follow_symlinks=False)
        if is_readable and not path.name.startswith("."):
            yield from _read_recursively(_build_location("", path, root), root, context)


def read_location(name: str, context: ReadContext) -> list[tuple[Location, list[Entry]]]:
    """Return the entries of each file, dataset or library that the location `name` covers.

    Raises `InputError` if `name` is neither a path nor a library.
    """
    root = resolve_path(name)
    contents = list(_read_recursively(_build_location(name, root, root), root, context))
    if not contents and not root.exists():
        raise InputError(
            f"There is no {name}. Give --tasks `builtin`, a file, a directory, or the name of a "
            "library that --project has built."
        )
    return contents
