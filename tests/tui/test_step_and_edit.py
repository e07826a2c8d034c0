"""`step` and `edit` count held-out evaluations, and lose no edit."""

import json
import os
import shlex
from pathlib import Path

from support import run_command, run_json_command

from leanevo.core.reports import lineage
from leanevo.core.reports.agent_comparison import compare_agents
from leanevo.core.reports.error_log import ErrorFilter, get_newest_row, list_errors
from leanevo.core.reports.snapshot import Snapshot
from leanevo.core.reports.tools import list_tools
from leanevo.core.tasks import held_out
from leanevo.sessions.records import TaskRecord
from leanevo.sessions.session import Session

NONBLOCKING_EDITOR = {"EDITOR": "true"}


def test_each_held_out_evaluation_is_counted_and_announced(session_copy):
    with Session(session_copy) as session:
        task = session.get_last(TaskRecord, split="held-out").id
        train_task = session.get_last(TaskRecord, split="train").id
        cases = [
            (["step", session_copy, "seed", train_task, "--live"], 0),
            (["step", session_copy, "seed", task], 1),
            (["edit", session_copy, "seed", "--task", task], 1),
            (["eval", session_copy, "seed"], 1),
            (["step", session_copy, "seed", task], 1),
            (["step", session_copy, "seed", task, "--live"], 1),
        ]
        for arguments, expected_increase in cases:
            count_before = held_out.count_evaluations(session)
            result = run_command(*arguments, env=os.environ | NONBLOCKING_EDITOR)
            assert held_out.count_evaluations(session) - count_before == expected_increase
            is_announced = held_out.NOTICE in result.stdout + result.stderr
            assert is_announced == bool(expected_increase) or arguments[0] == "eval"


def test_eval_changes_nothing_that_guides_a_choice(session_copy):
    def read_views():
        with Session(session_copy) as session:
            snapshot = Snapshot(session, "main")
            return (
                snapshot.get_outcomes(snapshot.best_id),
                compare_agents(snapshot, snapshot.best_id, snapshot.root_id),
                lineage.find_gains_and_losses(snapshot, snapshot.best_id, snapshot.root_id),
                list_tools(snapshot, snapshot.best_id),
                list_errors(session, ErrorFilter(), 0, get_newest_row(session)),
            )

    expected = read_views()
    assert all(run_json_command("eval", session_copy, agent)["total"] for agent in ("seed", "best"))
    assert read_views() == expected


def test_copy_outlives_a_nonblocking_editor_and_can_be_kept(session_copy):
    result = run_command(
        "edit", session_copy, "seed", "--json", env=os.environ | NONBLOCKING_EDITOR
    )
    directory = Path(json.loads(result.stdout)["copy"])
    path = directory / "tactics.py"
    path.write_text(path.read_text().replace('"simp"', '"omega"'))
    (directory / ".notes").write_text("user data")
    arguments = shlex.split(result.stderr.rpartition("run: leanevo")[2])
    assert run_json_command(*arguments)["child"]
    assert [path.name for path in directory.iterdir()] == [".notes"]


def test_user_directory_is_only_read(session_copy, tmp_path):
    directory = tmp_path / "agent"
    run_json_command("export", session_copy, "seed", "--to", directory)
    with (directory / "agent.py").open("a") as file:
        file.write("# edited\n")
    expected = sorted(directory.rglob("*"))
    assert run_json_command("edit", session_copy, "seed", "--from", directory)["child"]
    assert sorted(directory.rglob("*")) == expected
