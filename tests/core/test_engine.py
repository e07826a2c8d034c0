"""End-to-end sessions on a small pool, run through the command line."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from random import Random

import psutil
import pytest
from killing import run_with_kills
from support import (
    DATA,
    count_rows,
    have_exited,
    run_command,
    run_json_command,
    start_command,
    wait_until,
)

from leanevo import trusted_lean
from leanevo.core import api
from leanevo.core.reports.branch_state import get_branch_state
from leanevo.sessions.records import (
    Attempt,
    Benchmark,
    Charge,
    Draft,
    Event,
    Generation,
    Member,
    TaskRecord,
)
from leanevo.sessions.session import Session


def read_status(directory):
    """The output of `status --json`, without starting a process."""
    with api.Session(directory) as session:
        return session.status()


def read_state(directory, branch="main"):
    with Session(directory) as session:
        state, _ = get_branch_state(session, branch)
    return state


def read_results(directory):
    status = read_status(directory)
    return {key: status[key] for key in ("agents", "coefficient", "champion", "spent")}


def read_records(directory, record_type, **column_values):
    with Session(directory) as session:
        return session.list_records(record_type, **column_values)


def write_statements(path, claims):
    rows = [json.dumps({"formal_statement": f"theorem t {claim} := by"}) for claim in claims]
    path.write_text("\n".join(rows))
    return path


def test_evolution_beats_the_seed_on_held_out_tasks_and_hardens_the_benchmark(session_copy):
    seed_report = run_json_command("eval", session_copy, "seed")
    champion_report = run_json_command("eval", session_copy, "champion")
    assert champion_report["solved"] > seed_report["solved"]
    assert champion_report["total"] == 13
    status = read_status(session_copy)
    assert status["benchmark_version"] >= 1
    assert status["held_out_looks"] == 2
    assert (status["state"], status["generation"]) == ("finished", 3)
    assert status["agents"][0]["parent"] is None


def test_scores_and_coefficients_follow_from_the_attempts(finished_session):
    benchmarks = read_records(finished_session, Benchmark)
    generations = read_records(finished_session, Generation)
    attempts = read_records(finished_session, Attempt)
    solves = {(attempt.agent, attempt.task) for attempt in attempts if attempt.solved}

    def compute_solve_rate(agent, benchmark):
        return sum((agent, task) in solves for task in benchmark.tasks) / len(benchmark.tasks)

    for member in read_records(finished_session, Member):
        assert member.rate == compute_solve_rate(member.agent, benchmarks[member.benchmark])
        assert member.rate <= generations[member.generation].rate
    for previous, current in pairwise(benchmarks):
        champion = generations[current.generation].champion
        previous_rate = compute_solve_rate(champion, previous)
        current_rate = max(compute_solve_rate(champion, current), 0.1)
        expected = previous.coefficient * previous_rate / current_rate
        assert current.coefficient == pytest.approx(expected)


def test_evolution_attempts_no_held_out_task(finished_session):
    held_out_tasks = read_records(finished_session, TaskRecord, split="held-out")
    attempted_ids = {attempt.task for attempt in read_records(finished_session, Attempt)}
    assert held_out_tasks
    assert attempted_ids.isdisjoint(task.id for task in held_out_tasks)


def test_every_attempt_is_charged(finished_session):
    charges = read_records(finished_session, Charge)
    last_generation = read_records(finished_session, Generation)[-1]
    assert sum(charge.heartbeats for charge in charges) == last_generation.heartbeats
    charged_amounts = {(charge.key.partition("/")[2], charge.heartbeats) for charge in charges}
    for attempt in read_records(finished_session, Attempt):
        attempt_key = f"{attempt.agent}/{attempt.terms}/{attempt.task}"
        assert (attempt_key, attempt.heartbeats) in charged_amounts


def test_kills_caps_and_worker_counts_change_no_result(small_flags, finished_session, tmp_path):
    directory = tmp_path / "session"
    capped_flags = ["--generations", 3, "--max-heartbeats", 6000, "--workers", 1]
    status = run_json_command("run", directory, *small_flags, *capped_flags)
    assert status["state"] == "capped"
    assert 2000 < status["spent"]["heartbeats"] <= 6000
    flags = ["--max-heartbeats", 10**9, "--workers", 2]
    kill_counts, _ = run_with_kills(directory, flags, Random(1), max_kills=8, max_delay=0.05)
    assert kill_counts["engine"] > 0
    assert read_results(directory) == read_results(finished_session)


def test_finished_session_can_be_moved_replayed_and_extended(session_copy, finished_session):
    assert run_json_command("replay", session_copy)["identical"]
    status = run_json_command("run", session_copy, "--generations", 4)
    original_agents = read_status(finished_session)["agents"]
    assert status["generation"] == 4
    assert status["agents"][: len(original_agents)] == original_agents


def test_paper_preset_reruns_the_champion_on_the_new_benchmark(small_flags, tmp_path):
    directory = tmp_path / "session"
    flags = ["--generations", 1, "--preset", "paper"]
    status = run_json_command("run", directory, *small_flags, *flags)
    assert status["benchmark_version"] == 1
    attempts = read_records(directory, Attempt, agent=status["champion"])
    counts_by_config = Counter(attempt.terms for attempt in attempts)
    assert len(counts_by_config) == 2
    assert 12 in counts_by_config.values()


def test_concurrent_children_are_archived_in_draft_order_and_kappa_0_fixes_the_benchmark(
    small_flags, tmp_path
):
    config_path = tmp_path / "config.toml"
    config_path.write_text(small_flags[1].read_text() + 'width = 2\nsearch = "sequential"\n')
    directory = tmp_path / "session"
    flags = ["--config", config_path, "--generations", 2, "--kappa", 0]
    status = run_json_command("run", directory, *flags)
    seed, *children = status["agents"]
    drafted_ids = [draft.child for draft in read_records(directory, Draft, refusal="")]
    assert [child["id"] for child in children] == drafted_ids
    assert [child["parent"] for child in children[:2]] == [seed["id"], seed["id"]]
    assert (status["benchmark_version"], status["coefficient"]) == (0, 1)


def test_pause_advance_resume_and_stop(session_copy):
    engine = start_command("run", session_copy, "--generations", 500)
    wait_until(lambda: read_state(session_copy) == "running")
    assert "already running" in run_command("run", session_copy, status=2).stderr

    assert run_json_command("pause", session_copy)["state"] == "paused"
    time.sleep(2)  # Steps in progress finish.
    paused_step_count = count_rows(session_copy, "steps")
    paused_generation = read_status(session_copy)["generation"]
    time.sleep(0.5)
    assert count_rows(session_copy, "steps") == paused_step_count

    run_command("advance", session_copy)
    wait_until(lambda: read_state(session_copy) == "paused")
    assert read_status(session_copy)["generation"] == paused_generation + 1

    assert run_json_command("resume", session_copy)["state"] == "running"
    assert run_json_command("stop", session_copy)["state"] == "stopped"
    engine.communicate(timeout=30)
    assert engine.returncode == 0


@pytest.mark.parametrize(
    ("signal_number", "sigint_handler"),
    [(signal.SIGINT, signal.SIG_DFL), (signal.SIGTERM, signal.SIG_IGN)],
)
def test_sigint_and_sigterm_stop_the_engine_cleanly(session_copy, signal_number, sigint_handler):
    """A shell script starts its background jobs with SIGINT ignored."""

    def set_sigint_handler():
        signal.signal(signal.SIGINT, sigint_handler)

    engine = start_command("run", session_copy, "--generations", 500, preexec_fn=set_sigint_handler)
    engine_process = psutil.Process(engine.pid)
    wait_until(lambda: count_rows(session_copy, "searches") > 6 and engine_process.children())
    descendants = engine_process.children(recursive=True)
    engine.send_signal(signal_number)
    _, stderr = engine.communicate(timeout=30)
    assert b"Traceback" not in stderr
    assert read_state(session_copy) == "stopped"
    wait_until(lambda: have_exited(descendants), 5)


def test_fork_has_its_own_archive_settings_and_budget(session_copy):
    main_results = read_results(session_copy)
    source_agent = main_results["agents"][2]
    flags = ["--generations", 2, "--kappa", 0, "--max-heartbeats", 10**7]
    fork_report = run_json_command("fork", session_copy, source_agent["id"], *flags)
    assert fork_report == {"branch": "fork-1", "running": False}
    assert read_state(session_copy, "fork-1") == "ready"

    status = run_json_command("run", session_copy, "--branch", "fork-1")
    root_agent = status["agents"][0]
    assert (root_agent["id"], root_agent["score"]) == (source_agent["id"], source_agent["score"])
    assert (status["generation"], status["benchmark_version"]) == (2, 0)
    assert status["caps"]["heartbeats"] == 10**7
    assert read_results(session_copy) == main_results
    main_summary, fork_summary = status["at_equal_spend"]
    assert (main_summary["branch"], fork_summary["branch"]) == ("main", "fork-1")
    assert main_summary["spend"] == fork_summary["spend"]


def test_branches_run_concurrently(session_copy):
    run_command("budget", session_copy, "--generations", 500)
    run_command("resume", session_copy)
    fork_report = run_json_command("fork", session_copy, "seed", "--name", "b", "--generations", 1)
    assert fork_report["running"]
    wait_until(lambda: read_state(session_copy, "b") == "finished")
    assert read_state(session_copy) == "running"


def test_changed_verifier_stops_scoring_until_every_solve_is_rechecked(session_copy, tmp_path):
    source_root = Path(trusted_lean.__file__).parents[1]
    package_copy = tmp_path / "installed" / "leanevo"
    for package in ("agents_seed", "core", "sessions", "trusted_lean", "tui"):
        shutil.copytree(source_root / package, package_copy / package)
    (package_copy / "__init__.py").touch()
    with (package_copy / "trusted_lean" / "results.py").open("a") as file:
        file.write("# changed\n")
    environment = os.environ | {"PYTHONPATH": str(package_copy.parent)}

    process = run_command("run", session_copy, "--generations", 4, status=1, env=environment)
    assert "--recheck" in process.stderr
    assert read_records(session_copy, Event, kind="verifier_changed")
    assert count_rows(session_copy, "generations") == 4
    assert run_json_command("run", session_copy, "--recheck", env=environment)["generation"] == 4


def test_externally_modified_settings_stop_scoring(session_copy):
    with closing(sqlite3.connect(session_copy / "session.db")) as connection, connection:
        connection.execute("UPDATE settings SET settings = replace(settings, '4000', '9000')")
    process = run_command("run", session_copy, "--generations", 4, status=1)
    assert "changed outside" in process.stderr
    assert read_records(session_copy, Event, kind="settings_changed")


def test_no_sandbox_is_recorded_and_not_inherited_by_the_next_run(session_copy):
    assert read_status(session_copy)["sandboxed"]
    status = run_json_command("run", session_copy, "--generations", 4, "--no-sandbox")
    assert not status["sandboxed"]
    run_command("run", session_copy, "--generations", 5)
    assert len(read_records(session_copy, Event, kind="no_sandbox")) == 1


def test_exported_agent_can_be_evaluated_and_its_certificates_compile(
    session_copy, launch, tmp_path
):
    output_directory = tmp_path / "export"
    report = run_json_command("export", session_copy, "champion", "--to", output_directory)
    certificates = sorted((output_directory / "certificates").iterdir())
    assert len(certificates) == report["certificates"] > 5
    assert subprocess.run([launch.programs.toolchain.lean, certificates[-1]]).returncode == 0
    assert run_json_command("eval", session_copy, output_directory)["agent"] == report["agent"]


def test_agent_exported_by_version_0_4_still_runs(session_copy, tmp_path):
    claims = [
        "(a b : Nat) (h : a < b) : a ≤ b",
        "(xs : List Nat) : xs.foldr (· :: ·) [] = xs",
        "(xs : List Nat) (a : Nat) : xs.foldl (fun n _ => n + 1) a = xs.length + a",
    ]
    tasks_path = write_statements(tmp_path / "tasks.jsonl", claims)
    report = run_json_command("eval", session_copy, DATA / "exported_0_4", "--tasks", tasks_path)
    assert (report["solved"], report["total"]) == (3, 3)


def test_eval_uses_every_row_and_counts_an_invalid_one_as_unsolved(session_copy, tmp_path):
    claims = ["(a : Nat) : a < a + 1", "(a : Nat) : a < a", ": Nope.x = 1"]
    tasks_path = write_statements(tmp_path / "tasks.jsonl", claims)
    original_results = read_results(session_copy)
    report = run_json_command("eval", session_copy, "tactic:omega", "--tasks", tasks_path)
    assert (report["solved"], report["total"], report["invalid"]) == (1, 3, 1)
    assert read_results(session_copy) == original_results


def test_step_changes_a_live_attempt_and_no_score(session_copy):
    original_results = read_results(session_copy)
    original_attempt_count = count_rows(session_copy, "attempts")
    live_report = run_json_command("step", session_copy, "seed", "form2_1", "--live")
    assert live_report["verdict"]["outcome"] == "rejected"

    report = run_json_command("step", session_copy, "seed", "form2_1", "--change", 1, "omega")
    assert [step["sent"] for step in report["steps"]] == ["omega", "by\n  omega"]
    assert report["steps"][0]["place"] == "tactics.py:9:simp"
    assert report["verdict"]["outcome"] == "solved"
    assert read_results(session_copy) == original_results
    assert count_rows(session_copy, "attempts") == original_attempt_count


def test_manually_edited_agent_joins_the_archive_and_the_replay(session_copy, tmp_path):
    editor_script = tmp_path / "editor.py"
    editor_script.write_text(
        "import pathlib, sys\n"
        "path = pathlib.Path(sys.argv[1])\n"
        "path.write_text(path.read_text().replace('\"simp\"', '\"grind\"'))\n"
    )
    environment = os.environ | {"EDITOR": f"{sys.executable} {editor_script}"}
    report = run_json_command("edit", session_copy, "seed", env=environment)
    assert '+    return goal.close("grind"' in report["diff"]
    assert "passed" in report["result"]

    seed, *children = run_json_command("run", session_copy, "--generations", 5)["agents"]
    edited_agent = next(child for child in children if child["id"] == report["child"])
    assert (edited_agent["drafter"], edited_agent["parent"]) == ("hand", seed["id"])
    assert edited_agent["score"] > seed["score"]
    assert run_json_command("replay", session_copy)["identical"]


def test_excluded_task_is_omitted_and_invalid_task_is_counted(small_flags, tmp_path):
    invalid_tasks_path = tmp_path / "Invalid.lean"
    invalid_tasks_path.write_text("theorem broken : Nope.x := sorry")
    config_path = tmp_path / "config.toml"
    config_path.write_text('exclude = "form0_1"\ngenerations = 0\n')
    valid_tasks_path = small_flags[1].with_name("tasks.jsonl")
    directory = tmp_path / "session"
    task_flags = ["--tasks", valid_tasks_path, "--tasks", invalid_tasks_path]
    status = run_json_command("run", directory, "--config", config_path, *task_flags)
    assert status["set_aside"] == 1
    assert count_rows(directory, "tasks") == 40
