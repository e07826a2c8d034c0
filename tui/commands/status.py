"""The `status` command."""

import click

from . import options
from .options import print_result
lazy from ...core.reports.status import get_status
lazy from ..summary import format_status


@click.command("status")
@options.session
@options.branch
@options.as_json
def print_status(session: str, branch: str | None, as_json: bool) -> None:
    """Show a session's state, scores and spending."""
    opened_session, branch = options.open_session(session, branch)
    status = get_status(opened_session, branch)
    print_result(as_json, status, format_status(status, with_history=True))
