"""The task source `builtin`: the embedded pool."""

from pathlib import Path

from ...trusted_lean import project, toolchain
from ..errors import InputError
from ..tasks import library
from ..tasks.entries import Entry, convert_mined_task
from .source import Location, ReadContext

NAME = "builtin"


def can_read(location: Location, context: ReadContext) -> bool:
    return location.name == NAME


def read_entries(location: Location, context: ReadContext) -> list[Entry]:
    directory = context.settings.project
    if directory and project.read_version(Path(directory)) != toolchain.PINNED_VERSION:
        raise InputError(f"`builtin` needs Lean {toolchain.PINNED_VERSION}. Name other --tasks.")
    tasks = library.load_builtin_tasks(toolchain.ensure_toolchain(context.notify))
    return [convert_mined_task(task) for task in tasks]
