"""A batch gives the results of single steps, in fewer round trips."""

import asyncio
import random
import uuid

import pytest

from leanevo.trusted_lean.options import VerifierOptions
from leanevo.trusted_lean.problem import Problem
from leanevo.trusted_lean.verifier import Verifier

STATEMENT = "theorem t (a b : Nat) (h : a < b) : a ≤ b ∧ a ≠ b"
PROBLEM = Problem.from_header("", STATEMENT)
OPEN_STEPS = [
    ("exact unknown", 100),
    ("constructor", 100),
    ("omega", 1),
    ("run_tac pure ()", 100),
    ("(", 100),
    ("skip", 100),
    ("constructor", 100),
    ("-" * 600_000, 100),
]
CLOSING_STEP = ("omega", 1000)


class RecordingWorkers:
    """Forwards to the shared warm workers, and records the tactics of each request."""

    def __init__(self, workers):
        self.workers, self.batches = workers, []

    async def send_request(self, problem, request, timeout_seconds):
        self.batches.append([step.tactics for step in request["steps"]])
        return await self.workers.send_request(problem, request, timeout_seconds)

    async def close(self):
        pass


@pytest.fixture
async def caching_verifier(launch, verifier):
    async with Verifier(launch, VerifierOptions(), RecordingWorkers(verifier.workers)) as running:
        yield running


def create_uncached_problem():
    return Problem.from_header("", f"/-- {uuid.uuid4()} -/ {STATEMENT}")


@pytest.mark.parametrize("seed", range(12))
async def test_a_batch_equals_single_steps_whatever_is_cached(verifier, caching_verifier, seed):
    generator, problem = random.Random(seed), create_uncached_problem()
    steps = generator.choices([*OPEN_STEPS, CLOSING_STEP], k=10)
    budget, step_charge = generator.choice([1, 8, 20, 10**6]), generator.choice([0, 2])
    expected, spent = [], 0
    for step in steps:
        expected.append(await verifier.run_tactics(problem, (), *step))
        spent += expected[-1].heartbeats + step_charge
        if step == CLOSING_STEP or spent >= budget:
            break
    cached_steps = generator.sample(steps, 3)
    for step in cached_steps:
        await caching_verifier.run_tactics(problem, (), *step)
    caching_verifier.counts.clear()
    actual = await caching_verifier.run_tactic_batch(problem, (), steps, budget, step_charge)
    assert actual == expected
    needed_steps = set(steps[: len(expected)]) - {*cached_steps, OPEN_STEPS[-1]}
    assert caching_verifier.counts["misses"] == len(needed_steps)


async def test_only_uncached_steps_are_sent_and_single_steps_share_them(caching_verifier):
    problem, batches = create_uncached_problem(), caching_verifier.workers.batches
    await caching_verifier.run_tactics(problem, (), "constructor", 100)
    steps = [*OPEN_STEPS[:2], CLOSING_STEP]
    first, second = await asyncio.gather(
        caching_verifier.run_tactic_batch(problem, (), steps),
        caching_verifier.run_tactic_batch(problem, (), steps),
    )
    assert first == second
    assert await caching_verifier.run_tactics(problem, (), *CLOSING_STEP) == first[-1]
    assert batches[:2] == [["constructor"], ["exact unknown", "omega"]]
    assert batches[2:] in ([], [["omega"]])  # A slow batch returns early.


async def test_the_goals_of_a_batch_take_further_steps(verifier):
    results = await verifier.run_tactic_batch(PROBLEM, (), OPEN_STEPS[:2])
    assert results[1].goals == 2
    steps = [("exact Nat.le_of_lt h", 100), ("exact Nat.ne_of_lt h", 100)]
    for index in (0, 1):
        results = await verifier.run_tactic_batch(PROBLEM, ((OPEN_STEPS[1], index),), steps)
        assert len(results) == index + 1 and not results[-1].reason


async def test_a_step_that_ends_its_worker_fails_alone(verifier):
    header = 'import Lean\nelab "quit" : tactic => do (IO.Process.exit 0 : IO Unit)'
    steps = [("skip", 100), ("quit", 100), CLOSING_STEP]
    results = await verifier.run_tactic_batch(Problem.from_header(header, STATEMENT), (), steps)
    assert [result.reason for result in results] == ["", "crash", ""]
