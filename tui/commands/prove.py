"""The `prove` command."""

import sys
from pathlib import Path
from typing import Any

import click

from ..text import collapse_whitespace, escape_control_characters
from . import options
from .options import print_notice, print_result
lazy from ...core.operations.prove.files import ProveResult, prove_file, resolve_prover_agent
lazy from ..progress import show_hole_progress

_MAX_REASON_LENGTH = 200


@click.command("prove")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--agent", help="By default one that comes with leanevo.")
@click.option("--session", help="The session in which to look AGENT up. By default its best.")
@click.option("--write", is_flag=True, help="Put the proofs into the file.")
@click.option("--task-heartbeats", type=int, help="Cap on one hole.")
@options.branch
@options.project
@options.workers
@options.no_sandbox
@options.as_json
def prove_holes(
    file: Path,
    agent: str | None,
    session: str | None,
    write: bool,
    branch: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Try an agent on each `sorry` of a Lean file, and print the diff."""
    workspace = resolve_prover_agent(agent, session, branch)
    values = options.collect_settings(flags)
    result = prove_file(file, workspace, values, print_notice, show_hole_progress)
    diff = result.format_diff()
    if not as_json:
        _print_diff(diff)
    if write:
        result.write_file()
    _print_summary(result, is_written=write)
    if as_json:
        data = {
            "closed": result.closed_count,
            "total": len(result.holes),
            "diff": diff,
            "holes": result.holes,
        }
        print_result(as_json, data, "")


def _print_diff(diff: str) -> None:
    """A terminal gets escaped text. A pipe gets the exact bytes, which `patch` needs."""
    if sys.stdout.isatty():
        click.echo(escape_control_characters(diff.replace("\r\n", "\n")), nl=False)
    else:
        click.echo(diff.encode(), nl=False)


def _print_summary(result: ProveResult, *, is_written: bool) -> None:
    for hole in result.holes:
        if not hole.proof:
            reason = collapse_whitespace(hole.reason)[:_MAX_REASON_LENGTH]
            print_notice(f"{result.path}:{hole.line}:{hole.column}: open. {reason}")
    summary = f"Closed {result.closed_count} of {len(result.holes)} holes."
    if result.closed_count and not is_written:
        summary += " Pass --write to keep the proofs."
    print_notice(summary)
