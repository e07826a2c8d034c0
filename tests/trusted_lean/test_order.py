"""The cost and verdict of a request do not depend on what its process ran before."""

import random

from leanevo.trusted_lean.options import VerifierOptions
from leanevo.trusted_lean.problem import Problem, Submission
from leanevo.trusted_lean.verifier import Verifier

CONTEXT = "def double : Nat → Nat\n  | 0 => 0\n  | n + 1 => double n + 2"
DOUBLE = "(n : Nat) : double n = 2 * n"
TACTICS = [
    (": 2 + 2 = 4", "rfl"),
    (": ∀ a : Fin 5, a.1 < 9", "decide"),
    ("(a b : Nat) : a + b = b + a", "omega"),
    ("(a b : Nat) (h : a < b) : a % 3 < b", "omega"),
    ("(a b : Nat) : a < b", "omega"),
    ("(a : List Nat) : (a ++ []).length = a.length", "simp"),
    (": double 2 = 4", "simp [double]"),
    ("(a b : Nat) : a * b = b * a", "exact?"),
    ("(a b : List Nat) : (a ++ b).length = a.length + b.length", "exact?"),
    ("(a b : Nat) : a + b ≤ b + a", "exact?"),
    (DOUBLE, "induction n <;> simp_all [double] <;> omega"),
    (DOUBLE, "fun_induction double n <;> omega"),
    (DOUBLE, "exact unknown"),
    ("(a b : Nat) : a + b = b + a", "grind"),
    ("(a b : Int) (h : a + b = 3) (k : a - b = 1) : a = 2", "grind"),
]
LIMIT = 20_000
INDUCTION = ("induction n", LIMIT)
REQUESTS = [
    *((claim, tactic, path) for claim, tactic in TACTICS for path in (None, ())),
    (DOUBLE, "induction n", ()),
    (DOUBLE, "simp [double]", ((INDUCTION, 0),)),
    (DOUBLE, "simp only [double]; omega", ((INDUCTION, 1),)),
]


async def run_shuffled(verifier, seed):
    """Maps each request to its result. A request without a goal path is a check."""
    results = {}
    for request in random.Random(seed).sample(REQUESTS, len(REQUESTS)):
        claim, tactic, path = request
        problem = Problem.from_header(CONTEXT, f"theorem t {claim}")
        if path is None:
            results[request] = await verifier.check_submission(
                problem, Submission(f"by {tactic}"), LIMIT
            )
        else:
            results[request] = await verifier.run_tactics(problem, path, tactic, LIMIT)
    return results


async def test_cold_and_warm_processes_agree_in_any_order(launch, verifier):
    expected = await run_shuffled(verifier, seed=0)
    async with Verifier(launch, VerifierOptions(workers=1, cache=False)) as fresh:
        cold, warm = [await run_shuffled(fresh, seed) for seed in (1, 2)]
    for actual in (cold, warm):
        for request, result in actual.items():
            # `grind` keys its tables by address, which moves its count by tens of allocations.
            tolerance = int(request[1] == "grind")
            assert result.reason == expected[request].reason, request
            assert abs(result.heartbeats - expected[request].heartbeats) <= tolerance, request


async def test_the_first_check_of_a_process_passes_at_its_warm_cost(launch, verifier):
    problem, proof = (
        Problem.from_header("", "theorem t (a : Nat) : a < a + 1"),
        Submission("by omega"),
    )
    cost = (await verifier.check_submission(problem, proof)).heartbeats
    async with Verifier(launch, VerifierOptions(workers=1, cache=False)) as cold:
        assert (await cold.check_submission(problem, proof, cost)).outcome == "solved"
        assert (await cold.check_submission(problem, proof, cost - 1)).reason == "heartbeats"
