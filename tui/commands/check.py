"""The `check` command."""

from pathlib import Path
from typing import Any

import click

from ...core.errors import ServiceError
from . import options
from .options import print_notice, print_result
lazy from ...core.operations.check import CaseReport, CheckOptions, check_file


@click.command("check")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--no-cache", is_flag=True, help="Neither read nor write cached results.")
@click.option(
    "--heartbeats", type=click.IntRange(1, 10**8), default=200_000, help="Limit for each check."
)
@click.option("--seconds", "check_seconds", type=float, help="Timeout for each check.")
@click.option(
    "--certificates",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write each solve to this directory as a Lean file.",
)
@options.project
@options.workers
@options.no_sandbox
@options.as_json
def check_submissions(
    file: Path,
    no_cache: bool,
    heartbeats: int,
    certificates: Path | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Verify submissions: JSON lines with id, header, statement, lemmas and proof."""

    def print_report(report: CaseReport) -> None:
        line = f"{report.id!s:<32} {report.verdict:<14} {report.reason}"
        print_result(as_json, report, line.rstrip())

    check_options = CheckOptions(
        heartbeat_limit=heartbeats, use_cache=not no_cache, certificate_directory=certificates
    )
    values = options.collect_settings(flags)
    summary = check_file(file, values, check_options, print_notice, print_report)
    print_notice(f"{summary.solved_count} of {summary.case_count} solved.")
    if summary.has_infrastructure_faults:
        raise ServiceError(
            "Lean could not be run for some submissions. Their lines give the cause."
        )
