"""Measures CPU time by component on a cluster, which bounds the workers that one engine can use.

    python tests/benchmarks/cluster.py [FLAGS OF leanevo run]

One session runs from an empty cache, by default for a generation, with a scheduler and one worker
on 127.0.0.1. The engine and the scheduler each have one thread, so neither can take more than a core.
"""

import os
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import psutil

sys.path.append(str(Path(__file__).parents[1]))

from clusters import LoopbackCluster
from support import count_rows, start_command, wait_until

from leanevo.trusted_lean.cache_directory import get_cache_directory


def sample_cpu_seconds(engine, scheduler, worker):
    """Return cumulative CPU seconds by component and process id."""
    cpu_seconds = {}
    with suppress(psutil.Error):
        processes_by_component = {
            "engine": [engine],
            "scheduler": [scheduler],
            "judge": [child for child in engine.children() if "RunJudge" in str(child.cmdline())],
            "Dask worker": [worker],
            "Lean": worker.children(),
        }
        for component, processes in processes_by_component.items():
            for process in processes:
                times = process.cpu_times()
                cpu_seconds[component, process.pid] = times.user + times.system
    return cpu_seconds


def measure_session(cluster, session_directory, flags):
    """Return CPU seconds by component, from the first attempt to the end of the session."""
    scheduler = cluster.start_scheduler()
    worker = cluster.start_worker()
    engine = start_command("run", session_directory, "--cluster", cluster.address, *flags)
    wait_until(lambda: count_rows(session_directory, "attempts"))
    engine_process = psutil.Process(engine.pid)
    initial_seconds = sample_cpu_seconds(engine_process, scheduler, worker)
    final_seconds = {}
    while engine.poll() is None:
        final_seconds |= sample_cpu_seconds(engine_process, scheduler, worker)
        time.sleep(0.2)
    assert engine.returncode == 0, engine.stderr.read()
    totals = Counter()
    for (component, pid), seconds in final_seconds.items():
        totals[component] += seconds - initial_seconds.get((component, pid), 0)
    return totals


def run_benchmark(scratch_directory, flags):
    user_cache = get_cache_directory()
    for path in [*user_cache.glob("lean-*"), user_cache / "programs"]:
        (scratch_directory / path.name).symlink_to(path)
    os.environ["LEANEVO_CACHE"] = str(scratch_directory)
    session_directory = scratch_directory / "session"
    with LoopbackCluster(scratch_directory) as cluster:
        totals = measure_session(cluster, session_directory, flags)
    with closing(sqlite3.connect(scratch_directory / "results.db")) as db:
        (request_count,) = db.execute("SELECT count(*) FROM results").fetchone()
    step_count = count_rows(session_directory, "steps")
    print(f"{step_count:,} steps, and {request_count:,} requests to Lean.")
    for component, seconds in totals.items():
        print(
            f"{component:<12} {seconds:6.1f} s, {1000 * seconds / request_count:5.2f} ms a request; "
            f"Lean takes {totals['Lean'] / seconds:.1f} times that"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run_benchmark(Path(scratch), sys.argv[1:] or ["--generations", 1])
