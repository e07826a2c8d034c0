"""The cache directory: foreign files stay, liveness is a lock, and corruption is repaired."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from random import Random

import pytest

from leanevo.trusted_lean import cache, programs
from leanevo.trusted_lean.cache_directory import create_scratch_directory


@pytest.fixture
def cache_directory(launch, tmp_path, monkeypatch):
    monkeypatch.setenv("LEANEVO_CACHE", str(tmp_path))
    return tmp_path


def test_foreign_files_survive(cache_directory):
    names = [
        "results.db",
        "results.db.bak",
        "install.lock",
        "workspaces/999999999-a/x",
        "workspaces/my-notes/x",
        "leanevo-runtime/mine/x",
    ]
    for name in names:
        (cache_directory / name).parent.mkdir(parents=True, exist_ok=True)
        (cache_directory / name).write_text("mine")
    with create_scratch_directory("workspaces"), closing(cache.ResultCache("WAL")) as results:
        results.store_result(b"key", b"value")
    cache.clear_results("WAL")
    assert {(cache_directory / name).read_text() for name in names} == {"mine"}


def test_a_scratch_directory_is_removed_only_after_its_holder_ends(cache_directory):
    code = (
        "from leanevo.trusted_lean.cache_directory import create_scratch_directory\n"
        "with create_scratch_directory('other') as path: print(path, flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-Pc", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as holder:
        other = cache_directory / holder.stdout.readline().strip()
        with create_scratch_directory("own") as scratch:
            assert other.is_dir()
        holder.kill()
    with create_scratch_directory("own"):
        assert not other.exists() and not scratch.exists()


@pytest.mark.parametrize("seed", range(25))
def test_a_corrupt_result_cache_never_returns_a_wrong_value(cache_directory, seed):
    random = Random(seed)
    entries = {b"key %d" % index: random.randbytes(200) for index in range(60)}
    with closing(cache.ResultCache("WAL")) as results:
        for key, value in entries.items():
            results.store_result(key, value)
    content = bytearray(cache.get_database_path().read_bytes())
    start, length = (
        random.choice([0, 100, random.randrange(len(content))]),
        random.choice([1, 64, 5000]),
    )
    content[start : start + length] = random.randbytes(length)
    cache.get_database_path().write_bytes(content[: random.choice([None, None, 6000])])
    with closing(cache.ResultCache("WAL")) as results:
        for key, value in entries.items():
            assert results.get(key) in (None, value)
            results.store_result(key, value)
        results.flush_results()
        assert all(results.get(key) in (None, value) for key, value in entries.items())


def test_the_result_cache_uses_the_given_journal_mode(cache_directory):
    for mode in ("WAL", "DELETE"):
        with closing(cache.ResultCache(mode)) as results:
            results.store_result(b"key", mode.encode())
            results.flush_results()
            assert results.get(b"key") == b"WAL"
    with closing(sqlite3.connect(cache.get_database_path())) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("delete",)


def test_corrupt_programs_are_rebuilt(launch, cache_directory):
    messages = []
    directory = programs.ensure_programs(
        launch.programs.toolchain, messages.append, ("Wire",)
    ).directory
    module = directory / "Leanevo" / "Wire.olean"
    original = module.read_bytes()
    programs.ensure_programs(launch.programs.toolchain, messages.append, ("Wire",))
    assert len(messages) == 1
    module.write_bytes(original[:100])
    programs.ensure_programs(launch.programs.toolchain, messages.append, ("Wire",))
    assert len(messages) == 2 and module.read_bytes() == original
