"""Creates a new session."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

from ...sessions.records import Benchmark, Branch
from ...sessions.session import Session
from ...trusted_lean import project
from ...trusted_lean.sandbox.host import Sandbox
from ...trusted_lean.toolchain import Notify
from .. import branches
from ..agents.seeds import build_starting_agent
from ..agents.workspace import Workspace
from ..branches import MAIN_BRANCH
from ..coevolution.pool import sample_pool, select_initial_benchmark
from ..config.settings import Settings
from ..errors import InputError
from ..improver.weights import create_improver_record, load_improver
from ..llm.model import Model
from ..task_sources import specs
from ..tasks import stored
from ..tasks.task import Task
from .list_tasks import find_invalid_tasks

_PATH_SETTINGS = {"project": Path.is_dir, "start": Path.is_dir, "improver": Path.is_file}
"""The settings whose value may be a path, each with the test for whether it is one."""


def canonicalize_paths(
    values: Mapping[str, Any], stored_settings: Settings | None = None
) -> dict[str, Any]:
    """`values` with absolute paths, so that they do not depend on the working directory.

    Task specs are resolved against the project of `values`, or else that of `stored_settings`.
    Values of the wrong type are left for `Settings` to reject."""
    canonical = dict(values)
    for name, path_exists in _PATH_SETTINGS.items():
        value = canonical.get(name)
        if isinstance(value, str) and path_exists(path := Path(value).expanduser()):
            canonical[name] = str(path.resolve())
    project_directory = canonical.get("project")
    if not isinstance(project_directory, str):
        project_directory = stored_settings.project if stored_settings else None
    task_specs = canonical.get("tasks")
    if isinstance(task_specs, str):
        task_specs = [task_specs]
    if isinstance(task_specs, list | tuple):
        canonical["tasks"] = [
            specs.canonicalize_spec(spec, project_directory) if isinstance(spec, str) else spec
            for spec in task_specs
        ]
    return canonical


def create_session(directory: Path, settings: Settings, notify: Notify) -> Session:
    """Store a session that has not run yet. If `settings` are invalid, nothing is stored."""
    root_agent = _build_root_agent(settings)
    improver = load_improver(settings.improver)
    Sandbox(confine=settings.sandbox)  # Raises now, before anything is installed or stored.
    if settings.project:
        project.load_project(Path(settings.project), notify)
    for model in Model.list_configured(settings):
        model.require_cap(branches.build_caps(settings))

    tasks = _load_included_tasks(settings, notify)
    unchecked_tasks = [
        task for task in tasks if settings.project or not task.problem.source.proofs_checked
    ]
    errors = find_invalid_tasks(unchecked_tasks, settings, notify)
    train_tasks = _select_train_tasks(tasks, errors)
    if errors:
        notify(f"{len(errors)} tasks do not elaborate and are set aside; see `tasks --check`.")
    pool = sample_pool(train_tasks, settings.pool_size, Random(f"{settings.seed}/pool"))
    benchmark_tasks = select_initial_benchmark(pool, settings.level_mix)
    other_tasks = [task for task in tasks if task.split != "train" or task.id in errors]
    records = [
        *stored.to_records([*pool, *other_tasks], errors),
        root_agent.agent_record,
        Branch(MAIN_BRANCH, root_agent.id),
        branches.create_settings_record(MAIN_BRANCH, settings),
        create_improver_record(MAIN_BRANCH, 0, 0, improver),
        Benchmark(MAIN_BRANCH, 0, 0, 1.0, [task.id for task in benchmark_tasks]),
    ]
    return Session.create_new(directory, records)


def _build_root_agent(settings: Settings) -> Workspace:
    start_agent = branches.resolve_standalone_agent(settings.start or "")
    if start_agent is None and settings.start not in (None, "seed"):
        raise InputError(
            f"There is no agent {settings.start!r} to start from. Name an exported agent's "
            "directory, reference:NAME or tactic:TEXT."
        )
    return build_starting_agent(start_agent, settings)


def _load_included_tasks(settings: Settings, notify: Notify) -> list[Task]:
    """The tasks of `settings.tasks` that are not in `settings.exclude`."""
    tasks = specs.load_tasks(settings.tasks, settings, notify)
    excluded = set(settings.exclude)
    identifiers = {task.id for task in tasks} | {task.name for task in tasks}
    if unknown := excluded - identifiers:
        raise InputError(f"There is no task {min(unknown)!r} to exclude. See `leanevo tasks`.")
    return [task for task in tasks if excluded.isdisjoint((task.id, task.name))]


def _select_train_tasks(tasks: Sequence[Task], errors: Mapping[str, str]) -> list[Task]:
    """The train tasks whose ids are not in `errors`. Raises `InputError` if there are none."""
    if train_tasks := [task for task in tasks if task.split == "train" and task.id not in errors]:
        return train_tasks
    cause = f"none elaborates ({next(iter(errors.values()))})" if errors else "it has none"
    raise InputError(f"--tasks gives no train task to evolve on: {cause}. Name other tasks.")
