"""The statistics of `compare`, a whole experiment, and the escaping of exported text."""

import csv
import json

import pytest
from support import run_command, run_json_command

from leanevo.core import statistics
from leanevo.sessions.records import Draft, Member
from leanevo.sessions.session import Session


def test_paired_test_is_the_sign_test_for_single_runs():
    first = [1] * 5 + [0] + [1] * 20
    second = [0] * 5 + [1] + [1] * 20
    origins = ["one file"] * 26
    comparison = statistics.compare_paired(first, second, origins)
    assert comparison.p == pytest.approx(14 / 64, abs=0.02)
    assert comparison.difference.low < comparison.difference.value == pytest.approx(4 / 26)
    assert statistics.compare_paired(first, first, origins).p == 1


def test_outcomes_correlated_by_file_widen_the_interval():
    outcomes = [index // 20 % 2 for index in range(200)]
    by_file = statistics.estimate_rate(outcomes, [str(index // 20) for index in range(200)])
    by_task = statistics.estimate_rate(outcomes, [str(index) for index in range(200)])
    assert by_file.value == by_task.value == 0.5
    assert by_file.high - by_file.low > 3 * (by_task.high - by_task.low)


def test_compare_matches_spend_and_resumes_without_another_evaluation(small_flags, tmp_path):
    arms = ("default", 'control:swaps="random",parents="random"', "seed", "tactic:omega")
    command = ["compare", tmp_path / "experiment", *small_flags, "--seeds", 2, "--generations", 1]
    command += [f"--arm={arm}" for arm in arms]
    report = run_json_command(*command)
    default, control, seed, omega = report["arms"]
    assert [run["seed"] for run in control["runs"]] == [0, 1]
    [omega_run] = omega["runs"]
    assert set(omega_run) == {"agent", "solved", "with_lemmas", "heartbeats_a_task"}
    assert default["rate"]["value"] > seed["rate"]["value"] and report["held_out_looks"] == 6
    assert seed["first_against_it"]["difference"]["value"] > 0
    for default_run, control_run in zip(default["runs"], control["runs"], strict=True):
        status = run_json_command("status", control_run["session"])
        assert control_run["agent"] == status["best"]
        cost_gaps = [abs(row["heartbeats"] - default_run["cost"]) for row in status["history"]]
        assert cost_gaps[-1] <= cost_gaps[0]
    assert run_json_command(*command) == report
    assert "tactic:omega" in run_command(*command).stdout


def test_export_escapes_formulas_and_markup(session_copy, tmp_path):
    formula = '=HYPERLINK("x")'
    script = "<script>alert(1)</script>"
    with Session(session_copy) as session:
        root_id = session.list_records(Member)[0].agent
        session.append_records(
            Draft("main", "mine", 1, root_id, "", "model", formula, "did not apply", script)
        )
        draft_count = len(session.list_records(Draft))
    run_command("export", session_copy, "--to", tmp_path / "out")
    results = tmp_path / "out" / "results"
    with (results / "drafts.csv").open(encoding="utf-8-sig", newline="") as file:
        csv_rows = list(csv.DictReader(file))
    json_rows = [json.loads(line) for line in (results / "drafts.jsonl").read_bytes().splitlines()]
    assert len(csv_rows) == len(json_rows) == draft_count
    assert (csv_rows[-1]["intent"], json_rows[-1]["intent"]) == (f"'{formula}", formula)
    html = (results / "report.html").read_text("utf-8")
    assert "&lt;script&gt;" in html and "<script" not in html and "http:" not in html
    assert "<polyline" in html and root_id in html
