"""Real Lean, SQLite and processes throughout. Only the model service is stood in for."""

import os
import shutil

import pytest
from hypothesis import settings
from support import ModelServer, run_command, write_small_tasks

from leanevo.core.agents.attempt import AttemptRunner
from leanevo.core.agents.launcher import AgentLauncher
from leanevo.core.agents.premises import PremiseFinder
from leanevo.trusted_lean import programs
from leanevo.trusted_lean.options import VerifierOptions
from leanevo.trusted_lean.verifier import Verifier, prepare_launch

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")

SLOW_FIXTURES = {"launch", "server", "small_flags", "tmp_path"}


def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.isdisjoint(item.fixturenames):
            item.add_marker(pytest.mark.quick)


@pytest.fixture(scope="session", autouse=True)
def private_directories(tmp_path_factory):
    """Lean and its built programs come from the user's cache. Results and sessions do not."""
    lean = prepare_launch(VerifierOptions(), print).programs.toolchain
    cache = tmp_path_factory.mktemp("cache")
    for entry_points in (("Worker", "Judge"), ("Reader",)):
        directory = programs.ensure_programs(lean, print, entry_points).directory
        shutil.copytree(directory, cache / "programs" / directory.name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{lean.lean.parent}{os.pathsep}{os.environ['PATH']}")
        patch.setenv("LEANEVO_CACHE", str(cache))
        patch.setenv("LEANEVO_HOME", str(tmp_path_factory.mktemp("home")))
        for name in ("VISUAL", "NO_COLOR", "OPENAI_API_KEY"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session")
def launch():
    return prepare_launch(VerifierOptions(), print)


@pytest.fixture(scope="session")
async def verifier(launch):
    async with Verifier(launch, VerifierOptions(workers=1, cache=False)) as started_verifier:
        yield started_verifier


@pytest.fixture(scope="session")
async def runner(launch, verifier):
    async with AgentLauncher(launch.sandbox) as launcher:
        yield AttemptRunner(launcher, verifier, PremiseFinder(verifier))


@pytest.fixture(scope="session")
def small_flags(tmp_path_factory):
    """Flags for a session that takes seconds."""
    directory = tmp_path_factory.mktemp("small")
    write_small_tasks(directory / "tasks.jsonl")
    (directory / "small.toml").write_text(
        f'tasks = "{directory / "tasks.jsonl"}"\nlevel_mix = [6, 4, 2]\nchildren = 2\ntries = 4\n'
        "kappa = 2\ntask_heartbeats = 4000\nsearch_drafts = 8\n"
    )
    return ["--config", directory / "small.toml"]


@pytest.fixture(scope="session")
def finished_session(small_flags, tmp_path_factory):
    """A session of three generations. Tests that change it take `session_copy`."""
    directory = tmp_path_factory.mktemp("finished") / "small"
    run_command("run", directory, *small_flags, "--generations", 3)
    return directory


@pytest.fixture
def session_copy(finished_session, tmp_path):
    directory = shutil.copytree(finished_session, tmp_path / "copy")
    yield directory
    run_command("stop", directory, status=None)


@pytest.fixture
def server():
    with ModelServer() as model_server:
        yield model_server
