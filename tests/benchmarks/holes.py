"""Compares `leanevo prove` on a file of 20 holes with plain `lean` and `try?` in each hole.

    python tests/benchmarks/holes.py [FILE.lean]

The result cache is empty. Plain `lean` has the same heartbeats for each hole, and every core.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import measure_time

from leanevo.core.config.settings import Settings
from leanevo.trusted_lean.verifier import prepare_launch


def run_prove(path, programs):
    """The report of `leanevo prove`, and its timing."""
    command = [sys.executable, "-P", "-m", "leanevo.tui", "prove", path, "--json"]
    with tempfile.TemporaryDirectory() as cache_directory:
        (Path(cache_directory) / "programs").symlink_to(programs.directory.parent)
        overrides = {"LEANEVO_CACHE": cache_directory, "PATH": str(programs.toolchain.lean.parent)}
        with measure_time() as timing:
            stdout = subprocess.check_output(command, env=os.environ | overrides)
    return json.loads(stdout), timing


def run_try_tactic(path, programs):
    """The number of lines on which `try?` fails, and the timing."""
    heartbeat_option = f"-DmaxHeartbeats={Settings().task_heartbeats}"
    command = [programs.toolchain.lean, "--stdin", "--json", heartbeat_option]
    source = path.read_text("utf-8").replace("sorry", "try?")
    with measure_time() as timing:
        stdout = subprocess.run(command, input=source.encode(), capture_output=True).stdout
    messages = [json.loads(line) for line in stdout.splitlines()]
    error_lines = {message["pos"]["line"] for message in messages if message["severity"] == "error"}
    return len(error_lines), timing


def print_result(name, closed_count, hole_count, timing):
    duration = f"{timing['wall']:.1f} s ({timing['cpu']:.1f} s of CPU)"
    print(f"{name:<6} closes {closed_count} of {hole_count} in {duration}.")


def run_benchmark(path):
    programs = prepare_launch(Settings().verifier_options, print).programs
    report, prove_timing = run_prove(path, programs)
    failure_count, try_timing = run_try_tactic(path, programs)
    hole_count = report["total"]
    print_result("prove", report["closed"], hole_count, prove_timing)
    print_result("try?", hole_count - failure_count, hole_count, try_timing)


if __name__ == "__main__":
    run_benchmark(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("holes.lean"))
