"""The task source for a library of `--project`, which is mined."""

import re
from pathlib import Path

from ...trusted_lean import project
from ..tasks.entries import Entry, convert_mined_task
from .source import Location, ReadContext
lazy from ..mining.projects import mine_project_library

_MODULE_NAME = re.compile(r"[^\W\d][\w']*(?:\.[^\W\d][\w']*)*")


def is_project_library(name: str, project_directory: str | None) -> bool:
    """Whether the project has built the module `name`, or modules under it."""
    if not project_directory or not _MODULE_NAME.fullmatch(name):
        return False
    for build_directory in project.load_project(Path(project_directory)).libraries:
        path = build_directory.joinpath(*name.split("."))
        if path.is_dir() or path.with_suffix(".trace").exists():
            return True
    return False


def can_read(location: Location, context: ReadContext) -> bool:
    return is_project_library(location.name, context.settings.project)


def read_entries(location: Location, context: ReadContext) -> list[Entry]:
    tasks = mine_project_library(location.name, context.settings.verifier_options, context.notify)
    return [convert_mined_task(task) for task in tasks]
