"""The engine's overhead: its share of CPU, an empty attempt, a second worker, memory and a slow model.

python tests/benchmarks/engine.py [share] [attempt] [workers] [memory] [model]

`share` takes settings as JSON in the variable SETTINGS.
"""

import asyncio
import json
import math
import os
import sys
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path

import psutil
from measure import measure_time

from leanevo.core import branches
from leanevo.core.agents.workspace import Workspace
from leanevo.core.config.settings import Settings
from leanevo.core.engine.components import build_branch_components
from leanevo.core.engine.services import open_services
from leanevo.core.operations.check import Case, check_all
from leanevo.core.operations.create import create_session
from leanevo.core.tasks import library
from leanevo.trusted_lean.options import VerifierOptions
from leanevo.trusted_lean.problem import Submission
from leanevo.trusted_lean.verifier import Verifier, prepare_launch

sys.path.append(str(Path(__file__).parents[1]))
from support import ModelServer, create_completion

MODEL_LATENCY_SECONDS = 2
WARM_UP_TASK_COUNT = 27
EMPTY_AGENT = Workspace({"agent.py": "def solve(task, runtime):\n    return runtime.submit('')\n"})


@asynccontextmanager
async def open_new_branch(launch, **values):
    """Yield a new session and the components of its main branch."""
    settings = Settings.from_values(values)
    with (
        tempfile.TemporaryDirectory() as directory,
        await asyncio.to_thread(create_session, Path(directory), settings, print) as session,
    ):
        async with open_services(session, launch, settings, print) as services:
            yield session, build_branch_components(services, "main")


async def measure_empty_attempt(launch):
    for concurrency in (1, 8):
        async with open_new_branch(launch, concurrency=concurrency) as (_, components):
            config = components.state.attempt_config
            tasks = list(components.state.archive.tasks.values())
            warm_up_tasks = tasks[:WARM_UP_TASK_COUNT]
            timed_tasks = tasks[WARM_UP_TASK_COUNT:]
            await components.evaluator.evaluate_tasks(EMPTY_AGENT, warm_up_tasks, config, "warm-up")
            with measure_time() as timing:
                await components.evaluator.evaluate_tasks(
                    EMPTY_AGENT, timed_tasks, config, "benchmark"
                )
            milliseconds = 1000 * timing["wall"] / len(timed_tasks)
            print(f"An empty attempt, {concurrency} at once: {milliseconds:.2f} ms")


async def run_heavy_checks(verifier, offsets):
    cases = []
    for offset in offsets:
        statement = f"theorem t (xs ys : List Nat) (h : xs.Perm ys) : (xs.map (· + {offset})).sum = ys.sum + {offset} * ys.length"
        cases.append(Case(statement, "by induction h <;> grind"))
    async for _ in check_all(verifier, cases, 20_000):
        pass


async def measure_second_worker(launch):
    seconds = {}
    for worker_count in (1, 2):
        async with Verifier(launch, VerifierOptions(workers=worker_count, cache=False)) as verifier:
            await run_heavy_checks(verifier, range(8))
            with measure_time() as timing:
                await run_heavy_checks(verifier, range(8, 88))
            seconds[worker_count] = timing["wall"]
    speedup = seconds[1] / seconds[2]
    print(
        f"80 heavy checks: {seconds[1]:.1f} s on one worker, {seconds[2]:.1f} s on two ({speedup:.2f}×)"
    )


def measure_memory_gb():
    """Return the proportional set size, which counts Lean's shared library once."""
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(process.memory_full_info().pss for process in processes) / 1e9


