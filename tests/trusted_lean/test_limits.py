"""Whatever a check does, it ends in a typed outcome, and the next one is unaffected."""

import asyncio
import dataclasses
import shutil

import psutil
import pytest
from support import wait_until_async

from leanevo.trusted_lean.errors import TrustError
from leanevo.trusted_lean.fingerprint import Fingerprint
from leanevo.trusted_lean.options import VerifierOptions
from leanevo.trusted_lean.problem import Problem, Submission
from leanevo.trusted_lean.verifier import Verifier

STATEMENT = "theorem t (a b : Nat) : a + b = b + a"
SIMPLE_CHECK = (Problem.from_header("", STATEMENT), Submission("by omega"))
# A context is trusted, so it can give a submission tactics that the guard would refuse.
UNSAFE_TACTICS = Problem.from_header(
    """import Lean
open Lean Elab Tactic
partial def recurse (n : Nat) : Nat := recurse (n + 1) + 1
elab "sleep_forever" : tactic => do IO.sleep 600000
elab "exhaust_memory" : tactic => do
  let mut keep := #[]
  for i in [0:100] do keep := keep.push (ByteArray.emptyWithCapacity (2 ^ 30 + i))
  logInfo m!"{keep.size}"
elab "overflow_stack" : tactic => do logInfo m!"{recurse (← IO.monoMsNow)}"
elab "quit" : tactic => do (IO.Process.exit 0 : IO Unit)
def writeStdout (text : String) : IO Unit := do
  discard <| IO.wait (← IO.asTask (prio := .dedicated) do IO.print text; (← IO.getStdout).flush)
elab "flood" : tactic => do writeStdout (Nat.repeat (fun s => s ++ s) 25 "xyz")
elab "forge" : tactic => do writeStdout "{\\"id\\":0,\\"result\\":{\\"axioms\\":[]}}\\n"
elab "read_file" path:str : tactic => do throwError (← IO.FS.readFile path.getString)
elab "write_file" path:str : tactic => do IO.FS.writeFile path.getString "x"
elab "spawn" : tactic => do discard <| IO.Process.output { cmd := "/bin/true" }
elab "environment" : tactic => do throwError "{← IO.getEnv "LEANEVO_CACHE"}"
""",
    STATEMENT,
)


@pytest.fixture(scope="module")
async def short_timeout_verifier(launch):
    async with Verifier(launch, VerifierOptions(workers=1, cache=False, seconds=5)) as running:
        yield running


@pytest.mark.parametrize(
    ("tactic", "outcome", "reason"),
    [
        ("sleep_forever", "out_of_budget", "time"),
        ("exhaust_memory", "out_of_budget", "memory"),
        ("overflow_stack", "out_of_budget", "stack"),
        ("flood", "out_of_budget", "size"),
        ("quit", "rejected", "crash"),
        ("forge", "rejected", "crash"),
    ],
)
async def test_a_lost_worker_is_replaced_at_no_cost_to_the_next(
    short_timeout_verifier, tactic, outcome, reason
):
    before = await short_timeout_verifier.check_submission(
        UNSAFE_TACTICS, Submission("by omega"), 5000
    )
    result = await short_timeout_verifier.check_submission(
        UNSAFE_TACTICS, Submission(f"by {tactic}"), 5000
    )
    after = await short_timeout_verifier.check_submission(
        UNSAFE_TACTICS, Submission("by omega"), 5000
    )
    assert (result.outcome, result.reason, result.heartbeats) == (outcome, reason, 5000)
    assert after.outcome == "solved" and abs(after.heartbeats - before.heartbeats) <= 10


async def test_a_worker_reaches_no_file_process_or_variable(
    short_timeout_verifier, launch, tmp_path
):
    (tmp_path / "secret").write_text("hunter2")
    source = launch.programs.toolchain.library_source / "Init" / "Core.lean"
    for tactic, expected_error in [
        (f'read_file "{tmp_path / "secret"}"', "permission denied"),
        (f'read_file "{source}"', "permission denied"),
        (f'write_file "{tmp_path / "new"}"', "not permitted"),
        ("spawn", "not permitted"),
        ("environment", "none"),
    ]:
        result = await short_timeout_verifier.check_submission(
            UNSAFE_TACTICS, Submission(f"by {tactic}")
        )
        assert expected_error in result.headline.lower(), tactic
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("header", "lemmas", "proof"),
    [
        ("set_option maxHeartbeats 0", "", "by repeat apply Eq.symm"),
        ("", "set_option maxHeartbeats 0", "by repeat apply Eq.symm"),
        ("", "set_option maxHeartbeats 0 in", "by repeat apply Eq.symm"),
        ("", "", "by set_option maxHeartbeats 9999999 in repeat apply Eq.symm"),
    ],
)
async def test_nothing_lifts_the_heartbeat_limit(verifier, header, lemmas, proof):
    result = await verifier.check_submission(
        Problem.from_header(header, STATEMENT), Submission(proof, lemmas), 300
    )
    assert (result.outcome, result.reason, result.heartbeats) == (
        "out_of_budget",
        "heartbeats",
        300,
    )


async def test_the_work_of_try_is_counted(verifier):
    problem = Problem.from_header("", "theorem t (xs : List Nat) : xs.reverse = xs")
    grind_result, try_result = [
        await verifier.check_submission(problem, Submission(proof))
        for proof in ("by grind", "by try?")
    ]
    assert try_result.heartbeats > 2 * grind_result.heartbeats


async def test_an_overlong_submission_is_refused_at_once(verifier):
    assert (
        await verifier.check_submission(SIMPLE_CHECK[0], Submission("-" * 600_000))
    ).reason == "size"


async def test_a_worker_killed_from_outside_costs_nothing(launch):
    async with Verifier(launch, VerifierOptions(workers=1, cache=False)) as fresh:
        existing_children = set(psutil.Process().children())
        first = await fresh.check_submission(*SIMPLE_CHECK)
        for process in set(psutil.Process().children()) - existing_children:
            process.kill()
        await wait_until_async(lambda: set(psutil.Process().children()) <= existing_children)
        assert (await fresh.check_submission(*SIMPLE_CHECK)).outcome == first.outcome == "solved"


async def test_identical_checks_are_run_once_and_shared_between_verifiers(launch):
    check = (Problem.from_header("", "theorem shared : 6 * 7 = 42"), Submission("by decide"))
    async with Verifier(launch, VerifierOptions(workers=1)) as first:
        results = await asyncio.gather(*(first.check_submission(*check) for _ in range(5)))
        assert first.counts == {"misses": 1, "hits": 4}
    async with Verifier(launch, VerifierOptions(workers=1)) as second:
        assert set(results) == {await second.check_submission(*check)}
        assert second.counts == {"hits": 1}


def test_a_changed_trusted_file_is_detected(launch, tmp_path):
    directory = shutil.copytree(launch.programs.directory, tmp_path / "programs")
    fingerprint = Fingerprint(dataclasses.replace(launch.programs, directory=directory))
    judge = directory / "Leanevo" / "Judge.olean"
    judge.write_bytes(judge.read_bytes())
    fingerprint.require_unchanged()
    (directory / "RunJudge.lean").write_text("import Worker")
    with pytest.raises(TrustError, match=r"RunJudge\.lean"):
        fingerprint.require_unchanged()
