"""The `replay` command."""

import sys

import click

from . import options
from .options import print_notice, print_result
lazy from ...core.operations.replay import run_replay

_MAX_PRINTED_DIFFERENCES = 20


@click.command("replay")
@options.session
@options.branch
@options.no_sandbox
@options.as_json
def replay_session(session: str, branch: str | None, sandbox: bool | None, as_json: bool) -> None:
    """Run a session again offline, and compare it with its record."""
    opened_session, branch = options.open_session(session, branch)
    report = run_replay(opened_session, branch, sandbox is None, print_notice)
    summary = (
        f"Replayed {report.generations} generations, {report.agents} agents and "
        f"{report.attempts} attempts, with no model calls."
    )
    differences = report.differences[:_MAX_PRINTED_DIFFERENCES]
    details = differences or ["The result is identical to the record."]
    print_result(as_json, report, "\n".join([summary, *details]))
    if not report.identical:
        sys.exit(1)
