"""The order in which requests are served, and the default size of the pool."""

import asyncio
import os

import pytest

from leanevo.core.operations.check import Case, check_all
from leanevo.trusted_lean import options, pool
from leanevo.trusted_lean.problem import Problem
from leanevo.trusted_lean.watchdog import Watchdog

GIGABYTE = 2**30


async def test_a_warm_task_overtakes_another_only_so_often(verifier, monkeypatch):
    monkeypatch.setattr(pool, "MAX_OVERTAKES", 3)
    order = []

    async def run_step(name):
        problem = Problem.from_header("", f"theorem {name} : True")
        await verifier.run_tactics(problem, (), "skip", 100)
        order.append(name)

    await asyncio.gather(*map(run_step, ["warm", "overtaken", *["warm"] * 6]))
    assert order == [*["warm"] * 4, "overtaken", *["warm"] * 3]


async def test_a_cancelled_request_frees_its_slot(verifier):
    problem = Problem.from_header("", "theorem t : True")
    tasks = [asyncio.create_task(verifier.run_tactics(problem, (), "skip", 100)) for _ in range(3)]
    await asyncio.sleep(0)
    tasks[1].cancel()
    assert (await tasks[0]) == (await tasks[2])


async def test_checks_run_grouped_by_imports_and_are_reported_in_order(verifier, monkeypatch):
    check_submission, dispatched_imports = verifier.check_submission, []

    async def record_check(problem, submission, limit):
        dispatched_imports.append(problem.source.imports)
        return await check_submission(problem, submission, limit)

    monkeypatch.setattr(verifier, "check_submission", record_check)
    cases = [
        Case(f"theorem t : {index % 3} = 0", "rfl", index, ["", "import Lean"][index % 2])
        for index in range(80)
    ]
    reports = [
        (case.id, not result.reason) async for case, result in check_all(verifier, cases, 99)
    ]
    assert reports == [(index, index % 3 == 0) for index in range(80)]
    assert dispatched_imports == [()] * 40 + [("import Lean",)] * 40


@pytest.mark.parametrize(
    ("core_count", "cpu_quota", "memory_limit", "has_project", "expected"),
    [
        (16, "max 100000", "max", False, 16),
        (16, "max 100000", "max", True, 6),
        (64, "max 100000", "max", False, 20),
        (16, "250000 100000", "max", False, 3),
        (16, "max 100000", 8 * GIGABYTE, False, 4),
        (16, "max 100000", GIGABYTE, True, 1),
    ],
)
def test_the_default_worker_count_fits_the_cores_and_the_memory(
    tmp_path, monkeypatch, core_count, cpu_quota, memory_limit, has_project, expected
):
    (tmp_path / "cpu.max").write_text(f"{cpu_quota}\n")
    (tmp_path / "memory.max").write_text(f"{memory_limit}\n")
    monkeypatch.setattr(options, "_CGROUP_DIRECTORY", tmp_path)
    monkeypatch.setattr(os, "process_cpu_count", lambda: core_count)
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 32, "SC_PAGE_SIZE": GIGABYTE}.get)
    assert options.choose_worker_count(has_project) == expected


async def test_the_watchdog_expires_only_at_its_latest_deadline():
    expired = asyncio.Event()
    watchdog = Watchdog(expired.set)
    watchdog.start_timer(0.001)
    watchdog.cancel_timer()
    await asyncio.sleep(0.01)
    watchdog.start_timer(0.001)
    watchdog.start_timer(3600)
    await asyncio.sleep(0.01)
    assert not watchdog.has_expired
    watchdog.start_timer(0.001)
    await asyncio.wait_for(expired.wait(), 60)
    assert watchdog.has_expired
