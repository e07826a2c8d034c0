"""Forks a new branch from an agent of a session."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

from ...sessions.branching import insert_branch
from ...sessions.directories import NAME_PATTERN
from ...sessions.records import Benchmark, Branch, Event, ImproverRecord, Member, Record
from ...sessions.session import Session
from .. import branches
from ..agents.seeds import build_starting_agent
from ..budget import CAP_SETTINGS
from ..config.settings import SESSION_WIDE_SETTINGS, Settings
from ..errors import InputError
from ..improver.weights import create_improver_record, decode_improver
from .control import require_model_caps, send_command
from .create import canonicalize_paths


@dataclass(frozen=True)
class ForkResult:
    branch: str
    running: bool
    """Whether a running engine has started the branch. If not, `control.resume_branch` does."""


def fork_branch(
    session: Session, source: str, agent: str, name: str | None, values: Mapping[str, Any]
) -> ForkResult:
    """Create a branch whose root is `agent`, and resume it if an engine is running.

    The branch inherits the settings of the branch `source`, except its caps, and `values` override
    them. `name` defaults to the first unused `fork-N`. Raises `InputError` for an invalid name,
    agent or setting."""
    settings = _derive_settings(session, source, values)
    require_model_caps(session, settings, may_share_caps=True)
    source_agent = branches.resolve_agent(session, source, agent)
    root_agent = build_starting_agent(source_agent, settings)
    benchmark = _get_scored_benchmark(session, source, source_agent.id)
    improver = decode_improver(session.get_last(ImproverRecord, branch=source))

    def build_records(branch: str) -> list[Record]:
        return [
            root_agent.agent_record,
            Branch(branch, root_agent.id, source),
            branches.create_settings_record(branch, settings),
            Benchmark(branch, 0, 0, benchmark.coefficient, benchmark.tasks),
            create_improver_record(branch, 0, 0, improver),
            Event(branch, "fork", {"from": source, "agent": source_agent.id}),
        ]

    branch = insert_branch(session, partial(_choose_branch_name, name), build_records)
    return ForkResult(branch, running=send_command(session, branch, "resume"))


def _derive_settings(session: Session, source: str, values: Mapping[str, Any]) -> Settings:
    source_settings = branches.get_settings(session, source)
    overrides = dict.fromkeys(CAP_SETTINGS) | canonicalize_paths(values, source_settings)
    settings = source_settings.with_values(overrides)
    changed_names = settings.list_differences(source_settings)
    if immutable_names := SESSION_WIDE_SETTINGS.intersection(changed_names, values):
        raise InputError(
            f"A fork shares its session's {min(immutable_names)}. Start a new session for others."
        )
    return settings


def _get_scored_benchmark(session: Session, branch: str, agent_id: str) -> Benchmark:
    """The benchmark that the agent was scored on, or the latest if it is not in the archive."""
    if member := session.find_last(Member, branch=branch, agent=agent_id):
        return session.get_last(Benchmark, branch=branch, version=member.benchmark)
    return session.get_last(Benchmark, branch=branch)


def _choose_branch_name(requested_name: str | None, existing_names: Sequence[str]) -> str:
    default_names = (f"fork-{number}" for number in count(1))
    unused_names = (name for name in default_names if name not in existing_names)
    name = requested_name or next(unused_names)
    if name in existing_names or not NAME_PATTERN.fullmatch(name):
        raise InputError(f"{name!r} is taken, or is no branch name. Use letters, digits and '-'.")
    return name
