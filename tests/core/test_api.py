"""The public Python interface."""

import asyncio
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import run_json_command, write_small_tasks

from leanevo.core import api

DOCUMENTATION_PATH = Path(__file__).parents[2] / "docs" / "python.md"


def test_documented_examples_run(tmp_path):
    write_small_tasks(tmp_path / "tasks.jsonl")
    documentation = DOCUMENTATION_PATH.read_text("utf-8")
    examples = re.findall(r"```python\n(.*?)```", documentation, re.DOTALL)
    assert len(examples) == 3
    command = [sys.executable, "-Werror", "-c", "\n".join(examples)]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (0, "")


async def test_api_works_inside_a_running_event_loop(session_copy):
    assert asyncio.get_running_loop().is_running()
    with api.Verifier(workers=1) as verifier:
        assert verifier.check("theorem t : Nope.x", "rfl").reason == "invalid_task"
    with api.run(session_copy) as session:
        assert session.status()["state"] == "finished"
        assert len(session.generations()) == 4
    with pytest.raises(api.InputError, match="Did you mean kappa"):
        api.run(session_copy, kapa=1)


def test_status_equals_the_json_of_the_status_command(finished_session):
    with api.Session(finished_session) as session:
        assert session.status() == run_json_command("status", finished_session)
