"""The commands' output, error messages and exit codes."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from support import DATA, create_error_response, read_rows, run_command, run_json_command

from leanevo.sessions.directories import get_sessions_directory
from leanevo.tui import cli

NOT_A_DATABASE = "not a database, though long enough " * 9


def parse_json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["status", "nowhere"], "no session"),
        (["status", "a b"], "not a session name"),
        (["status", "{session}", "--branch", "x"], "no branch 'x'"),
        (["status", "{tmp}/damaged"], "cannot be read"),
        (["eval", "{session}", "nobody"], "no unique agent"),
        (["eval", "{session}", "seed", "--tasks", "builtin:nope"], "No split"),
        (["step", "{session}", "seed", "nope"], "no task"),
        (["fork", "{session}", "seed", "--name", "main"], "taken"),
        (["run", "{session}", "--seed", "5"], "cannot change"),
        (["run", "new", "--generations", "-1"], "generations"),
        (["run", "new", "--generations", "many"], "not a valid integer"),
        (["run", "new", "--search", "lucky"], "search"),
        (["run", "new", "--preset", "papre"], "preset"),
        (["run", "new", "--max-usd", "nan"], "max_usd"),
        (["run", "new", "--tasks", "{tmp}/none.jsonl"], "none.jsonl"),
        (["run", "new", "--start", "nobody"], "no agent"),
        (["run", "new", "--config", "{tmp}/none.toml"], "none.toml"),
        (["run", "new", "--config", "{tmp}/typo.toml"], "Did you mean kappa"),
        (["run", "new", "--config", "{tmp}/damaged/session.db"], "not TOML"),
        (["run", "new", "--model", "m", "--api-base", "http://u:secret@127.0.0.1/"], "cannot hold a key"),
        (["run", "new", "--drafter", "model"], "needs a model"),
        (["check", "{tmp}/typo.toml"], "line 1"),
        (["check", "{tmp}"], "Cannot read"),
        (["delete", "{session}"], "--yes"),
        (["tui"], "needs a terminal"),
        (["run", "new", "--improver", "{tmp}/typo.toml"], "no improver"),
        (["compare", "new", "--arm", "lucky"], "no arm"),
        (["compare", "new", "--arm", "a:kapa=1"], "Did you mean kappa"),
        (["compare", "new", "--arm", "seed"], "No arm evolves"),
        (["run", "new", "--cluster", "tcp://head.invalid:8786"], "must begin with tls://"),
        (["run", "new", "--cluster", "head"], "scheduler's address"),
        (["run", "new", "--tasks", "builtin@4"], "no level 4"),
        (["prove", "{tmp}/none.lean"], "Cannot read"),
        (["prove", "{tmp}/none.lean", "--agent", "best"], "--session"),
        (["frobnicate"], "No such command"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)  # fmt: skip
def test_invalid_input_prints_one_line_and_exits_with_2(
    finished_session, tmp_path, monkeypatch, capfd, arguments, expected_message
):
    (tmp_path / "typo.toml").write_text("kapa = 1\n")
    (tmp_path / "damaged").mkdir()
    (tmp_path / "damaged" / "session.db").write_text(NOT_A_DATABASE)
    arguments = [argument.format(session=finished_session, tmp=tmp_path) for argument in arguments]
    monkeypatch.setattr(sys, "argv", ["leanevo", *arguments])
    with pytest.raises(SystemExit) as exit_info:
        cli.main()
    stdout, stderr = capfd.readouterr()
    assert (exit_info.value.code, stdout) == (2, "")
    assert len(stderr.splitlines()) == 1
    assert expected_message in stderr
    assert "secret" not in stderr
    assert not (get_sessions_directory() / "new").exists()


def test_session_directory_below_a_file_is_refused(tmp_path):
    (tmp_path / "file").touch()
    stderr = run_command("run", tmp_path / "file" / "session", status=2).stderr
    assert stderr.splitlines()[-1].startswith("leanevo: Cannot create a session")


@pytest.mark.parametrize("arguments", [["--help"], ["status", "{session}"]], ids=["help", "status"])
def test_help_and_status_import_no_slow_library(finished_session, arguments):
    arguments = [argument.format(session=finished_session) for argument in arguments]
    script = "import sys; from leanevo.tui.cli import main; main(); print(*sys.modules)"
    stdout = subprocess.check_output([sys.executable, "-P", "-c", script, *arguments], text=True)
    imported_modules = set(stdout.splitlines()[-1].split())
    assert "click" in imported_modules
    assert imported_modules.isdisjoint({"litellm", "numpy", "pydantic", "textual"})


def test_check_reports_each_line_in_order_and_writes_certificates(tmp_path):
    cases_path = DATA / "light_checks.jsonl"
    process = run_command("check", cases_path, "--json", "--certificates", tmp_path)
    reports = parse_json_lines(process.stdout)
    expected_ids = [case["id"] for case in read_rows(cases_path.name)]
    assert [report["id"] for report in reports] == expected_ids
    for report in reports:
        is_solved = report["verdict"] == "solved"
        assert (report["reason"] == "") == is_solved
        assert ("certificate" in report) == is_solved
    certificates = {report["certificate"] for report in reports if "certificate" in report}
    assert certificates == {str(path) for path in tmp_path.iterdir()}
    assert len(certificates) == 69


def test_control_characters_from_a_file_are_escaped(tmp_path):
    case = {"id": "a\x1b]0;title\x07", "statement": "theorem t : Nope.x", "proof": "x"}
    cases_path = tmp_path / "cases.jsonl"
    cases_path.write_text(json.dumps(case))
    stdout = run_command("check", cases_path).stdout
    assert "\x1b" not in stdout
    assert "a␛]0;title" in stdout
    assert "invalid_task" in stdout


def test_tasks_lists_a_split():
    listings = parse_json_lines(run_command("tasks", "builtin:held-out", "--json").stdout)
    assert len(listings) == 244
    assert list(listings[0]) == ["name", "split", "level", "domain", "id", "statement", "file"]


def test_tasks_check_reports_elaboration_errors(tmp_path):
    tasks_path = tmp_path / "tasks.jsonl"
    tasks_path.write_text(json.dumps({"formal_statement": "theorem t : Nope.x := by"}))
    listing = run_json_command("tasks", tasks_path, "--check")
    assert listing["elaborates"] is False
    assert "Nope" in listing["error"]


def test_sessions_are_listed_and_deleted_by_name(finished_session):
    directory = shutil.copytree(finished_session, get_sessions_directory() / "named")
    rows = parse_json_lines(run_command("list", "--json").stdout)
    states = {row["session"]: row["state"] for row in rows}
    assert states["named"] == "finished"
    report = run_json_command("delete", "named", "--yes")
    assert report == {"deleted": str(directory), "unsaved_edits": []}
    assert not directory.exists()


def test_corrupt_cache_can_be_cleared(tmp_path):
    (tmp_path / "results.db.leanevo").touch()
    database_path = tmp_path / "results.db"
    database_path.write_text(NOT_A_DATABASE)
    environment = os.environ | {"LEANEVO_CACHE": str(tmp_path), "LEANEVO_CACHE_MB": "7"}
    assert run_json_command("cache", env=environment)["bytes"] > 0
    assert run_json_command("cache", "--clear", env=environment)["limit"] == 7_000_000
    assert database_path.read_bytes().startswith(b"SQLite")


def test_doctor_reports_a_model_that_rejects_its_key(server):
    server.set_responses(create_error_response(401, "Wrong key"))
    report = run_json_command("doctor", "--model", "m", "--api-base", server.address, status=1)
    failures = [check for check in report["checks"] if not check["ok"]]
    assert [failure["check"] for failure in failures] == ["model"]
    assert "Wrong key" in failures[0]["detail"]
