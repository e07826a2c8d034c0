"""The task source for CLEVER: the `correctness` theorem of each problem file."""

import re
from pathlib import Path

from ..errors import InputError
from ..tasks.entries import Entry
from .lean_files import apply_lakefile_options, read_source_text
from .row_text import RowText, build_row_problems
from .source import Location, ReadContext

_SECTION = re.compile(
    r"^[ \t]*--[- ]*start_def (?P<name>\w+)[ \t]*\n(?P<body>.*?)--[- ]*end_def (?P=name)\b",
    re.MULTILINE | re.DOTALL,
)
_STATEMENT_SECTION = "correctness_definition"
_CONTEXT_SECTIONS = (
    "problem_details",
    "helper_definitions",
    "problem_spec",
    "implementation_signature",
    "implementation",
)
"""The others hold tests, the task of generating a specification, and proofs with their lemmas."""
_SHARED_IMPORT = "import Imports.AllImports\n"
_EXAMPLES_DIRECTORY = "sample_examples"


def can_read(location: Location, context: ReadContext) -> bool:
    path = location.path
    is_candidate = path.suffix == ".lean" and path.name.startswith("problem_") and path.is_file()
    return is_candidate and f"start_def {_STATEMENT_SECTION}" in read_source_text(path)


def _inline_shared_import(text: str, path: Path) -> str:
    """So that the task needs only Mathlib, and not a build of CLEVER's own project."""
    shared_file = path.parent.parent / "Imports" / "AllImports.lean"
    if text.startswith(_SHARED_IMPORT) and shared_file.is_file():
        return f"{read_source_text(shared_file).strip()}\n{text.removeprefix(_SHARED_IMPORT)}"
    return text


def read_entries(location: Location, context: ReadContext) -> list[Entry]:
    path = location.path
    if _EXAMPLES_DIRECTORY in Path(location.origin).parts:
        context.record_skipped(location.origin, "CLEVER's few-shot examples")
        return []
    text = read_source_text(path).lstrip()
    pieces = []
    position = 0
    for section in _SECTION.finditer(text):
        pieces.append(text[position : section.start()])
        position = section.end()
        if section["name"] == _STATEMENT_SECTION:
            break
        if section["name"] in _CONTEXT_SECTIONS:
            pieces.append(section["body"].rstrip())
    else:
        raise InputError(f"{path} has no `-- end_def {_STATEMENT_SECTION}`. Restore that line.")
    header = apply_lakefile_options(_inline_shared_import("".join(pieces), path), path)
    (problem,) = build_row_problems([RowText(header, section["body"])], context.reader)
    if "start_def spec_isomorphism" in text:
        reason = "`spec_isomorphism` theorems, which are about a specification yet to be written"
        context.record_skipped(location.origin, reason)
    return [Entry(problem, location.origin, name=path.stem, label=location.label)]
