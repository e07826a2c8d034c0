"""Controls a session's engine from another process, and starts one if none is running."""

import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...sessions.directories import LOG_NAME
from ...sessions.queries.control import get_last_event_id, has_branch_started, is_command_done
from ...sessions.records import Command, Event, Generation
from ...sessions.session import Session
from .. import branches
from ..budget import CAP_SETTINGS
from ..errors import InputError, ServiceError
from ..reports.branch_state import get_branch_state
lazy from ..config.settings import Settings
lazy from ..llm.model import Model

_COMMAND_TIMEOUT_SECONDS = 60.0
_POLL_INTERVAL_SECONDS = 0.02
_INPUT_ERROR_EXIT_CODE = 2


def send_command(session: Session, branch: str, kind: str) -> bool:
    """Return whether a running engine executed the command. Raises `ServiceError` on timeout."""
    if not session.has_engine:
        return False
    command_id = session.append_records(Command(branch, kind))
    deadline = time.monotonic() + _COMMAND_TIMEOUT_SECONDS
    while not is_command_done(session, command_id):
        if not session.has_engine:
            return is_command_done(session, command_id)
        if time.monotonic() > deadline:
            raise ServiceError(
                f"The engine has not acknowledged the command {kind!r} within "
                f"{_COMMAND_TIMEOUT_SECONDS:g} s. Check its state with `leanevo status`."
            )
        time.sleep(_POLL_INTERVAL_SECONDS)
    return True


def spawn_engine(session_directory: Path, branch: str, sandbox: bool) -> subprocess.Popen[bytes]:
    """Start a detached engine process, whose standard error goes to the session's log."""
    command = [sys.executable, "-P", "-m", "leanevo.tui"]
    command += ["run", str(session_directory), f"--branch={branch}", "--json"]
    if not sandbox:
        command.append("--no-sandbox")
    with (session_directory / LOG_NAME).open("wb") as log_file:
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log_file,
            start_new_session=True,
        )


def start_engine(session: Session, branch: str, sandbox: bool = True) -> None:
    """Return once a new engine runs `branch` or has exited. Raises its error if it fails first."""
    session.enable_writes()
    last_event_id = get_last_event_id(session)
    process = spawn_engine(session.directory, branch, sandbox)
    # Opened now, because an engine that fails may delete its session.
    with (session.directory / LOG_NAME).open(errors="replace") as log_file:
        while process.poll() is None and not has_branch_started(session, branch, last_event_id):
            time.sleep(_POLL_INTERVAL_SECONDS)
        if process.returncode and not session.has_engine:
            raise _parse_engine_error(process.returncode, log_file.read())


def _parse_engine_error(exit_code: int, log_text: str) -> InputError | ServiceError:
    log_lines = log_text.strip().splitlines() or [f"The engine exited with code {exit_code}."]
    message = log_lines[-1].removeprefix("leanevo: ")
    return InputError(message) if exit_code == _INPUT_ERROR_EXIT_CODE else ServiceError(message)


def _record_state(session: Session, branch: str, state: str, reason: str = "") -> None:
    session.append_records(Event(branch, "state", {"state": state, "reason": reason}))


def pause_branch(session: Session, branch: str) -> None:
    if send_command(session, branch, "pause"):
        return
    state, _ = get_branch_state(session, branch)
    if state != "finished":
        _record_state(session, branch, "paused")


def resume_branch(session: Session, branch: str, sandbox: bool = True) -> None:
    if not send_command(session, branch, "resume"):
        start_engine(session, branch, sandbox)


def advance_branch(session: Session, branch: str, sandbox: bool = True) -> None:
    """Run to the end of the next generation and pause. Increases `generations` if necessary."""
    last_generation = session.find_last(Generation, branch=branch)
    next_number = last_generation.number + 1 if last_generation else 1
    generation_limit = branches.get_settings(session, branch).generations
    update_budget(session, branch, {"generations": max(next_number, generation_limit)})
    if not send_command(session, branch, "advance"):
        start_engine(session, branch, sandbox)
        send_command(session, branch, "advance")


def stop_branches(session: Session, branch: str | None) -> None:
    """Stop `branch`, or every branch if it is None. The engine exits when none is left."""
    branch_names = [branch] if branch else branches.list_branch_names(session)
    for name in branch_names:
        if send_command(session, name, "stop"):
            continue
        state, _ = get_branch_state(session, name)
        if state in ("paused", "interrupted"):
            _record_state(session, name, "stopped", "It was stopped by a command.")


def require_model_caps(session: Session, settings: Settings, *, may_share_caps: bool) -> None:
    """Raise `InputError` if a branch with `settings` would call a paid model without a cap.

    With `may_share_caps`, settings that have no caps use those of the main branch."""
    if may_share_caps and not settings.has_caps:
        caps = branches.get_caps(session, branches.MAIN_BRANCH)
    else:
        caps = branches.build_caps(settings)
    for model in Model.list_configured(settings):
        model.require_cap(caps)


def update_budget(session: Session, branch: str, values: Mapping[str, Any]) -> None:
    """Change caps or `generations`. A running engine applies the change immediately."""
    settings = branches.get_settings(session, branch)
    if any(name in values for name in CAP_SETTINGS):
        is_fork = branch != branches.MAIN_BRANCH
        require_model_caps(session, settings.with_values(values), may_share_caps=is_fork)
    branches.update_settings(session, branch, {"sandbox": settings.sandbox, **values})
