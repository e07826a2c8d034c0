"""Runs a session's engine: in the foreground, in a thread, or in a background process."""

import asyncio
import signal
import threading
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from ...sessions.directories import DATABASE_NAME, hold_engine_lock, require_no_engine
from ...sessions.queries.control import get_next_command_id, has_branch_started
from ...sessions.records import Attempt, Reply
from ...sessions.session import Session
from ...trusted_lean.toolchain import Notify
from ...trusted_lean.verifier import prepare_launch
from .. import branches
from ..config.settings import Settings
from ..engine.engine import Engine
from ..engine.services import SessionServices, open_services
from ..errors import InputError, ServiceError
from ..llm.model import Model
from ..tasks import held_out
from . import control
from .create import canonicalize_paths, create_session

_DRAIN_TIMEOUT_SECONDS = 20.0
"""How long a run that has ended waits for pending model calls, to store their replies."""


def run_in_foreground(
    directory: Path,
    branch: str | None,
    values: Mapping[str, Any],
    notify: Notify,
    *,
    show_progress: Callable[[Path, str], AbstractContextManager[object]],
    recheck: bool,
) -> str:
    """Create or update the session with the settings `values`, run it, and return the branch name.

    The engine runs inside `show_progress(directory, branch)`."""
    session, branch = _open_idle_session(directory, branch, values, notify)
    with session, show_progress(directory, branch):
        run_session(session, branch, notify, recheck)
    return branch


def run_in_thread(
    directory: Path, branch: str | None, values: Mapping[str, Any], notify: Notify
) -> str:
    """Like `run_in_foreground`, for a caller whose thread may already have an event loop.

    It blocks until the engine exits. `KeyboardInterrupt` stops the engine before it propagates."""
    with ThreadPoolExecutor(1) as executor:
        open_future = executor.submit(_open_idle_session, directory, branch, values, notify)
        session, branch = open_future.result()
        with session:
            run_future = executor.submit(run_session, session, branch, notify)
            try:
                run_future.result()
            except KeyboardInterrupt:
                with Session(directory) as control_session:
                    control.stop_branches(control_session, None)
                run_future.exception()  # Waits for the engine to exit.
                raise
    return branch


def launch_session(
    directory: Path, branch: str | None, values: Mapping[str, Any], notify: Notify
) -> str:
    """Create or update the session, start it in the background, and return the branch name."""
    session, branch = open_or_create_session(directory, branch, values, notify)
    with session:
        settings = branches.get_settings(session, branch)
        # Installs Lean in this process, where `notify` can report the progress.
        prepare_launch(settings.verifier_options, notify)
        control.resume_branch(session, branch, settings.sandbox)
    return branch


def _open_idle_session(
    directory: Path, branch: str | None, values: Mapping[str, Any], notify: Notify
) -> tuple[Session, str]:
    require_no_engine(directory)
    return open_or_create_session(directory, branch, values, notify)


def open_or_create_session(
    directory: Path, branch: str | None, values: Mapping[str, Any], notify: Notify
) -> tuple[Session, str]:
    """The session with the settings `values` applied, and the name of the branch."""
    if (directory / DATABASE_NAME).exists():
        session = Session(directory)
        session.check_integrity()
        branch = branches.get_branch(session, branch).name
        stored_settings = branches.get_settings(session, branch)
        values = canonicalize_paths(values, stored_settings)
        _require_no_lower_reply_limit(session, stored_settings, stored_settings.with_values(values))
        branches.update_settings(session, branch, values)
        return session, branch
    if branch not in (None, branches.MAIN_BRANCH):
        raise InputError(
            f"There is no session in {directory} to have that branch. Leave --branch out."
        )
    settings = Settings.from_values(canonicalize_paths(values))
    return create_session(directory, settings, notify), branches.MAIN_BRANCH


def _require_no_lower_reply_limit(
    session: Session, old_settings: Settings, new_settings: Settings
) -> None:
    """Stored replies are reused, so none may exceed the new `reply_tokens`."""
    if new_settings.reply_tokens == old_settings.reply_tokens:
        return
    old_models = Model.list_configured(old_settings)
    new_models = Model.list_configured(new_settings)
    for old_model, new_model in zip(old_models, new_models, strict=False):
        is_lower = new_model.reply_limit < old_model.reply_limit
        if is_lower and session.find_last(Reply, model=old_model.name):
            raise InputError(
                f"{session.name} has replies under reply_tokens = {old_model.reply_limit}, which "
                "can only be raised. Leave that setting out, or start a new session or a fork."
            )


def run_with_services[T](
    session: Session,
    settings: Settings,
    notify: Notify,
    work: Callable[[SessionServices], Awaitable[T]],
) -> T:
    """Await `work` with open services. SIGTERM and SIGHUP raise `KeyboardInterrupt`."""
    launch = prepare_launch(settings.verifier_options, notify)

    async def run_work() -> T:
        _cancel_task_on_termination()
        async with open_services(session, launch, settings, notify) as services:
            return await work(services)

    try:
        return asyncio.run(run_work())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


def _cancel_task_on_termination() -> None:
    task = asyncio.current_task()
    if task is None or threading.current_thread() is not threading.main_thread():
        return
    for signal_number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(signal_number) is not signal.SIG_IGN:  # `nohup` ignores SIGHUP.
            task.get_loop().add_signal_handler(signal_number, task.cancel)


async def evolve_branch(
    services: SessionServices, branch: str, first_command: int = 0, recheck: bool = False
) -> list[Exception]:
    """Run an engine on `branch`, and return the errors that ended any branch.

    The engine ignores commands whose id is below `first_command`, by default all existing ones."""
    engine = Engine(services)
    first_command = first_command or get_next_command_id(services.session)
    await engine.run_branches([branch], first_command, recheck)
    return engine.errors


def run_session(session: Session, branch: str, notify: Notify, recheck: bool = False) -> None:
    """Run `branch` under the engine lock, and raise the first error that ended a branch.

    `recheck` accepts a changed verifier if every stored solve is verified again."""
    settings = branches.get_settings(session, branch)
    first_command = get_next_command_id(session)

    async def run_engine(services: SessionServices) -> list[Exception]:
        errors = await evolve_branch(services, branch, first_command, recheck)
        await services.gateway.drain_calls(_DRAIN_TIMEOUT_SECONDS)
        return errors

    session.enable_writes()
    with hold_engine_lock(session.directory):
        errors = run_with_services(session, settings, notify, run_engine)
    if not errors:
        return
    if isinstance(errors[0], InputError | ServiceError) and _is_unused(session):
        session.delete_files()  # Frees the session's name, as after a misspelled model name.
    raise errors[0]


def _is_unused(session: Session) -> bool:
    """Whether deleting `session` would lose no result, fork or edit."""
    has_started = has_branch_started(session, branches.MAIN_BRANCH)
    has_results = session.find_last(Attempt) or held_out.count_evaluations(session)
    has_forks = len(branches.list_branch_names(session)) > 1
    return not (has_started or has_results or has_forks or session.list_unsaved_edits())
