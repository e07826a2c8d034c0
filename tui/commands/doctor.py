"""The `doctor` command."""

import sys
from typing import Any

import click

from ..text import collapse_whitespace
from . import options
from .options import print_notice, print_result
lazy from ...core.operations.doctor import run_diagnostics


@click.command("doctor")
@options.project
@options.model
@options.add_api_options
@options.cluster
@options.no_sandbox
@options.config
@options.as_json
def print_diagnostics(as_json: bool, **flags: Any) -> None:
    """Check the sandbox, disk, toolchain, project, cluster and model."""
    report = run_diagnostics(options.collect_settings(flags), print_notice)
    lines = []
    for result in report.checks:
        label = "ok" if result.ok else "FAILED"
        lines.append(f"{label:<7}{result.check:<10} {collapse_whitespace(result.detail)}")
    print_result(as_json, report, "\n".join(lines))
    if not report.ok:
        sys.exit(1)
