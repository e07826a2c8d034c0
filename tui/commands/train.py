"""The `train` command."""

from typing import Any, Literal

import click
lazy import msgspec

from . import options
from .options import print_notice, print_result
lazy from ...core.operations.train import Schedule, train_improver
lazy from ..experiment_text import format_training_round
lazy from ..progress import show_evaluation_progress


@click.command("train")
@options.session
@click.option("--rounds", type=click.IntRange(0, 10_000), default=1, help="GVO rounds to add.")
@click.option(
    "--warm-up",
    type=click.IntRange(1, 1000),
    default=4,
    help="Roots to search from for an untrained improver's warm-up.",
)
@click.option("--pairs", type=click.IntRange(0, 100), default=1, help="Paid pairs of plans a root.")
@click.option(
    "--roots",
    type=click.Choice(["drawn", "first", "carried"]),
    default="drawn",
    help="Draw one each round, keep the first, or carry the improved agent on.",
)
@options.branch
@options.workers
@options.cluster
@options.no_sandbox
@options.as_json
def train_command(
    session: str,
    rounds: int,
    warm_up: int,
    pairs: int,
    roots: Literal["drawn", "first", "carried"],
    branch: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Train a session's improver on whole searches. Later generations use it."""
    store, branch = options.open_session(session, branch)
    schedule = Schedule(
        round_count=rounds, warm_up_root_count=warm_up, pair_count=pairs, root_policy=roots
    )
    report = train_improver(
        store,
        branch,
        schedule,
        options.collect_settings(flags),
        notify=print_notice,
        on_round=lambda round_report: print_notice(format_training_round(round_report)),
        show_progress=show_evaluation_progress,
    )
    text = f"Made {len(report.versions)} versions of the improver. {report.reason}".strip()
    print_result(as_json, msgspec.to_builtins(report), text)
