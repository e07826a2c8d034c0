"""Measures and clears the cache of Lean's results."""

from pathlib import Path

import msgspec

from ...sessions.journal import choose_journal_mode
from ...trusted_lean import cache


class CacheUsage(msgspec.Struct, frozen=True):
    path: Path
    size_bytes: int = msgspec.field(name="bytes")
    limit_bytes: int = msgspec.field(name="limit")


def get_cache_usage() -> CacheUsage:
    return CacheUsage(cache.get_database_path(), cache.measure_size(), cache.get_size_limit())


def clear_cache() -> CacheUsage:
    """Delete every cached result, and return the usage after that. No session is affected."""
    cache.clear_results(choose_journal_mode(cache.get_database_path()))
    return get_cache_usage()
