"""The `list` command."""

import click

from . import options
from .options import print_notice, print_result
lazy from ...core.reports.session_list import list_sessions
lazy from ..summary import format_session_row


@click.command("list")
@options.as_json
def print_sessions(as_json: bool) -> None:
    """List the sessions that have a name."""
    rows = list_sessions()
    for row in rows:
        print_result(as_json, row, format_session_row(row))
    if not rows:
        print_notice("There are no sessions yet. `leanevo tui` starts one.")
