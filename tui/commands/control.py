"""The commands that control an engine: `pause`, `resume`, `advance`, `stop` and `budget`."""

from typing import Any

import click

from . import options
from .options import print_result
lazy from ...core.operations import control
lazy from ...core.reports.branch_state import get_branch_state
lazy from ...core.reports.status import get_status
lazy from ...sessions.session import Session
lazy from ..summary import format_status


def _print_branch_state(session: Session, branch: str, as_json: bool) -> None:
    state, reason = get_branch_state(session, branch)
    data = {"session": session.name, "branch": branch, "state": state, "reason": reason}
    print_result(as_json, data, f"{session.name} ({branch}) is {state}. {reason}".strip())


@click.command("pause")
@options.session
@options.branch
@options.as_json
def pause_branch(session: str, branch: str | None, as_json: bool) -> None:
    """Pause a branch immediately. Nothing is lost."""
    opened_session, branch = options.open_session(session, branch)
    control.pause_branch(opened_session, branch)
    _print_branch_state(opened_session, branch, as_json)


@click.command("resume")
@options.session
@options.branch
@options.no_sandbox
@options.as_json
def resume_branch(session: str, branch: str | None, sandbox: bool | None, as_json: bool) -> None:
    """Resume a branch, in the background if no engine is running."""
    opened_session, branch = options.open_session(session, branch)
    control.resume_branch(opened_session, branch, sandbox=sandbox is None)
    _print_branch_state(opened_session, branch, as_json)


@click.command("advance")
@options.session
@options.branch
@options.no_sandbox
@options.as_json
def advance_branch(session: str, branch: str | None, sandbox: bool | None, as_json: bool) -> None:
    """Run one more generation in the background, then pause."""
    opened_session, branch = options.open_session(session, branch)
    control.advance_branch(opened_session, branch, sandbox=sandbox is None)
    _print_branch_state(opened_session, branch, as_json)


@click.command("stop")
@options.session
@click.option("--branch", help="Stop only this branch.")
@options.as_json
def stop_branches(session: str, branch: str | None, as_json: bool) -> None:
    """Stop the engine. `run` or `resume` continues from here."""
    opened_session, reported_branch = options.open_session(session, branch)
    control.stop_branches(opened_session, branch)
    _print_branch_state(opened_session, reported_branch, as_json)


@click.command("budget")
@options.session
@options.branch
@options.add_budget_options
@options.as_json
def update_budget(session: str, branch: str | None, as_json: bool, **flags: Any) -> None:
    """Change the caps or the number of generations, also while it runs."""
    opened_session, branch = options.open_session(session, branch)
    control.update_budget(opened_session, branch, options.collect_settings(flags))
    status = get_status(opened_session, branch)
    print_result(as_json, status, format_status(status))
