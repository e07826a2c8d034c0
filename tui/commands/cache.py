"""The `cache` command."""

import click

from . import options
from .options import print_result
lazy from ...core.operations.cache import clear_cache, get_cache_usage


@click.command("cache")
@click.option("--clear", is_flag=True, help="Delete every cached result. No session is affected.")
@options.as_json
def manage_cache(clear: bool, as_json: bool) -> None:
    """Show the size of the cache of Lean's results, or clear it."""
    usage = clear_cache() if clear else get_cache_usage()
    size_megabytes = usage.size_bytes / 1e6
    limit_megabytes = usage.limit_bytes / 1e6
    text = f"{usage.path} takes {size_megabytes:.1f} MB, of {limit_megabytes:.0f} allowed."
    print_result(as_json, usage, text)
