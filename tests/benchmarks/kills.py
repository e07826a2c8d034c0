"""Sends SIGKILL at random times to the engine, a Lean worker, the judge or an agent.

    python tests/benchmarks/kills.py [KILLS]

Small sessions run until there have been KILLS kills. Each has its own seed and task budget, so that
its results are not cached. Each is then run again without kills, and must have the same agents,
scores and spending.
"""

import signal
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path
from random import Random

sys.path.append(str(Path(__file__).parents[1]))

from killing import run_with_kills
from support import get_session_summary, run_command, start_command, write_small_tasks

from leanevo.sessions.session import Session

DEFAULT_KILL_COUNT = 100
INTERRUPT_COUNT = 10


def read_outcomes(directory):
    with Session(directory) as session:
        return set(session.fetch_rows("SELECT agent, task, reason, heartbeats FROM attempts"))


def measure_interrupt_latency(directory, random):
    """The seconds from SIGINT to the exit of a default session's engine."""
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    engine = start_command("run", directory, "--task-heartbeats", 19_999, preexec_fn=restore_sigint)
    time.sleep(random.uniform(0.5, 4))
    engine.send_signal(signal.SIGINT)
    signal_time = time.monotonic()
    _, stderr = engine.communicate()
    assert b"Interrupted" in stderr
    return time.monotonic() - signal_time


def compare_killed_session(directory, seed, max_kills):
    """Assert that kills change no result, and return the result of `run_with_kills`."""
    flags = ["--tasks", directory / "tasks.jsonl", "--generations", 2, "--seed", seed]
    flags += ["--task-heartbeats", 3000 + seed]
    killed_session = directory / f"killed-{seed}"
    control_session = directory / f"control-{seed}"
    kill_statistics = run_with_kills(killed_session, flags, Random(seed), max_kills, max_delay=0.3)
    run_command("run", control_session, *flags)
    differences = read_outcomes(killed_session) ^ read_outcomes(control_session)
    expected = get_session_summary(control_session)
    assert get_session_summary(killed_session) == expected, (seed, differences)
    return kill_statistics


def run_benchmark(directory, kill_count):
    write_small_tasks(directory / "tasks.jsonl")
    total_counts = Counter()
    max_orphan_seconds = 0.0
    session_count = 0
    while (remaining_kills := kill_count - total_counts.total()) > 0:
        counts, orphan_seconds = compare_killed_session(directory, session_count, remaining_kills)
        total_counts += counts
        max_orphan_seconds = max(max_orphan_seconds, orphan_seconds)
        session_count += 1
    print(
        f"{session_count} sessions had unchanged results after these kills: {dict(total_counts)}."
    )
    print(f"No process outlived its engine by more than {max_orphan_seconds:.2f} s.")
    max_latency = max(
        measure_interrupt_latency(directory / "default", Random(seed))
        for seed in range(INTERRUPT_COUNT)
    )
    print(
        f"The slowest of {INTERRUPT_COUNT} SIGINTs in a default session took {max_latency:.2f} s."
    )


if __name__ == "__main__":
    requested_kill_count = int(sys.argv[1]) if sys.argv[1:] else DEFAULT_KILL_COUNT
    with tempfile.TemporaryDirectory() as temporary_directory:
        run_benchmark(Path(temporary_directory), requested_kill_count)
