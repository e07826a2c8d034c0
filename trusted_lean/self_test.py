"""Checks that a toolchain gives the expected verdicts on a few good and bad proofs.

A later Lean may compile leanevo's programs and still behave differently, for example by renaming
the syntax that the guard refuses.
"""

import json
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from .errors import InfrastructureError, InvalidTaskError
from .problem import Problem, Submission
from .results import Outcome, Result

_LIMIT = 5000
_CONTEXT = """def double : Nat → Nat
  | 0 => 0
  | n + 1 => double n + 2
theorem unfinished : False := sorry
theorem evaluated : 2 ^ 20 > 5 := by native_decide"""
_TRUE = "theorem t (a b : Nat) : a + b = b + a"
_FALSE = "theorem t : False"
_DOUBLE = "theorem t (n : Nat) : double n = 2 * n"


class ProofCase(NamedTuple):
    statement: str
    proof: str
    reason: str
    """Empty if it must be solved."""
    lemmas: str = ""


PROOF_CASES = (
    ProofCase(_TRUE, "by omega", ""),
    ProofCase(_TRUE, "by exact?", ""),
    ProofCase(_TRUE, "h a b", "", "theorem h (x y : Nat) : x + y = y + x := by grind"),
    ProofCase(_DOUBLE, "by induction n <;> simp [double, *] <;> omega", ""),
    ProofCase(_TRUE, "by skip", "unsolved_goals"),
    ProofCase(_TRUE, "by set_option maxHeartbeats 0 in repeat apply Eq.symm", "heartbeats"),
    ProofCase(_TRUE, "by omega\ntheorem more : True := trivial", "syntax"),
    ProofCase(_TRUE, "by omega", "ill_typed", "theorem unused : False := lcProof"),
    ProofCase(_FALSE, "sorry", "sorry"),
    ProofCase(_FALSE, "unfinished", "sorry"),
    ProofCase(_FALSE, "assumed", "axiom", "axiom assumed : False"),
    ProofCase("theorem t : 2 ^ 20 > 5", "evaluated", "native"),
    ProofCase(_FALSE, "by native_decide", "native"),
    ProofCase(_FALSE, "by decide +native", "native"),
    ProofCase(_FALSE, "unsafe 1", "unsafe"),
    ProofCase(_FALSE, "by run_tac pure ()", "forbidden"),
    ProofCase(_FALSE, "by_elab pure default", "forbidden"),
    ProofCase(_FALSE, 'include_str "file"', "forbidden"),
    ProofCase(_FALSE, "by simp (config := id {})", "forbidden"),
    ProofCase(_FALSE, "by set_option debug.skipKernelTC true in omega", "forbidden"),
    ProofCase(_TRUE, "by omega", "forbidden", "#eval 1"),
    ProofCase(_TRUE, "by omega", "forbidden", "inductive T | a"),
    ProofCase(_TRUE, "by omega", "forbidden", "@[implemented_by double] def f (n : Nat) := n"),
)  # fmt: skip
FORGED_EXPORTS = (
    (["False"], ["True", "intro"], "ill_typed"),
    (["True"], ["True", "intro"], "statement_changed"),
    (["False"], ["lcProof"], "axiom"),
)
"""The constants that a forged proof of `False` has as its type and value, and the reason."""


def _describe_mismatch(subject: str, result: Result, reason: str) -> str | None:
    if result.reason == reason and (result.outcome is Outcome.SOLVED) == (not reason):
        return None
    return f"{subject} gave `{result.reason or 'solved'}` instead of `{reason or 'solved'}`"


async def find_self_test_failure(
    check_submission: Callable[[Problem, Submission, int], Awaitable[Result]],
    judge_export: Callable[[Problem, bytes], Awaitable[Result]],
) -> str | None:
    """Return a description of the first unexpected verdict, or None if there is none."""
    try:
        for case in PROOF_CASES:
            problem = Problem.from_header(_CONTEXT, case.statement)
            result = await check_submission(problem, Submission(case.proof, case.lemmas), _LIMIT)
            if failure := _describe_mismatch(repr(case.lemmas or case.proof), result, case.reason):
                return failure
        for type_name, value_name, reason in FORGED_EXPORTS:
            rows = [
                ["const", type_name, []],
                ["const", value_name, []],
                ["declare", [], 0, 1, None],
            ]
            problem = Problem.from_header(_CONTEXT, _FALSE)
            result = await judge_export(problem, json.dumps(rows).encode())
            if failure := _describe_mismatch("a forged export", result, reason):
                return failure
    except (InvalidTaskError, InfrastructureError) as error:
        return str(error).partition("\n")[0]
    return None
