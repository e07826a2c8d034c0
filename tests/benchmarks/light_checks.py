"""Times one-tactic checks on leanevo, the REPL and cold `lean`, side by side.

    python tests/benchmarks/light_checks.py REPL_BINARY [--checks 1000]

Every side is warmed up on other statements first. leanevo runs with the judge and the sandbox on,
the cache off and one worker, and the CPU time of all its processes is counted. The sides alternate
after each block of checks, so that a change in the machine's load affects all of them.
"""

import argparse
import asyncio
import math
import random
import subprocess
import time
from collections import Counter
from contextlib import ExitStack
from itertools import batched
from pathlib import Path

from measure import Repl, measure_time

from leanevo.core.operations.check import Case, check_all, read_cases
from leanevo.trusted_lean.verifier import DEFAULT_LIMIT, Verifier, VerifierOptions, prepare_launch

BLOCK_SIZE = 30
SHIPPED = Path(__file__).parents[1] / "data" / "light_checks.jsonl"
TACTICS = ("rfl", "simp", "omega", "grind", "decide")
FORMS = [
    "(a b : Nat) (h : a + {0} ≤ b) : a < b + {1}",
    "(n : Nat) (h : n % {2} = 0) : n % {0} = 0",
    "(x y : Int) : (x + {0}) * (y + {1}) = x * y + {1} * x + {0} * y + {2}",
    "(xs ys : List Nat) : ({0} :: xs ++ ys).reverse.length = ys.length + xs.length + 1",
    "(p q : Prop) (n : Nat) (h : p ∧ q) (g : q → n = {0}) : n ≠ {2} + 1",
    ": {0} * {1} = {2}",
]


def generate_cases(seed, check_count):
    """Return checks like the shipped ones, of other forms and with new numbers."""
    generator, cases = random.Random(seed), []
    for index in range(math.ceil(check_count / len(TACTICS))):
        a, b = generator.randint(2, 60), generator.randint(2, 60)
        statement = f"theorem fresh_{index} " + FORMS[index % len(FORMS)].format(a, b, a * b)
        cases += [Case(statement, f"by {tactic}") for tactic in TACTICS]
    return cases[:check_count]


def format_theorem(case):
    """Return the text of the case's theorem, and its name."""
    return f"{case.statement} := {case.proof}", case.statement.split()[1]


async def check_with_leanevo(verifier, cases):
    reports = check_all(verifier, cases, DEFAULT_LIMIT)
    return [result.outcome == "solved" async for _, result in reports]


async def time_sides(launch, binary, cases):
    """Return each side's CPU seconds, and the number of solved cases."""
    toolchain, cpu_seconds, solved_count = launch.programs.toolchain, Counter(), 0
    allocators = {"REPL": {}, "REPL with leanevo's allocator": toolchain.allocator_environment}
    warm_up_cases = generate_cases("warm", 60)
    async with Verifier(launch, VerifierOptions(workers=1, cache=False)) as verifier:
        with ExitStack() as stack:
            await check_with_leanevo(verifier, warm_up_cases)
            repls = {}
            for side, variables in allocators.items():
                repl = stack.enter_context(Repl(binary, toolchain, variables))
                repls[side] = repl, repl.send_request(cmd="")["env"]
                for case in warm_up_cases:
                    repl.check_theorem(repls[side][1], *format_theorem(case))
            for block in batched(cases, BLOCK_SIZE, strict=False):
                with measure_time() as timing:
                    verdicts = await check_with_leanevo(verifier, block)
                cpu_seconds.update({"leanevo": timing["cpu"], "its Python": timing["python"]})
                solved_count += sum(verdicts)
                for side, (repl, environment) in repls.items():
                    start = repl.read_cpu_seconds()
                    for case, verdict in zip(block, verdicts, strict=True):
                        assert repl.check_theorem(environment, *format_theorem(case)) == verdict
                    cpu_seconds[side] += repl.read_cpu_seconds() - start
    return cpu_seconds, solved_count


async def time_cache_hit(launch, cases):
    async with Verifier(launch, VerifierOptions(workers=1)) as verifier:
        await check_with_leanevo(verifier, cases)
    async with Verifier(launch, VerifierOptions(workers=1)) as verifier:
        start = time.process_time()
        for case in cases:
            await verifier.check_submission(case.problem, case.submission)
        return (time.process_time() - start) / len(cases)


def time_plain_lean(toolchain, cases):
    with measure_time() as timing:
        for case in cases:
            source = "{}\n#print axioms {}".format(*format_theorem(case))
            subprocess.run([toolchain.lean, "--stdin"], input=source.encode(), capture_output=True)
    return timing["cpu"] / len(cases)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repl")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--checks", type=int, default=1000)
    parser.add_argument("--shipped", action="store_true", help="use the shipped checks instead")
    arguments = parser.parse_args()
    launch = prepare_launch(VerifierOptions(), print)
    cases = (
        read_cases(SHIPPED)
        if arguments.shipped
        else generate_cases(arguments.seed, arguments.checks)
    )
    cpu_seconds, solved_count = asyncio.run(time_sides(launch, arguments.repl, cases))
    print(f"{len(cases)} checks, {solved_count} solved. CPU ms a check:")
    for side, seconds in cpu_seconds.items():
        print(
            f"  {side}: {1000 * seconds / len(cases):.2f} ({seconds / cpu_seconds['leanevo']:.2f}×)"
        )
    print(f"  cold lean: {1000 * time_plain_lean(launch.programs.toolchain, cases[:5]):.0f}")
    print(f"  a cache hit: {1000 * asyncio.run(time_cache_hit(launch, cases[:100])):.3f}")


if __name__ == "__main__":
    main()
