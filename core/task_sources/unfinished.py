"""Finds the tasks whose statements depend on a `sorry`, and so can never be solved."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from ...trusted_lean.errors import InvalidTaskError
from ...trusted_lean.problem import Source
from ...trusted_lean.reader import LeanReader
from ...trusted_lean.toolchain import Notify
from ..config.settings import Settings
from ..tasks.identity import normalize_statement
from ..tasks.statements import THEOREM_KEYWORDS
from ..tasks.task import Task
from .lean_files import HOLE_WORD

_WORD = re.compile(r"\w[\w'?!]*")


def _has_reachable_hole(text: str, reader: LeanReader) -> bool:
    """Whether a statement could depend on a hole in `text`.

    It cannot if each hole is in the proof of a theorem that has no attribute and is never named
    again. That is the usual file of tasks, which is then not elaborated a second time.
    """
    if not HOLE_WORD.search(text):
        return False
    word_counts = Counter(_WORD.findall(text))
    for segment in reader.read_file(text).segments:
        if segment.last_hole is None or segment.keyword == "example":
            continue
        if segment.keyword not in THEOREM_KEYWORDS:
            return True
        name, _ = normalize_statement(f"theorem{text[segment.keyword_stop : segment.value_start]}")
        has_attribute = "@[" in text[segment.documentation_stop : segment.keyword_stop]
        if has_attribute or word_counts[name.rpartition(".")[2]] != 1:
            return True
    return False


def find_unfinished_statements(
    tasks: Sequence[Task], settings: Settings, notify: Notify
) -> dict[str, str]:
    """Return the reason by task id. Tasks that do not elaborate are left out.

    Lean is asked only where a hole can be: in the task's text, or in a module of the project.
    """
    reasons = {}
    with LeanReader(settings.verifier_options, notify) as reader:

        @cache
        def may_have_hole(source: Source) -> bool:
            if source.proofs_checked:
                return False
            root_library = reader.lake_project.libraries[:1]
            traces = (reader.lake_project.find_trace(item.split()[-1]) for item in source.imports)
            imports_root = any(trace and trace.is_relative_to(*root_library) for trace in traces)
            return imports_root or _has_reachable_hole(source.text, reader)

        for task in tasks:
            problem = task.problem
            if not (may_have_hole(problem.source) or HOLE_WORD.search(problem.statement)):
                continue
            with suppress(InvalidTaskError):
                if name := reader.find_unfinished_constant(problem):
                    cause = "contains" if name == "sorryAx" else f"uses `{name}`, which depends on"
                    reasons[task.id] = f"the statement {cause} `sorry`"
    return reasons
