"""Opens the session and branch that a command or the workbench operates on."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ...sessions.directories import DATABASE_NAME, list_session_directories, locate_session
from ...sessions.session import Session
from .. import branches
lazy from .run import launch_session

DEFAULT_SESSION_NAME = "default"


def open_branch(directory: Path, branch: str | None) -> tuple[Session, str]:
    """The open session, which the caller closes, and the name of `branch` or the main branch."""
    session = Session(directory)
    try:
        return session, branches.get_branch(session, branch).name
    except BaseException:
        session.close()
        raise


def attach_or_launch_session(
    name: str | None, branch: str | None, values: Mapping[str, Any], notify: Callable[[str], None]
) -> tuple[Path, str]:
    """The session directory and the branch name for the workbench to show.

    The session is launched if it does not exist or if `values` set anything but `sandbox`.
    Without a `name` and such settings, it is the most recently used session."""
    has_settings = bool(values.keys() - {"sandbox"})
    directory = locate_session(name or DEFAULT_SESSION_NAME)
    if name is None and not has_settings:
        directory = next(iter(list_session_directories()), directory)
    if has_settings or not (directory / DATABASE_NAME).exists():
        return directory, launch_session(directory, branch, values, notify)
    session, branch = open_branch(directory, branch)
    session.close()
    return directory, branch
