"""The `edit` command, which runs in the workbench or without a terminal."""

from pathlib import Path
from typing import Any

import click
lazy import msgspec

from ..terminal import can_open_workbench
from . import options
from .options import print_notice, print_result
lazy from ...core.operations.edit import EditReport, edit_agent
lazy from ...core.operations.interactive import resolve_target
lazy from ..workbench.app import Workbench


def _format_edit(report: EditReport) -> str:
    conclusion = "No child is kept."
    if report.child:
        conclusion = f"Kept {report.child}. It solves {report.solved} of {report.total}."
    return "\n".join([report.diff, report.result, conclusion]).strip()


@click.command("edit")
@options.session
@click.argument("agent")
@click.option("--task", help="Try each save on this task. By default, one that the agent fails.")
@click.option("--discard", is_flag=True, help="Without a terminal: only try it, and keep no child.")
@click.option(
    "--from",
    "source_directory",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Open no editor, and take the edited files from this directory.",
)
@options.branch
@options.no_sandbox
@options.as_json
def edit_command(
    session: str,
    agent: str,
    task: str | None,
    discard: bool,
    source_directory: Path | None,
    branch: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Edit a copy of an agent in $EDITOR, and keep it as a child."""
    store, branch = options.open_session(session, branch)
    target = resolve_target(store, branch, agent, task or None, options.collect_settings(flags))

    def show_editor(workbench: Workbench) -> None:
        workbench.select_node(target.agent.id, target.agent.id)
        workbench.action_edit(target.task_id)

    if can_open_workbench(as_json) and not source_directory:
        Workbench(store.directory, branch, target.settings.sandbox, show_editor).run_to_end()
    report = edit_agent(store, target, source_directory, discard, print_notice)
    print_result(as_json, msgspec.to_builtins(report), _format_edit(report))
