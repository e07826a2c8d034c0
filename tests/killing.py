"""Runs a session to completion while its processes are killed at random."""

import time
from collections import Counter
from contextlib import suppress

import psutil
from support import count_rows, have_exited, start_command, wait_until

COMMAND_LINE_MARKERS = {"worker": "RunWorker", "judge": "RunJudge", "agent": "forkserver"}
PROCESS_KINDS = ["engine", "engine", *COMMAND_LINE_MARKERS]
"""The engine is chosen twice as often as each other kind."""


def _wait_for_attempts(engine, directory, additional_count):
    """Return when `additional_count` more attempts are stored, or when the engine has exited."""
    target_count = count_rows(directory, "attempts") + additional_count
    wait_until(
        lambda: count_rows(directory, "attempts") >= target_count or engine.poll() is not None
    )


def _kill_child(engine, kind):
    """Kill the engine's newest descendant of `kind`, and return whether there was one.

    If no agent is running, the newest `agent` process is the fork server."""
    marker = COMMAND_LINE_MARKERS[kind]
    descendants = psutil.Process(engine.pid).children(recursive=True)
    matches = [process for process in descendants if marker in " ".join(process.cmdline())]
    if matches:
        matches[-1].kill()
    return bool(matches)


def _kill_engine(engine, directory):
    """Kill the engine, and return the seconds until all its descendants have exited."""
    attempt_count = count_rows(directory, "attempts")
    descendants = psutil.Process(engine.pid).children(recursive=True)
    engine.kill()
    kill_time = time.monotonic()
    wait_until(lambda: have_exited(descendants), 5)
    orphan_seconds = time.monotonic() - kill_time
    engine.communicate()
    assert count_rows(directory, "attempts") >= attempt_count
    return orphan_seconds


def run_with_kills(directory, flags, random, max_kills, max_delay):
    """Return the kill counts by kind, and the longest time that a process outlived its engine.

    Each kill comes up to `max_delay` seconds after 0 to 4 more attempts are stored."""
    kill_counts = Counter()
    max_orphan_seconds = 0.0
    engine = start_command("run", directory, *flags)
    while kill_counts.total() < max_kills and engine.poll() is None:
        _wait_for_attempts(engine, directory, random.choice([0, 1, 2, 4]))
        time.sleep(random.uniform(0, max_delay))
        kind = random.choice(PROCESS_KINDS)
        if engine.poll() is not None:
            break
        with suppress(psutil.Error):  # A process can exit at any time.
            if kind == "engine":
                max_orphan_seconds = max(max_orphan_seconds, _kill_engine(engine, directory))
                engine = start_command("run", directory, *flags)
                kill_counts[kind] += 1
            elif _kill_child(engine, kind):
                kill_counts[kind] += 1
    _, stderr = engine.communicate()
    assert engine.returncode == 0, stderr
    return kill_counts, max_orphan_seconds
