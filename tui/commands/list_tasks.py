"""The `tasks` command."""

from typing import Any

import click

from ..text import collapse_whitespace
from . import options
from .options import print_notice, print_result
lazy from ...core.operations.list_tasks import TaskListing, list_tasks


@click.command("tasks")
@click.argument("spec", nargs=-1, required=True)
@click.option("--check", is_flag=True, help="Also elaborate each task.")
@options.column
@options.project
@options.workers
@options.no_sandbox
@options.as_json
def print_tasks(spec: tuple[str, ...], check: bool, as_json: bool, **flags: Any) -> None:
    """List tasks."""
    listings = list_tasks(spec, options.collect_settings(flags), print_notice, check=check)
    for listing in listings:
        print_result(as_json, listing, _format_listing(listing))
    if check:
        valid_count = sum(listing.elaborates is True for listing in listings)
        print_notice(f"{valid_count} of {len(listings)} tasks elaborate.")


def _format_listing(listing: TaskListing) -> str:
    line = f"{listing.split:<11} L{listing.level} {listing.domain:<17} {listing.name}"
    if isinstance(listing.error, str):
        return f"{line}  ✗ {collapse_whitespace(listing.error)}"
    return line
