"""Lists the tasks of task specs, and checks that they elaborate."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from ...trusted_lean.errors import InvalidTaskError
from ...trusted_lean.toolchain import Notify
from ..config.settings import Settings
from ..task_sources import specs
from ..task_sources.unfinished import find_unfinished_statements
from ..tasks.task import Split, Task
lazy from ...trusted_lean.verifier import Verifier, prepare_launch

_PENDING_QUERIES_PER_WORKER = 8


class TaskListing(msgspec.Struct):
    """A line of `leanevo tasks --json`. `elaborates` and `error` are set only by a check."""

    name: str
    split: Split
    level: int
    domain: str
    id: str
    statement: str
    file: str
    elaborates: bool | UnsetType = UNSET
    error: str | UnsetType | None = UNSET


def list_tasks(
    task_specs: Sequence[str], values: Mapping[str, Any], notify: Notify, *, check: bool
) -> list[TaskListing]:
    """The tasks of `task_specs` under the settings `values`. With `check`, Lean elaborates each."""
    settings = Settings.from_values(values)
    tasks = specs.load_tasks(task_specs, settings, notify)
    errors = find_invalid_tasks(tasks, settings, notify) if check else {}
    listings = []
    for task in tasks:
        listing = TaskListing(
            name=task.name,
            split=task.split,
            level=task.level,
            domain=task.domain,
            id=task.id,
            statement=task.problem.statement,
            file=task.origin,
        )
        if check:
            listing.elaborates = task.id not in errors
            listing.error = errors.get(task.id)
        listings.append(listing)
    return listings


def find_invalid_tasks(tasks: Sequence[Task], settings: Settings, notify: Notify) -> dict[str, str]:
    """The reason for each task that does not elaborate or is about a `sorry`, by task id."""
    if not tasks:
        return {}
    options = settings.verifier_options
    verifier = Verifier(prepare_launch(options, notify), options)
    errors = asyncio.run(_collect_elaboration_errors(verifier, tasks))
    elaborated_tasks = [task for task in tasks if task.id not in errors]
    return errors | find_unfinished_statements(elaborated_tasks, settings, notify)


async def _collect_elaboration_errors(verifier: Verifier, tasks: Sequence[Task]) -> dict[str, str]:
    semaphore = asyncio.Semaphore(_PENDING_QUERIES_PER_WORKER * verifier.options.workers)

    async def find_error(task: Task) -> str:
        async with semaphore:
            try:
                await verifier.query_worker(task.problem, "goal", path=())
            except InvalidTaskError as error:
                return str(error)
            return ""

    async with verifier:
        errors = await asyncio.gather(*map(find_error, tasks))
    return {task.id: error for task, error in zip(tasks, errors, strict=True) if error}
