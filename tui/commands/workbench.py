"""The `tui` command."""

import sys
from typing import Any

import click

from ...core.errors import InputError
from . import options
from .options import print_notice
lazy from ...core.operations.attach import attach_or_launch_session
lazy from ..workbench.app import Workbench


@click.command("tui")
@click.argument("session", required=False)
@options.branch
@options.add_settings_options
def open_workbench(session: str | None, branch: str | None, **flags: Any) -> None:
    """Open the workbench, and start a session if there is none."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError("The workbench needs a terminal. Use `leanevo run` without one.")
    values = options.collect_settings(flags)
    directory, branch = attach_or_launch_session(session, branch, values, print_notice)
    Workbench(directory, branch, values.get("sandbox", True)).run_to_end()
