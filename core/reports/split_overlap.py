"""Counts the statements that a session has in more than one split, without tokenizing them all."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ...sessions.session import Session
from ..lean_syntax import mask_comments
from ..tasks.splits import count_overlap
from ..tasks.stored import load_stored_tasks
from ..tasks.task import Task

_QUOTED_NAME = re.compile(r"«[^»\n]*»")
_PUNCTUATION_OR_FIELD = re.compile(r"[()\[\]{}⟨⟩,+*^%|&¬≠∈#]|\.[^\W\d]\w*")


def compute_fingerprint(statement: str) -> tuple[str, ...]:
    """A cheap key on which all copies of `statement` agree.

    It is the punctuation and the `.field` names after the last colon. That text is part of the
    conclusion, where copies differ only in layout, comments, bound names and aliases such as `->`.
    """
    code = _QUOTED_NAME.sub("x", mask_comments(statement))
    return tuple(_PUNCTUATION_OR_FIELD.findall(code, code.rfind(":") + 1))


def select_overlap_candidates(tasks: Iterable[Task]) -> list[Task]:
    """The tasks whose fingerprint occurs in more than one split."""
    groups = defaultdict(list)
    for task in tasks:
        groups[compute_fingerprint(task.problem.statement)].append(task)
    candidates = []
    for group in groups.values():
        if len({task.split for task in group}) > 1:
            candidates += group
    return candidates


def count_split_overlap(session: Session) -> int:
    return count_overlap(select_overlap_candidates(load_stored_tasks(session).values()))
