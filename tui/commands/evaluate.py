"""The `eval` command."""

from typing import Any

import click
lazy import msgspec

from . import options
from .options import print_notice, print_result
lazy from ...core.operations.evaluate import EvaluationRequest, run_evaluation
lazy from ..experiment_text import format_evaluation
lazy from ..progress import show_evaluation_progress


@click.command("eval")
@options.session
@click.argument("agent")
@click.option("--tasks", multiple=True, metavar="SPEC", help="By default the held-out split.")
@click.option("--task-heartbeats", type=int, help="Cap on one attempt. By default the session's.")
@click.option("--fresh", is_flag=True, help="Reuse no earlier attempt or model reply.")
@options.branch
@options.column
@options.project
@options.workers
@options.cluster
@options.no_sandbox
@options.as_json
def eval_command(
    session: str,
    agent: str,
    tasks: tuple[str, ...],
    fresh: bool,
    branch: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Measure an agent's solve rate."""
    store, branch = options.open_session(session, branch)
    request = EvaluationRequest(agent, tasks, fresh, options.collect_settings(flags))
    report = run_evaluation(store, branch, request, print_notice, show_evaluation_progress)
    print_result(as_json, msgspec.to_builtins(report), format_evaluation(report))
