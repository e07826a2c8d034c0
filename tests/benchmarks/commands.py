"""Times each command and each view, on a default session and on one ten times its size.

    python tests/benchmarks/commands.py SESSION

SESSION is a finished default session. The large session repeats its records: ten times the tasks in
the pool and in each benchmark, and ten times the generations, so a hundred times the archive's
attempts. Its steps are repeated for each generation only. A time is the best of three runs. Memory
is the peak of the command's largest process, or of this one if that is higher. Commands whose time
is dominated by Lean are measured by other benchmarks.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from workbench import measure_workbench

from leanevo.core import branches
from leanevo.core.agents.workspace import Workspace
from leanevo.sessions.directories import locate_session
from leanevo.sessions.records import Attempt, Benchmark, Draft, Generation, Member, TaskRecord
from leanevo.sessions.session import Session

SCALE_FACTOR = 10
RUN_COUNT = 3
SLOW_RUN_SECONDS = 5
"""A command that takes longer is not repeated."""
COPY_STEPS_SQL = """INSERT INTO steps
    SELECT ?, terms, task, number, call, place, sent, arguments, error, answer, heartbeats, tokens
    FROM steps WHERE agent = ?"""


def list_copy_ids(task_id):
    return [task_id, *(f"{index}{task_id}" for index in range(1, SCALE_FACTOR))]


def replicate_tasks(source, target):
    tasks = []
    for task in source.list_records(TaskRecord):
        for copy_id in list_copy_ids(task.id):
            tasks.append(replace(task, id=copy_id, name=f"{task.name}_{copy_id}"))
    target.append_records(*tasks)
    target.fetch_rows("DELETE FROM benchmarks")
    for benchmark in source.list_records(Benchmark):
        task_ids = []
        for task_id in benchmark.tasks:
            task_ids += list_copy_ids(task_id)
        target.append_records(replace(benchmark, tasks=task_ids))


def replicate_attempts(source, target, source_agent_id, target_agent_id):
    attempts = []
    for attempt in source.list_records(Attempt, agent=source_agent_id):
        for copy_id in list_copy_ids(attempt.task):
            attempts.append(replace(attempt, agent=target_agent_id, task=copy_id))
    target.append_records(*attempts)


def replicate_generations(source, target, copy_index):
    """Append a copy of every generation. Copy 0 only adds attempts to the original agents."""
    members = source.list_records(Member)
    generations = source.list_records(Generation)
    generation_offset = copy_index * len(generations)
    extra_files = {"notes.md": str(copy_index)} if copy_index else {}
    copy_ids = {}
    for member in members:
        agent = Workspace({**branches.load_workspace(source, member.agent).files, **extra_files})
        copy_ids[member.agent] = agent.id
        replicate_attempts(source, target, member.agent, agent.id)
        if copy_index == 0:
            continue
        number = member.generation + generation_offset
        parent_id = copy_ids.get(member.parent, members[-1].agent)
        target.fetch_rows(COPY_STEPS_SQL, agent.id, member.agent)
        target.append_records(
            agent.agent_record,
            Draft("main", f"copy/{agent.id}", number, parent_id, agent.id, "synthesis", "a copy"),
            replace(member, agent=agent.id, parent=parent_id, generation=number),
        )
    for generation in generations:
        number = generation.number + generation_offset
        champion_id = copy_ids[generation.champion]
        target.append_records(replace(generation, number=number, champion=champion_id))


def create_large_session(source, directory):
    target = Session(shutil.copytree(source.directory, directory))
    replicate_tasks(source, target)
    for copy_index in range(SCALE_FACTOR):
        replicate_generations(source, target, copy_index)
    return target


def time_command(arguments, set_up=None):
    """The best time and its peak memory, as text. `set_up` is called before each run."""
    command = [Path(sys.executable).with_name("leanevo"), *map(str, arguments)]
    measurements = []
    for _ in range(RUN_COUNT):
        if set_up:
            set_up()
        start_time = time.perf_counter()
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, wait_status, usage = os.wait4(process.pid, 0)
        elapsed_seconds = time.perf_counter() - start_time
        assert wait_status == 0, arguments
        measurements.append((elapsed_seconds, usage.ru_maxrss / 1000))
        if elapsed_seconds > SLOW_RUN_SECONDS:
            break
    best_seconds, megabytes = min(measurements)
    return f"{best_seconds:6.2f} s {megabytes:4.0f} MB"


def time_session_commands(session, temporary_directory):
    """The result of `time_command` for each command, by name."""
    task_id = session.get_last(Benchmark, version=0).tasks[0]
    arguments_by_command = {
        "status": [],
        "pause": [],
        "stop": [],
        "budget": ["--max-heartbeats", 10**12],
        "run": [],
        "eval": ["best", "--tasks", "builtin:validation"],
        "step": ["seed", task_id],
        "fork": ["best"],
    }
    timings = {}
    for name, arguments in arguments_by_command.items():
        timings[name] = time_command([name, session.directory, *arguments])

    export_directory = temporary_directory / "export"
    remove_export = partial(shutil.rmtree, export_directory, ignore_errors=True)
    export_arguments = ["export", session.directory, "--to", export_directory]
    timings["export"] = time_command(export_arguments, set_up=remove_export)

    copy_directory = temporary_directory / "copy"
    copy_session = partial(shutil.copytree, session.directory, copy_directory)
    timings["delete"] = time_command(["delete", copy_directory, "--yes"], set_up=copy_session)
    return timings


def print_session_size(session):
    session.fetch_rows("PRAGMA wal_checkpoint(TRUNCATE)")
    row_counts = []
    for table in ("tasks", "members", "attempts", "steps"):
        row_count = session.fetch_value(f"SELECT count(*) FROM {table}")
        row_counts.append(f"{row_count:,} {table}")
    megabytes = session.path.stat().st_size / 1e6
    print(f"{session.name}: {', '.join(row_counts)}, {megabytes:.0f} MB.")


def run_benchmark(session_name, temporary_directory):
    for arguments in (["--help"], ["list"], ["cache"], ["tasks", "builtin"], ["doctor"]):
        print(f"{' '.join(arguments):<14}", time_command(arguments))
    small_directory = shutil.copytree(locate_session(session_name), temporary_directory / "small")
    small_session = Session(small_directory)
    large_session = create_large_session(small_session, temporary_directory / "large")
    for session in (small_session, large_session):
        print_session_size(session)
        measure_workbench(session, 80, 24)
    small_timings = time_session_commands(small_session, temporary_directory)
    large_timings = time_session_commands(large_session, temporary_directory)
    for name in small_timings:
        print(f"{name:<14}  {small_timings[name]}  {large_timings[name]}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory_name:
        run_benchmark(sys.argv[1], Path(directory_name))
