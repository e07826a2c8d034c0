"""The options that several commands share, and their common input and output functions."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click
lazy import msgspec

from ..text import escape_control_characters
lazy from ...core.operations.attach import open_branch
lazy from ...core.operations.configure import merge_settings
lazy from ...sessions.directories import locate_session
lazy from ...sessions.session import Session

as_json = click.option(
    "--json", "as_json", is_flag=True, help="Write only JSON to standard output."
)
branch = click.option("--branch", help="The branch, by default main.")
session = click.argument("session")
no_sandbox = click.option(
    "--no-sandbox",
    "sandbox",
    flag_value=False,
    default=None,
    help="Run agents and Lean unconfined.",
)
project = click.option("--project", metavar="DIR", help="A built Lake project for tasks to import.")
column = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="FIELD=NAME",
    help="A dataset's column for statement, header, name, informal, split, level or domain.",
)
workers = click.option(
    "--workers", type=int, help="Lean workers. By default one per core, as memory allows."
)
cluster = click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler to run Lean on.")
model = click.option("--model", help="A litellm model name, for solving and drafting.")
_API_OPTIONS = [
    click.option("--api-base", metavar="URL", help="An OpenAI-compatible server for --model."),
    click.option("--api-key-env", metavar="NAME", help="The variable that holds its key."),
]
config = click.option("--config", type=click.Path(path_type=Path), help="A TOML file of settings.")

_BUDGET_OPTIONS = [
    click.option("--generations", type=int, help="Generations in total."),
    click.option("--max-heartbeats", type=int, help="Cap on the session's heartbeats."),
    click.option("--max-tokens", type=int, help="Cap on the session's tokens."),
    click.option("--max-usd", type=float, help="Cap on the session's dollars."),
]
_SETTINGS_OPTIONS = [
    *_BUDGET_OPTIONS,
    click.option("--seed", type=int, help="The seed of every random stream."),
    click.option("--tasks", multiple=True, metavar="SPEC", help="Where tasks come from."),
    column,
    project,
    click.option("--start", metavar="AGENT", help="Start from this agent, not the seed."),
    click.option("--search", help="speculative, sequential, early-stop or thompson."),
    click.option("--improver", help="shipped, untrained, or an exported improver's file."),
    click.option("--preset", help="`paper` gives the settings of the coevolution paper."),
    click.option("--kappa", type=int, help="Swaps per generation. 0 fixes the benchmark."),
    click.option("--task-heartbeats", type=int, help="Cap on one attempt."),
    model,
    *_API_OPTIONS,
    click.option("--reply-tokens", type=int, help="The limit on one reply. It can be raised."),
    click.option("--price", nargs=2, type=float, metavar="IN OUT", help="$ per million tokens."),
    click.option(
        "--drafter", "drafters", multiple=True, help="model or synthesis; repeat for both."
    ),
    click.option("--drafter-model", help="Another model for drafting."),
    click.option("--drafter-api-base", metavar="URL", help="The server for --drafter-model."),
    click.option("--drafter-api-key-env", metavar="NAME", help="The variable that holds its key."),
    click.option("--drafter-price", nargs=2, type=float, metavar="IN OUT", help="Its price."),
    click.option("--note", help="A note to the model drafter."),
    click.option("--concurrency", type=int, help="Maximum concurrent attempts."),
    workers,
    cluster,
    no_sandbox,
    config,
]


def _add_options[F: Callable[..., Any]](function: F, options: Sequence[Callable[[F], F]]) -> F:
    for add_option in reversed(options):
        function = add_option(function)
    return function


def add_api_options[F: Callable[..., Any]](function: F) -> F:
    return _add_options(function, _API_OPTIONS)


def add_budget_options[F: Callable[..., Any]](function: F) -> F:
    return _add_options(function, _BUDGET_OPTIONS)


def add_settings_options[F: Callable[..., Any]](function: F) -> F:
    return _add_options(function, _SETTINGS_OPTIONS)


def collect_settings(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that the user specified. A flag overrides the `--config` file."""
    given_flags = {name: value for name, value in flags.items() if value not in (None, ())}
    config_path = given_flags.pop("config", None)
    return merge_settings(config_path, given_flags)


def open_session(name: str, branch: str | None) -> tuple[Session, str]:
    """The session, which is closed when the command exits, and the name of the branch."""
    opened_session, branch_name = open_branch(locate_session(name), branch)
    click.get_current_context().with_resource(opened_session)
    return opened_session, branch_name


def print_notice(message: str) -> None:
    click.echo(escape_control_characters(message), err=True)


def print_result(as_json: bool, data: object, text: str) -> None:
    """Print `data` as JSON, or else `text`. `data` may contain Structs, dataclasses and paths."""
    if as_json:
        click.echo(json.dumps(msgspec.to_builtins(data, enc_hook=os.fspath)))
    else:
        click.echo(escape_control_characters(text))
