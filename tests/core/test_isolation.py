"""An attempt that reaches a limit of time or memory is retried alone."""

import asyncio

import psutil
from support import create_agent, run_attempt

from leanevo.core.agents.attempt import AttemptRunner
from leanevo.core.agents.premises import PremiseFinder
from leanevo.core.agents.solve_handler import StepObserver
from leanevo.trusted_lean.options import VerifierOptions
from leanevo.trusted_lean.verifier import Verifier


class StepLog(StepObserver):
    def __init__(self, name, log):
        self.name, self.log = name, log

    async def after_step(self, step):
        self.log.append((self.name, step.number, step.error))


async def test_a_timeout_on_a_starved_machine_is_not_stored(launch, runner):
    other_processes, log = set(psutil.Process().children()), []

    class StarvingLog(StepLog):
        async def after_step(self, step):
            await super().after_step(step)
            if len(self.log) == 1:
                for process in set(psutil.Process().children()) - other_processes:
                    if process.name() == "lean":
                        process.suspend()

    prover = create_agent(
        "runtime.goal().run('skip')\nreturn runtime.answer(runtime.goal().close('omega'))"
    )
    async with Verifier(launch, VerifierOptions(workers=1, cache=False, seconds=3)) as verifier:
        isolated_runner = AttemptRunner(runner.launcher, verifier, PremiseFinder(verifier))
        result = await run_attempt(isolated_runner, prover, observer=StarvingLog("prover", log))
    assert result.solved and result.errors == []
    assert [(number, error) for _, number, error in log] == [(0, ""), (0, ""), (1, ""), (2, "")]


async def test_no_other_attempt_takes_a_step_during_the_retry(runner):
    log = []
    exhausting = create_agent("for _ in range(20): runtime.lookup('Nat')\nbytearray(2**32)")
    concurrent_agent = create_agent(
        "for _ in range(150): runtime.lookup('Nat')\nreturn runtime.submit('by omega')"
    )
    first, second = await asyncio.gather(
        run_attempt(runner, exhausting, observer=StepLog("exhausting", log)),
        run_attempt(runner, concurrent_agent, observer=StepLog("concurrent_agent", log)),
    )
    assert (first.reason, second.solved) == ("memory", True)
    retry_start = len(log) - 1 - log[::-1].index(("exhausting", 0, ""))
    assert log[retry_start : retry_start + 20] == [
        ("exhausting", number, "") for number in range(20)
    ]
    assert log.count(("exhausting", 0, "")) == 2
