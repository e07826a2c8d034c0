"""The `run` command."""

from typing import Any

import click

from . import options
from .options import print_notice, print_result
lazy from ...core.operations.run import run_in_foreground
lazy from ...core.reports.status import get_status
lazy from ...sessions.directories import locate_session
lazy from ..progress import show_session_progress
lazy from ..summary import format_status


@click.command("run")
@options.session
@options.branch
@options.add_settings_options
@click.option(
    "--recheck", is_flag=True, help="Accept a changed verifier if every solve still holds."
)
@options.as_json
def run_session(
    session: str, branch: str | None, recheck: bool, as_json: bool, **flags: Any
) -> None:
    """Run or resume a session in the foreground."""
    directory = locate_session(session)
    values = options.collect_settings(flags)
    branch = run_in_foreground(
        directory,
        branch,
        values,
        print_notice,
        show_progress=show_session_progress,
        recheck=recheck,
    )
    opened_session, branch = options.open_session(str(directory), branch)
    status = get_status(opened_session, branch)
    print_result(as_json, status, format_status(status))
