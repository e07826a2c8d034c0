"""Measures the solves and CPU time of several provers, each from an empty result cache.

    python tests/benchmarks/provers.py SESSION=AGENT… [--tasks SPEC]

Each measurement is one `leanevo eval`, by default on the held-out split, and so counts as a held-out
evaluation. It must be the agent's first on those tasks, since a session repeats no attempt. CPU time
is that of all processes, including start-up.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import measure_time

from leanevo.trusted_lean.cache_directory import get_cache_directory


def link_toolchains(temporary_cache):
    """Links the installed toolchains and compiled programs, but no results, into the cache."""
    cache_directory = get_cache_directory()
    for directory in [*cache_directory.glob("lean-*"), cache_directory / "programs"]:
        (temporary_cache / directory.name).symlink_to(directory)


def measure_prover(prover, flags):
    """Returns the JSON result of `leanevo eval` for `SESSION=AGENT`, and its CPU seconds."""
    command = [sys.executable, "-P", "-m", "leanevo.tui", "eval", *prover.split("=", 1), "--json"]
    with tempfile.TemporaryDirectory() as temporary_cache, measure_time() as timing:
        link_toolchains(Path(temporary_cache))
        environment = os.environ | {"LEANEVO_CACHE": temporary_cache}
        output = subprocess.check_output([*command, *flags], env=environment)
    return json.loads(output), timing["cpu"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("provers", nargs="+")
    arguments, flags = parser.parse_known_args()
    for prover in arguments.provers:
        result, cpu_seconds = measure_prover(prover, flags)
        print(
            f"{prover}: {result['solved']} of {result['total']},",
            f"{result['heartbeats']:,} heartbeats, {cpu_seconds:.0f} s of CPU.",
            flush=True,
        )


if __name__ == "__main__":
    main()
