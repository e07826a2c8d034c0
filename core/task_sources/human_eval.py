"""The task source for human-eval-lean: each theorem of a problem file, whether proved or not."""

import re

from ..tasks.entries import Entry, get_default_name
from .file_theorems import build_problems, list_theorems
from .lean_files import apply_lakefile_options, read_source_text
from .source import Location, ReadContext

_FILE_NAME = re.compile(r"HumanEval\d+\.lean")


def can_read(location: Location, context: ReadContext) -> bool:
    path = location.path
    is_problem_file = path.parent.name == "HumanEvalLean" and _FILE_NAME.fullmatch(path.name)
    return bool(is_problem_file) and path.is_file()


def read_entries(location: Location, context: ReadContext) -> list[Entry]:
    """An `example` there is a unit test, and gives no task."""
    text = apply_lakefile_options(read_source_text(location.path), location.path)
    theorems = []
    if "theorem" in text:
        theorems = list_theorems(context.reader.read_file(text).segments)
        theorems = [theorem for theorem in theorems if theorem.declaration.keyword != "example"]
    if not theorems:
        context.record_skipped(location.origin, "problems that have no theorem yet")
    entries = []
    for problem in build_problems(text, theorems):
        name = f"{location.path.stem}.{get_default_name(problem)}"
        entries.append(Entry(problem, location.origin, name=name, label=location.label))
    return entries
