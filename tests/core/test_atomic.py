"""A write is all or nothing, and replaces only what it was asked to."""

import errno
import os
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leanevo.core import atomic
from leanevo.core.errors import InputError
from leanevo.core.operations.check import Case, write_certificate
from leanevo.core.operations.prove.files import ProveResult


def list_names(directory):
    return sorted(path.name for path in directory.iterdir())


def run_python(code, directory):
    prelude = "import os, resource; from pathlib import Path; from leanevo.core import atomic\n"
    command = [sys.executable, "-c", prelude + code]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True)


@given(st.binary(), st.binary())
def test_overwrite_leaves_exactly_the_new_contents(tmp_path_factory, old, new):
    (path := tmp_path_factory.mktemp("overwrite") / "file").write_bytes(old)
    atomic.overwrite_file(path, new)
    assert path.read_bytes() == new and list_names(path.parent) == ["file"]


def test_prove_preserves_links_owner_mode_and_attributes(tmp_path):
    (path := tmp_path / "A.lean").write_text("sorry")
    (tmp_path / "B.lean").hardlink_to(path)
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    path.chmod(0o664)
    os.setxattr(path, "user.note", b"value")
    before = path.stat()
    ProveResult(path, "sorry", "rfl", []).write_file()
    assert (tmp_path / "B.lean").read_text() == "rfl" and path.stat()[:6] == before[:6]
    assert os.getxattr(path, "user.note") == b"value"


def test_overwrite_is_rolled_back_when_the_disk_is_full(tmp_path):
    (path := tmp_path / "file").write_text("old")
    code = "resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)); atomic.overwrite_file(Path('file'), bytes(99))"
    assert os.strerror(errno.EFBIG) in run_python(code, tmp_path).stderr
    assert path.read_text() == "old" and list_names(tmp_path) == ["file"]


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_old_contents_survive_a_signal_during_overwrite(tmp_path, signal_number):
    (path := tmp_path / "file").write_text("old")
    code = f"""import signal; signal.signal(signal.SIGINT, signal.default_int_handler)
signals = [0, {int(signal_number)}, 0]
os.fsync = lambda _: os.kill(os.getpid(), signals.pop())
atomic.overwrite_file(Path('file'), b'new')"""
    assert run_python(code, tmp_path).returncode
    backups = [backup.read_text() for backup in tmp_path.glob("file.*.leanevo-backup")]
    expected = ("new", ["old"]) if signal_number == signal.SIGKILL else ("old", [])
    assert (path.read_text(), backups) == expected


@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_interrupted_directory_does_not_appear_or_block_a_retry(tmp_path, exists, signal_number):
    path = tmp_path / "a" / "b"
    if exists:
        path.mkdir(parents=True)
    code = f"""with atomic.create_directory(Path('a/b'), 'file') as directory:
    (directory / 'file').touch()
    os.kill(os.getpid(), {int(signal_number)})"""
    assert run_python(code, tmp_path).returncode
    assert path.exists() == exists and not (path / "file").exists()
    assert bool(list(tmp_path.rglob("file"))) == (signal_number == signal.SIGKILL)
    with atomic.create_directory(path, "file") as directory:
        (directory / "file").touch()
    assert (path / "file").exists()


def test_existing_directory_is_filled_and_not_replaced(tmp_path):
    inode = tmp_path.stat().st_ino
    with atomic.create_directory(tmp_path, "file") as directory:
        (directory / "file").touch()
    assert tmp_path.stat().st_ino == inode and list_names(tmp_path) == ["file"]


def test_file_that_appears_meanwhile_is_not_replaced(tmp_path):
    with pytest.raises(InputError), atomic.create_directory(tmp_path, "file") as directory:
        (directory / "file").write_text("new")
        (tmp_path / "file").write_text("user data")
    assert (tmp_path / "file").read_text() == "user data" and list_names(tmp_path) == ["file"]


def test_edited_certificate_is_not_replaced(tmp_path):
    case = Case("theorem a : True", "trivial", "a")
    arguments = (tmp_path, case, SimpleNamespace(theorem="a", axioms=()), "toolchain")
    first_path = write_certificate(*arguments)
    assert write_certificate(*arguments) == first_path
    first_path.write_text("edited")
    assert "trivial" in write_certificate(*arguments).read_text()
    assert first_path.read_text() == "edited" and len(list_names(tmp_path)) == 2
