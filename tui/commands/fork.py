"""The `fork` command."""

from typing import Any

import click

from . import options
from .options import print_result
lazy from ...core.operations.fork import fork_branch


@click.command("fork")
@options.session
@click.argument("agent")
@click.option("--name", help="The new branch's name.")
@options.branch
@options.add_settings_options
@options.as_json
def create_fork(
    session: str, agent: str, name: str | None, branch: str | None, as_json: bool, **flags: Any
) -> None:
    """Create a new branch from an agent. A running engine starts it."""
    opened_session, source_branch = options.open_session(session, branch)
    values = options.collect_settings(flags)
    result = fork_branch(opened_session, source_branch, agent, name, values)
    if result.running:
        hint = "It is running."
    else:
        hint = f"Run it with: leanevo run {session} --branch {result.branch}"
    print_result(as_json, result, f"Made the branch {result.branch}. {hint}")
