"""Times what the verifier adds to Lean's work: Python for each request, and changes of imports.

    python tests/benchmarks/verifier_overhead.py

Each measurement has one worker, the judge and the sandbox. Steps start from an empty result cache.
"""

import asyncio
import os
import tempfile
from itertools import batched

from measure import measure_time

from leanevo.core.operations.check import Case, check_all
from leanevo.trusted_lean.options import VerifierOptions
from leanevo.trusted_lean.problem import Problem
from leanevo.trusted_lean.verifier import DEFAULT_LIMIT, Verifier, prepare_launch

STEP_COUNT, BATCH_SIZE, CHECK_COUNT = 1000, 10, 120
PROBLEM = Problem.from_header("", "theorem t (a b : Nat) (h : a < b) : a ≠ b")
MODULES = (
    "Std.Data.HashMap", "Std.Data.HashSet", "Std.Data.TreeMap", "Std.Data.TreeSet",
    "Std.Data.DHashMap", "Init.Data.List.Basic",
)  # fmt: skip


def generate_steps(name):
    """Return distinct steps that cost Lean little. Half of them fail."""
    forms = (f"have {name}{{}} := h", f"exact {name}{{}}")
    return [(forms[index % 2].format(index), 1000) for index in range(STEP_COUNT)]


async def time_steps(launch):
    async with Verifier(launch, VerifierOptions(workers=1)) as verifier:

        async def run_singly(steps):
            for tactics, limit in steps:
                await verifier.run_tactics(PROBLEM, (), tactics, limit)

        async def run_in_batches(steps):
            for batch in batched(steps, BATCH_SIZE, strict=True):
                await verifier.run_tactic_batch(PROBLEM, (), batch)

        await run_singly(generate_steps("warm")[:50])
        for label, run_steps, name in [
            ("single, uncached", run_singly, "single"),
            ("in batches, uncached", run_in_batches, "batched"),
            ("single, cached", run_singly, "single"),
        ]:
            with measure_time() as timing:
                await run_steps(generate_steps(name))
            python_ms = 1000 * timing["python"] / STEP_COUNT
            lean_ms = 1000 * timing["cpu"] / STEP_COUNT - python_ms
            print(f"CPU ms a step, {label}: Python {python_ms:.3f}, Lean {max(lean_ms, 0):.3f}")


async def time_checks(launch, cases):
    with measure_time() as timing:
        async with Verifier(launch, VerifierOptions(workers=1, cache=False)) as verifier:
            async for _, result in check_all(verifier, cases, DEFAULT_LIMIT):
                assert result.outcome == "solved"
    return timing["cpu"]


def main():
    launch = prepare_launch(VerifierOptions(), print)
    with tempfile.TemporaryDirectory() as os.environ["LEANEVO_CACHE"]:
        asyncio.run(time_steps(launch))
    cases = []
    for index in range(CHECK_COUNT):
        header = f"import {MODULES[index % len(MODULES)]}"
        cases.append(Case(f"theorem t : {index} = {index}", "rfl", header=header))
    sorted_seconds = asyncio.run(time_checks(launch, sorted(cases, key=lambda case: case.header)))
    interleaved_seconds = asyncio.run(time_checks(launch, cases))
    print(
        f"CPU s for {CHECK_COUNT} checks with {len(MODULES)} import lists: sorted "
        f"{sorted_seconds:.1f}, interleaved {interleaved_seconds:.1f} "
        f"({interleaved_seconds / sorted_seconds:.2f}×)"
    )


if __name__ == "__main__":
    main()
