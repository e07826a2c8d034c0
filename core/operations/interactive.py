"""What `step` and `edit` share: their target, and Lean processes separate from the engine's."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...sessions.session import Session
from ...trusted_lean.verifier import prepare_launch
from .. import branches
from ..agents.workspace import Workspace
from ..config.settings import Settings
from ..engine.services import SessionServices, open_services
from ..tasks import stored


@dataclass(frozen=True)
class Target:
    """The agent and task that the user named, and the settings to run them with."""

    branch: str
    settings: Settings
    agent: Workspace
    task_id: str | None


def resolve_target(
    session: Session,
    branch: str,
    agent_name: str,
    task_name: str | None,
    overrides: Mapping[str, Any],
) -> Target:
    """`overrides` are settings for this run only. Raises `InputError` for an unknown name."""
    settings = _get_local_settings(session, branch, overrides)
    agent = branches.resolve_agent(session, branch, agent_name)
    task_id = None if task_name is None else stored.find_task_id(session, task_name)
    return Target(branch, settings, agent, task_id)


@asynccontextmanager
async def open_local_services(
    session_directory: Path, branch: str, sandbox: bool
) -> AsyncIterator[SessionServices]:
    """Open the session with one local Lean worker, without blocking the event loop."""
    with Session(session_directory) as session:
        settings = _get_local_settings(session, branch, {"workers": 1, "sandbox": sandbox})
        launch = await asyncio.to_thread(prepare_launch, settings.verifier_options, _ignore_notice)
        async with open_services(session, launch, settings, _ignore_notice) as services:
            yield services


def _get_local_settings(session: Session, branch: str, overrides: Mapping[str, Any]) -> Settings:
    return branches.get_settings(session, branch).with_values({**overrides, "cluster": None})


def _ignore_notice(_message: str) -> None:
    return None
