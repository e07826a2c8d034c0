"""Resolves the AGENT argument of a command to a workspace."""

import re
from pathlib import Path

from ...sessions.queries.agent_lookup import find_agent_by_hash_prefix
from ...sessions.records import Agent, Generation
from ...sessions.session import Session
from ..agents.seeds import REFERENCE_AGENT_NAMES, create_tactic_agent, load_reference_agent
from ..agents.workspace import Workspace
from ..errors import InputError
from .generations import select_best_agent
from .names import get_branch

_HASH_PREFIX_PATTERN = re.compile("[0-9a-f]{4,64}")


def load_workspace(session: Session, agent: str) -> Workspace:
    """The files of the stored agent whose id is `agent`."""
    return Workspace(session.get_last(Agent, id=agent).files)


def resolve_standalone_agent(name: str) -> Workspace | None:
    """The agent `tactic:TEXT`, `reference:NAME` or a directory. None for any other `name`."""
    if name.startswith("tactic:"):
        return create_tactic_agent(name.removeprefix("tactic:"))
    if name.startswith("reference:"):
        reference = name.removeprefix("reference:")
        if reference not in REFERENCE_AGENT_NAMES:
            choices = ", ".join(REFERENCE_AGENT_NAMES)
            raise InputError(f"No reference agent is called {reference!r}. Use one of: {choices}.")
        return load_reference_agent(reference)
    directory = Path(name).expanduser()
    if "/" in name or (name and directory.is_dir()):
        return Workspace.read_directory(directory)
    return None


def resolve_agent(session: Session, branch: str, name: str) -> Workspace:
    """The agent `seed`, `champion`, `best`, an id prefix, or a standalone agent.

    Raises `InputError` unless `name` matches exactly one agent."""
    if name == "seed":
        return load_workspace(session, get_branch(session, branch).root)
    if name in ("champion", "best"):
        generations = session.list_records(Generation, branch=branch)
        if not generations:
            raise InputError(f"{branch} has no {name} before its seed is evaluated. Run it first.")
        champion_id = select_best_agent(generations) if name == "best" else generations[-1].champion
        return load_workspace(session, champion_id)
    is_hash_prefix = _HASH_PREFIX_PATTERN.fullmatch(name)
    if is_hash_prefix and (agent_id := find_agent_by_hash_prefix(session, name)):
        return load_workspace(session, agent_id)
    if agent := resolve_standalone_agent(name):
        return agent
    raise InputError(
        f"{session.name} has no unique agent {name!r}. Use an id from `leanevo status`, seed, "
        "champion, best, a directory, or tactic:TEXT."
    )
