"""The `delete` command."""

import sys

import click

from ...core.errors import InputError
from . import options
from .options import print_notice, print_result
lazy from ...core.operations.delete import delete_session
lazy from ...core.reports.edits import describe_unsaved_edits


@click.command("delete")
@options.session
@click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")
@options.as_json
def confirm_and_delete_session(session: str, yes: bool, as_json: bool) -> None:
    """Delete a session and all its branches."""
    opened_session, _ = options.open_session(session, None)
    if description := describe_unsaved_edits(opened_session):
        print_notice(description)
    if not yes:
        if not sys.stdin.isatty():
            name = opened_session.name
            raise InputError(f"Deleting {name} cannot be undone. Pass --yes to do it.")
        if not click.confirm(f"Delete {opened_session.directory} for good?", err=True):
            return
    result = delete_session(opened_session)
    text = f"Deleted {opened_session.name}."
    if result.has_remaining_files:
        text += f" Your own files stay in {result.directory}."
    data = {"deleted": result.directory, "unsaved_edits": result.unsaved_edits}
    print_result(as_json, data, text)
