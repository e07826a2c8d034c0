"""Exports the agent that a command line names."""

from pathlib import Path

import msgspec

from ....sessions.session import Session
from ... import branches
from .directory import export_agent


class ExportReport(msgspec.Struct, frozen=True):
    agent: str
    directory: Path
    certificate_count: int


def export_named_agent(
    session: Session,
    branch: str,
    agent_name: str,
    output_directory: Path | None,
    include_steps: bool,
) -> ExportReport:
    """The default `output_directory` is SESSION-ID in the working directory."""
    agent = branches.resolve_agent(session, branch, agent_name)
    directory = output_directory or Path(f"{session.name}-{agent.id}")
    certificate_count = export_agent(session, branch, agent, directory, include_steps)
    return ExportReport(agent.id, directory, certificate_count)
