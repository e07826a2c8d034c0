"""The `step` command, which opens the workbench's stepper or prints the whole attempt."""

from typing import Any

import click
lazy import msgspec

from ..terminal import can_open_workbench
from ..text import collapse_whitespace
from . import options
from .options import print_notice, print_result
lazy from ...core.operations.interactive import resolve_target
lazy from ...core.operations.step import StepChange, StepReport, run_all_steps
lazy from ..workbench.app import Workbench


def _format_steps(report: StepReport) -> str:
    lines = []
    for step in report.steps:
        request = collapse_whitespace(step.sent)[:60]
        response = collapse_whitespace(step.answer)[:80]
        lines.append(f"{step.number + 1:>4} {step.place:<32} {step.call} {request} → {response}")
    verdict = report.verdict
    lines.append(f"{verdict.outcome}: {verdict.message or verdict.proof}")
    return "\n".join(lines)


@click.command("step")
@options.session
@click.argument("agent")
@click.argument("task")
@click.option("--live", is_flag=True, help="Run it now, even if it is recorded.")
@click.option(
    "--change",
    type=(click.IntRange(1), str),
    metavar="STEP TEXT",
    help="Replace a step's tactic or reply.",
)
@options.branch
@options.no_sandbox
@options.as_json
def step_command(
    session: str,
    agent: str,
    task: str,
    live: bool,
    change: tuple[int, str] | None,
    branch: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Step through an attempt on TASK, a name or an id. No score changes."""
    store, branch = options.open_session(session, branch)
    target = resolve_target(store, branch, agent, task, options.collect_settings(flags))

    def show_stepper(workbench: Workbench) -> None:
        assert target.task_id is not None
        workbench.open_stepper(target.agent, target.task_id)

    if can_open_workbench(as_json) and not live and not change:
        Workbench(store.directory, branch, target.settings.sandbox, show_stepper).run_to_end()
    step_change = StepChange(step_index=change[0] - 1, text=change[1]) if change else None
    report = run_all_steps(store, target, live, step_change, print_notice)
    print_result(as_json, msgspec.to_builtins(report), _format_steps(report))