async def measure_memory_growth(launch):
    """Send distinct requests on every train and validation task, with every index built."""
    builtin_tasks = library.load_builtin_tasks(launch.programs.toolchain)
    tasks = [task for task in builtin_tasks if task.split != "held-out"]
    async with Verifier(launch, VerifierOptions(workers=2, cache=False)) as verifier:

        async def send_requests(indices):
            for index in indices:
                problem = tasks[index // 8 % len(tasks)].problem
                unique_tactic = f"have : {index} = {index} := rfl"
                if index % 1000 < 4:
                    proof = ["by exact?", "by grind +suggestions"][index % 2]
                    await verifier.check_submission(problem, Submission(proof), 500)
                elif index % 20 == 0:
                    proof = f"by {unique_tactic}; simp"
                    await verifier.check_submission(problem, Submission(proof), 500)
                else:
                    await verifier.run_tactics(problem, (), unique_tactic, 100)

        for start in range(0, 100_000, 20_000):
            shared_indices = iter(range(start, start + 20_000))
            await asyncio.gather(*(send_requests(shared_indices) for _ in range(24)))
            print(f"After {start + 20_000:,} requests: {measure_memory_gb():.2f} GB")


def respond_slowly(_body):
    time.sleep(MODEL_LATENCY_SECONDS)
    return create_completion("by omega")


async def measure_model_concurrency(launch):
    """The server is a mock, so this measures only the engine."""
    with ModelServer() as server, tempfile.NamedTemporaryFile("w", suffix=".jsonl") as task_file:
        server.respond = respond_slowly
        for offset in range(200):
            row = {"formal_statement": f"theorem t (a : Nat) : a ≤ a + {offset}"}
            print(json.dumps(row), file=task_file, flush=True)
        values = {"model": "local", "api_base": server.address, "tasks": task_file.name}
        for concurrency in (8, 32):
            values["concurrency"] = concurrency
            async with open_new_branch(launch, **values) as (session, components):
                branch = components.state
                tasks = branch.benchmark_tasks
                await components.models.require_caps(branch.settings)
                seed_agent = branches.resolve_agent(session, "main", "seed")
                await components.evaluator.run_smoke_test(
                    seed_agent, tasks[0], branch.attempt_config
                )
                with measure_time() as timing:
                    await components.scorer.score_agent(seed_agent)
                seconds = timing["wall"]
                ideal_seconds = math.ceil(len(tasks) / concurrency) * MODEL_LATENCY_SECONDS
                print(
                    f"{len(tasks)} attempts, {concurrency} at once: {seconds:.1f} s, {seconds / ideal_seconds:.2f}× the ideal"
                )


async def measure_engine_share(launch):
    """Run the first generation of a session. Clear the result cache first, or Lean does no work."""
    async with open_new_branch(launch, **json.loads(os.environ.get("SETTINGS", "{}"))) as (
        session,
        components,
    ):
        await components.generations.run_generation(0)
        engine_start, lean_start = time.process_time(), measure_lean_cpu_seconds()
        await components.generations.run_generation(1)
        engine_seconds = time.process_time() - engine_start
        lean_seconds = measure_lean_cpu_seconds() - lean_start
        step_count = session.fetch_value("SELECT count(*) FROM steps")
    print(
        f"{step_count:,} steps: engine {engine_seconds:.1f} s, Lean {lean_seconds:.1f} s "
        f"({engine_seconds / lean_seconds:.3f} s of the engine for each of Lean's)"
    )


def measure_lean_cpu_seconds():
    """Count the running Lean processes, and those that have exited."""
    engine = psutil.Process()
    running = [child.cpu_times() for child in engine.children() if child.name() == "lean"]
    exited = engine.cpu_times()
    return (
        sum(times.user + times.system for times in running)
        + exited.children_user
        + exited.children_system
    )


BENCHMARKS = {
    "share": measure_engine_share,
    "attempt": measure_empty_attempt,
    "workers": measure_second_worker,
    "memory": measure_memory_growth,
    "model": measure_model_concurrency,
}

if __name__ == "__main__":
    launch_config = prepare_launch(VerifierOptions(), print)
    for name in sys.argv[1:] or BENCHMARKS:
        asyncio.run(BENCHMARKS[name](launch_config))
