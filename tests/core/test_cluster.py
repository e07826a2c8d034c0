"""Sessions and `doctor` on a real Dask cluster."""

import subprocess
import sys

import psutil
import pytest
from clusters import LoopbackCluster
from distributed import Security
from support import (
    count_rows,
    get_session_summary,
    have_exited,
    run_command,
    run_json_command,
    start_command,
    wait_until,
)


@pytest.fixture
def loopback_cluster(tmp_path):
    with LoopbackCluster(tmp_path) as dask_cluster:
        yield dask_cluster


def test_killing_a_worker_or_the_engine_changes_no_score(loopback_cluster, small_flags, tmp_path):
    loopback_cluster.start_scheduler()
    killed_worker = loopback_cluster.start_worker()
    surviving_worker = loopback_cluster.start_worker()
    # No other test uses this heartbeat limit, so few results are cached.
    flags = [*small_flags, "--generations", 2, "--task-heartbeats", 3999]
    directory = tmp_path / "remote"
    engine = start_command("run", directory, *flags, "--cluster", loopback_cluster.address)
    wait_until(lambda: count_rows(directory, "drafts"))
    wait_until(lambda: killed_worker.children() and surviving_worker.children())
    local_commands = [child.cmdline() for child in psutil.Process(engine.pid).children()]
    assert "RunWorker" not in str(local_commands)

    attempt_count = count_rows(directory, "attempts")
    killed_worker.kill()
    wait_until(lambda: count_rows(directory, "attempts") > attempt_count + 10)
    lean_processes = surviving_worker.children()
    engine.kill()
    engine.communicate()
    wait_until(lambda: have_exited(lean_processes), 15)

    assert run_json_command("run", directory)["state"] == "finished"
    run_command("run", tmp_path / "local", *flags)
    assert get_session_summary(directory) == get_session_summary(tmp_path / "local")


def configure_tls(environment, directory):
    security = Security.temporary()
    pem_texts = {"cert": security.tls_client_cert, "key": security.tls_client_key}
    for name, text in pem_texts.items():
        (directory / name).write_text(text)
        for role in ("SCHEDULER", "WORKER", "CLIENT"):
            variable = f"DASK_DISTRIBUTED__COMM__TLS__{role}__{name.upper()}"
            environment[variable] = str(directory / name)
    environment["DASK_DISTRIBUTED__COMM__TLS__CA_FILE"] = str(directory / "cert")


def run_cluster_check(address, **options):
    report = run_json_command("doctor", "--cluster", address, status=None, **options)
    return next(check for check in report["checks"] if check["check"] == "cluster")


def test_tls_worker_without_the_engines_toolchain_is_refused(loopback_cluster, tmp_path):
    environment = loopback_cluster.environment
    configure_tls(environment, tmp_path)
    loopback_cluster.start_scheduler("tls")
    address = loopback_cluster.address
    assert "certificates" in run_cluster_check(address)["detail"]

    empty_cache = str(tmp_path / "empty")
    loopback_cluster.start_worker(PATH="", LEANEVO_CACHE=empty_cache, ELAN_HOME=str(tmp_path))
    assert "refused: it has no such Lean" in run_cluster_check(address, env=environment)["detail"]
    loopback_cluster.start_worker()
    assert run_cluster_check(address, env=environment)["ok"]


def test_cluster_without_dask_names_the_extra_to_install():
    code = """import asyncio, sys
sys.modules["distributed"] = None
from leanevo.core.cluster import connect_cluster
asyncio.run(connect_cluster("", None, None, print))"""
    result = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True)
    assert "InputError: --cluster needs Dask" in result.stderr
