"""The `export` command."""

from pathlib import Path

import click

from . import options
from .options import print_result
lazy from ...core.operations.export.by_name import export_named_agent


@click.command("export")
@options.session
@click.argument("agent", default="best")
@click.option(
    "--to",
    "output_directory",
    type=click.Path(path_type=Path),
    help="A new directory. By default SESSION-ID.",
)
@click.option("--steps", is_flag=True, help="Also write every step of every attempt.")
@options.branch
@options.as_json
def export_command(
    session: str,
    agent: str,
    output_directory: Path | None,
    steps: bool,
    branch: str | None,
    as_json: bool,
) -> None:
    """Write an agent (by default the best), its certificates, the records and a report."""
    store, branch = options.open_session(session, branch)
    report = export_named_agent(store, branch, agent, output_directory, include_steps=steps)
    data = {
        "agent": report.agent,
        "folder": str(report.directory.resolve()),
        "certificates": report.certificate_count,
    }
    text = (
        f"Wrote {report.agent}, {report.certificate_count} certificates and results/ "
        f"to {report.directory}."
    )
    print_result(as_json, data, text)
