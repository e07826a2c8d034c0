"""Converts tasks to and from session records, so that a session needs none of its input files."""

from collections.abc import Mapping, Sequence
from typing import cast

from ...sessions.queries.task_names import list_task_ids
from ...sessions.records import Record, SourceRecord, TaskRecord
from ...sessions.session import Session
from ...trusted_lean.problem import Problem, Source
from ..errors import InputError
from .task import Split, Task

OUTSIDE = "outside"
"""The stored split of a task that `eval --tasks` added to a session."""
_MAX_LISTED_IDS = 8


def to_records(
    tasks: Sequence[Task], errors: Mapping[str, str] | None = None, outside: bool = False
) -> list[Record]:
    """Return the records of `tasks` and of their sources.

    `errors` maps the id of each invalid task to Lean's message. With `outside`, every task is
    stored with the split `OUTSIDE`.
    """
    errors = errors or {}
    sources = {task.problem.source.id: task.problem.source for task in tasks}
    records: list[Record] = []
    for source in sources.values():
        records.append(SourceRecord(source.id, source.text, source.proofs_checked))
    for task in tasks:
        record = TaskRecord(
            id=task.id,
            name=task.name,
            source=task.problem.source.id,
            offset=task.problem.offset,
            statement=task.problem.statement,
            split=OUTSIDE if outside else task.split,
            level=task.level,
            domain=task.domain,
            origin=task.origin,
            reference=task.reference,
            problem=errors.get(task.id, ""),
        )
        records.append(record)
    return records


def load_stored_tasks(session: Session, **filters: object) -> dict[str, Task]:
    """Return the tasks whose columns equal `filters`, by id and in insertion order."""
    sources: dict[str, Source] = {}
    tasks = {}
    for record in session.list_records(TaskRecord, **filters):
        if record.source not in sources:
            source_record = session.get_last(SourceRecord, id=record.source)
            sources[record.source] = Source(source_record.text, bool(source_record.proofs_checked))
        tasks[record.id] = Task(
            name=record.name,
            problem=Problem(sources[record.source], record.offset, record.statement),
            split=cast(Split, record.split),
            level=record.level,
            domain=record.domain,
            origin=record.origin,
            reference=record.reference,
        )
    return tasks


def find_task_id(session: Session, name_or_id: str) -> str:
    """Raises `InputError` unless exactly one stored task has this name or id."""
    task_ids = list_task_ids(session, name_or_id)
    if not task_ids:
        raise InputError(
            f"{session.name} has no task {name_or_id!r}. `leanevo tasks` lists the names."
        )
    if len(task_ids) > 1:
        listed_ids = ", ".join(task_ids[:_MAX_LISTED_IDS])
        raise InputError(f"Several tasks are called {name_or_id}. Use an id: {listed_ids}.")
    return task_ids[0]
