import os
import subprocess
import sys

import pytest
from support import wait_until

from leanevo.core import api
from leanevo.trusted_lean import toolchain
from leanevo.trusted_lean.cache_directory import hold_lock
from leanevo.trusted_lean.errors import SetupError
from leanevo.trusted_lean.sandbox import linux
from leanevo.trusted_lean.sandbox.host import Sandbox


@pytest.fixture
def hidden_toolchain(launch, tmp_path, monkeypatch):
    """The real toolchain, after every location in which it could be found is made empty."""
    for name in ("PATH", "ELAN_HOME", "LEANEVO_CACHE"):
        (tmp_path / name).mkdir()
        monkeypatch.setenv(name, str(tmp_path / name))
    return launch.programs.toolchain


def test_lean_is_taken_from_path_then_elan(hidden_toolchain, tmp_path):
    assert toolchain.find_toolchain() is None
    installed = tmp_path / "ELAN_HOME" / "toolchains" / "leanprover--lean4---v4.33.0"
    installed.parent.mkdir()
    installed.symlink_to(hidden_toolchain.prefix)
    assert toolchain.find_toolchain() == hidden_toolchain
    installed.unlink()
    (tmp_path / "PATH" / "lean").symlink_to(hidden_toolchain.lean)
    assert toolchain.find_toolchain() == hidden_toolchain


@pytest.mark.parametrize(
    ("version", "gmp_package", "is_accepted"),
    [
        ("4.33.0", None, False),
        ("4.33.0", "gmp-6.2.1-h58526e2_0.json", False),
        ("4.33.0", "gmp-6.3.0-hfd2156b_3.json", True),
        ("4.34.0-rc1", None, False),
        ("4.33.1", None, True),
    ],
)
def test_a_build_with_an_unsound_gmp_is_not_used(
    hidden_toolchain, tmp_path, version, gmp_package, is_accepted
):
    prefix = tmp_path / "ELAN_HOME" / "toolchains" / f"leanprover--lean4---v{version}"
    for directory in ("bin", "src/lean", "conda-meta"):
        (prefix / directory).mkdir(parents=True)
    (prefix / "bin/lean").write_text(f"#!/bin/sh\necho 'Lean (version {version}, commit abc)'\n")
    (prefix / "bin/lean").chmod(0o755)
    if gmp_package:
        (prefix / "conda-meta" / gmp_package).touch()
    assert (toolchain.find_toolchain(version) is not None) == is_accepted


async def test_installation_starts_inside_an_event_loop_and_keeps_foreign_files(
    hidden_toolchain, tmp_path
):
    foreign_files = [
        tmp_path / "LEANEVO_CACHE" / name / "mine" for name in ("packages", "lean-4.33.0")
    ]
    for file in foreign_files:
        file.parent.mkdir()
        file.write_text("mine")

    def cancel_download(message):
        raise RuntimeError(message)

    with pytest.raises(SetupError, match=r"Installing lean4.* into .*leanevo-1-lean-4.33.0"):
        api.Verifier(notify=cancel_download)
    assert [file.read_text() for file in foreign_files] == ["mine", "mine"]


def test_the_proxy_of_elan_is_never_run(hidden_toolchain, tmp_path):
    for name in ("lean", "elan"):
        (tmp_path / "PATH" / name).write_text(f"#!/bin/sh\n: > {tmp_path / 'ran'}\n")
        (tmp_path / "PATH" / name).chmod(0o755)
    assert toolchain.find_toolchain() is None and not (tmp_path / "ran").exists()


def test_an_interrupted_installation_is_not_used(hidden_toolchain, tmp_path):
    prefix = tmp_path / "LEANEVO_CACHE" / "lean-4.33.0"
    prefix.mkdir()
    (prefix / "bin").symlink_to(hidden_toolchain.prefix / "bin")
    assert toolchain.find_toolchain() is None
    (prefix / ".complete").touch()
    assert toolchain.find_toolchain() == hidden_toolchain


def test_a_second_installer_waits_and_uses_what_the_first_made(hidden_toolchain, tmp_path):
    code = "from leanevo.trusted_lean.toolchain import ensure_toolchain as e; print(e(print))"
    with hold_lock("install", print, ""), (tmp_path / "out").open("w") as output:
        second = subprocess.Popen([sys.executable, "-uPc", code], stdout=output, env=os.environ)
        wait_until(lambda: "Waiting" in (tmp_path / "out").read_text())
        (tmp_path / "PATH" / "lean").symlink_to(hidden_toolchain.lean)
    assert second.wait() == 0
    assert (tmp_path / "out").read_text().splitlines()[1:] == [str(hidden_toolchain)]


def test_a_system_without_a_sandbox_is_refused_with_the_cause(monkeypatch):
    monkeypatch.setattr(linux.sys, "platform", "darwin")
    with pytest.raises(SetupError, match=r"needs Linux.*--no-sandbox"):
        Sandbox()
    assert not Sandbox(confine=False).confine


@pytest.fixture
def embedded_prefix(hidden_toolchain, tmp_path):
    """An installed embedded toolchain that lacks jemalloc, with a script for its `lean`."""
    prefix = tmp_path / "LEANEVO_CACHE" / "lean-4.33.0"
    for directory in ("bin", "lib", "src/lean", "conda-meta"):
        (prefix / directory).mkdir(parents=True)
    script = f'#!/bin/sh\nexec {hidden_toolchain.lean} "$@"\n'
    (prefix / "bin/lean").write_text(script)
    (prefix / "bin/lean").chmod(0o755)
    (prefix / "conda-meta/gmp-6.3.0-0.json").touch()
    (prefix / ".complete").touch()
    return prefix


def test_an_existing_toolchain_gains_jemalloc(embedded_prefix):
    installed = toolchain.ensure_toolchain(print)
    assert installed.allocator_environment == {"LD_PRELOAD": str(installed.allocator)}
    assert installed.allocator.is_relative_to(embedded_prefix)


def test_lean_works_without_jemalloc_and_the_download_is_not_repeated(embedded_prefix, monkeypatch):
    def fail_download(*_):
        raise OSError("the network is unreachable")

    monkeypatch.setattr(toolchain, "install_packages", fail_download)
    messages = []
    for _ in range(2):
        assert toolchain.ensure_toolchain(messages.append).allocator_environment == {}
    assert messages[1:] == ["Continuing without jemalloc: the network is unreachable"]
