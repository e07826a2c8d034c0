"""The `compare` command."""

from typing import Any

import click
lazy import msgspec

from . import options
from .options import print_notice, print_result
lazy from ...core.operations.compare.arms import Arm
lazy from ...core.operations.compare.experiment import run_experiment
lazy from ...sessions.directories import locate_session
lazy from ..experiment_text import format_experiment

_DEFAULT_ARMS = ("default", "fixed", "seed")


@click.command("compare")
@click.argument("experiment")
@click.option(
    "--arm", "arm_texts", multiple=True, metavar="ARM", help="By default: default, fixed, seed."
)
@click.option("--seeds", type=click.IntRange(1, 1000), default=3, help="Runs of each arm.")
@options.add_settings_options
@options.as_json
def compare_command(
    experiment: str, arm_texts: tuple[str, ...], seeds: int, as_json: bool, **flags: Any
) -> None:
    """Run arms over seeds at equal spend, and compare them on the held-out split.

    EXPERIMENT is a name or a directory; the same command resumes it. An ARM is default, fixed,
    random-swaps, random-parents, no-references, lemmas, a search strategy, NAME:key=value,… for
    any settings, or an agent: seed, tactic:TEXT, reference:NAME or a directory.
    """
    arms = [Arm.from_text(text) for text in arm_texts or _DEFAULT_ARMS]
    directory = locate_session(experiment)
    report = run_experiment(directory, arms, seeds, options.collect_settings(flags), print_notice)
    print_result(as_json, msgspec.to_builtins(report), format_experiment(report))
