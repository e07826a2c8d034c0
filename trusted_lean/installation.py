"""Installs conda-forge packages with no other tool."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

lazy import rattler

from .cache_directory import Notify, create_scratch_directory
from .threads import run_in_thread

_EXCLUDED_PACKAGES = ("c-compiler",)
"""Lean depends on a C compiler, which only native builds use."""


def _select_records(
    solution: Sequence[rattler.RepoDataRecord], specs: Sequence[str]
) -> list[rattler.RepoDataRecord]:
    """Return the records that `specs` need, without the excluded packages' dependencies."""
    records = {record.name.normalized: record for record in solution}
    selected: dict[str, rattler.RepoDataRecord] = {}
    pending = list(specs)
    while pending:
        name = re.split(r"[ <>=!\[]", pending.pop())[0]
        if name in records and name not in selected and name not in _EXCLUDED_PACKAGES:
            selected[name] = records[name]
            pending += records[name].depends
    return list(selected.values())


async def _download_packages(specs: Sequence[str], prefix: Path, notify: Notify) -> None:
    with create_scratch_directory("packages") as downloads:
        solution = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        records = _select_records(solution, specs)
        megabytes = sum(record.size or 0 for record in records) / 1e6
        notify(f"Installing {', '.join(specs)} into {prefix}: {megabytes:.0f} MB to fetch.")
        await rattler.install(
            records, prefix, cache_dir=downloads, show_progress=sys.stderr.isatty()
        )


def install_packages(specs: Sequence[str], prefix: Path, notify: Notify) -> None:
    """Install the match specifications `specs` into `prefix`, and raise rattler's errors."""
    run_in_thread(_download_packages(specs, prefix, notify))
