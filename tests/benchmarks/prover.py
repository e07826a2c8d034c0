"""Runs one agent on samples of task sets, and prints its solves, CPU time and failures.

    python tests/benchmarks/prover.py SPEC… [--agent reference:search] [--heartbeats 20000]
        [--sample 20] [--seed 0] [--match REGEX] [--no-context-proofs] [--steps] [--proofs]

A SPEC is anything that `--tasks` accepts. An agent is `reference:NAME`, `evolved:NAME`,
`tactic:TACTICS` or a directory. No session is stored. CPU time covers all processes, loading
included, and results in the cache cost none: pass `--no-cache` to measure it.
"""

import argparse
import asyncio
import random
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from leanevo.core.agents.attempt import AttemptRunner
from leanevo.core.agents.launcher import AgentLauncher
from leanevo.core.agents.premises import PremiseFinder
from leanevo.core.agents.seeds import create_tactic_agent, load_evolved_agent, load_reference_agent
from leanevo.core.agents.solve_handler import StepObserver
from leanevo.core.agents.workspace import Workspace
from leanevo.core.config.attempt import AttemptConfig
from leanevo.core.config.settings import Settings
from leanevo.core.llm.gateway import reply_without_model
from leanevo.core.task_sources import specs
from leanevo.trusted_lean.verifier import Verifier, prepare_launch


class StepLog(StepObserver):
    def __init__(self):
        self.steps = []

    async def after_step(self, step):
        self.steps.append(step)


def load_agent(text):
    kind, _, name = text.partition(":")
    loaders = {
        "reference": load_reference_agent,
        "evolved": load_evolved_agent,
        "tactic": create_tactic_agent,
    }
    return loaders[kind](name) if kind in loaders else Workspace.read_directory(Path(text))


def measure_cpu_seconds():
    seconds = 0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):  # An agent's process may end meanwhile.
            seconds += sum(process.cpu_times()[:4])
    return seconds


def sample_tasks(spec, settings, arguments):
    tasks = [
        t for t in specs.load_tasks([spec], settings, print) if re.search(arguments.match, t.name)
    ]
    chosen = random.Random(arguments.seed).sample(
        range(len(tasks)), min(arguments.sample, len(tasks))
    )
    return [tasks[index] for index in sorted(chosen)]


def print_steps(steps):
    for step in steps:
        if step.call != "show":
            sent, answer = (" ".join(text.split())[:600] for text in (step.sent, step.answer))
            opened = f" #{step.arguments['opened']}" if "opened" in step.arguments else ""
            print(
                f"  #{step.arguments.get('goal', 0)} [{step.heartbeats}] {sent} => {answer}{opened}"
            )


async def run_tasks(runner, tasks, settings, arguments):
    agent, cpu_before = load_agent(arguments.agent), measure_cpu_seconds()
    solved_count, refuted_count, heartbeats_by_call = 0, 0, Counter()
    for task in tasks:
        log = StepLog()
        attempt = await runner.run_attempt(
            agent, task, AttemptConfig(settings), reply_without_model, log
        )
        solved_count += attempt.solved
        for step in log.steps:
            heartbeats_by_call[step.call] += step.heartbeats
        root_steps = [step for step in log.steps if not step.arguments and not step.error]
        is_refuted = any(
            step.call == "counterexample" and step.answer != "none" for step in root_steps
        )
        refuted_count += is_refuted
        status = (
            "solved"
            if attempt.solved
            else f"FAILED ({'refuted' if is_refuted else attempt.reason})"
        )
        print(
            f"{status} {task.name}: {attempt.heartbeats} heartbeats, {attempt.seconds:.1f} s",
            flush=True,
        )
        if not attempt.solved and attempt.reason != "no_proof":
            print(attempt.message, attempt.lemmas, attempt.proof, sep="\n")
        elif attempt.solved and arguments.proofs:
            print(attempt.lemmas, attempt.proof, sep="\n")
        if arguments.steps:
            print_steps(log.steps)
    cpu_seconds = measure_cpu_seconds() - cpu_before
    print(
        f"== {solved_count} of {len(tasks)} solved, {refuted_count} refuted, "
        f"{cpu_seconds:.0f} s of CPU, {dict(heartbeats_by_call)}"
    )


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="+")
    parser.add_argument("--agent", default="reference:search")
    parser.add_argument("--heartbeats", type=int, default=20_000)
    parser.add_argument("--sample", type=int, default=10**9)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--match", default="", help="only tasks whose name matches this pattern")
    parser.add_argument("--project", help="a Lake project whose libraries the tasks import")
    for flag in ("--no-context-proofs", "--no-cache", "--steps", "--proofs"):
        parser.add_argument(flag, action="store_true")
    arguments = parser.parse_args()
    settings = Settings(
        task_heartbeats=arguments.heartbeats,
        context_proofs=not arguments.no_context_proofs,
        project=arguments.project,
    )
    options = replace(settings.verifier_options, workers=1, cache=not arguments.no_cache)
    launch = prepare_launch(options, print)
    async with Verifier(launch, options) as verifier, AgentLauncher(launch.sandbox) as launcher:
        runner = AttemptRunner(launcher, verifier, PremiseFinder(verifier))
        for spec in arguments.specs:
            await run_tasks(runner, sample_tasks(spec, settings, arguments), settings, arguments)


if __name__ == "__main__":
    asyncio.run(main())
