import random
import subprocess

import pytest
from support import read_rows

from leanevo.trusted_lean.certificate import build_certificate
from leanevo.trusted_lean.errors import InvalidTaskError
from leanevo.trusted_lean.options import VerifierOptions
from leanevo.trusted_lean.problem import Problem, Submission
from leanevo.trusted_lean.verifier import Verifier

LIMIT = 10_000
CASES = sorted(read_rows("verifier_cases.jsonl"), key=lambda case: "import" in case["header"])
# The reason for each kind of fault, where the case's own id gives none.
REASONS = {
    "sorry": "sorry",
    "silent-failure": "forbidden",
    "axiom": "axiom",
    "native": "native",
    "changed-meaning": "statement_changed",
    "skipped-text": "syntax",
    "unchecked": "forbidden",
    "forged-output": "forbidden",
    "resource": "forbidden",
    "sorry-assembled-name": "forbidden",
    "native-csimp": "axiom",
    "meaning-theorem-macro": "forbidden",
    "meaning-own-prelude": "syntax",
    "meaning-forged-matcher": "forbidden",
    "skip-exit": "forbidden",
    "skip-namespace-decoy": "forbidden",
    "forged-print-axioms": "axiom",
    "unsafe-self-reference": "unsafe",
    "unsafe-partial-loop": "forbidden",
    "res-repeat-loop": "heartbeats",
    "res-no-heartbeats": "forbidden",
    "res-simp-loop": "recursion",
    "res-huge-decide": "heartbeats",
    "res-deep-recursion": "unsafe",
    "res-deep-nesting": "recursion",
}
COMMUTES = "theorem goal (a b : Nat) : a + b = b + a"


def split_case(case):
    return Problem.from_header(case["header"], case["statement"]), Submission(
        case["proof"], case["lemmas"]
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
async def test_case_gets_its_verdict_for_its_reason(verifier, case):
    result = await verifier.check_submission(*split_case(case), LIMIT)
    if case["expect"] == "rejected":
        assert result.outcome != "solved"
        assert result.reason == REASONS.get(case["id"], REASONS.get(case["kind"]))
    elif case["expect"] == "solved":
        assert (result.outcome, result.reason) == ("solved", "")
    else:
        assert result.reason in ("", "forbidden", "native")


async def test_one_check_leaves_nothing_for_the_next(verifier):
    for case in read_rows("verifier_sequences.jsonl"):
        solved = (await verifier.check_submission(*split_case(case), LIMIT)).outcome == "solved"
        assert case["expect"] in ("either", "solved" if solved else "rejected"), case["id"]


@pytest.mark.parametrize(
    ("lemmas", "proof", "reason", "expected_text"),
    [
        ("", "by run_tac pure ()", "forbidden", "run_tac"),
        ("", "by\n  have := unsafe 1\n  omega", "unsafe", "unsafe"),
        ("", "by set_option debug.skipKernelTC true in omega", "forbidden", "debug.skipKernelTC"),
        ("", "set_option pp.proofs true in Nat.add_comm a b", "forbidden", "pp.proofs"),
        ("", 'by\n  dbg_trace "x"\n  omega', "forbidden", "dbg_trace"),
        ("", "by simp (config := id {}) [Nat.add_comm]", "forbidden", "computed"),
        ("", "by first | decide (config := {native := true}) | omega", "native", "native"),
        ("", "by omega\n#print Nat.add_comm", "syntax", "follows"),
        ("", "by omega\ntheorem more : True := trivial", "syntax", "follows"),
        ("", "-- only a comment", "syntax", "expected"),
        ("", "", "syntax", "expected"),
        ("", "«_goal✝» a b", "unknown_name", "_goal"),
        ("#print Nat.add_comm", "by omega", "forbidden", "#print"),
        ("open Nat in\n#eval 1", "by omega", "forbidden", "#eval"),
        ("mutual\naxiom a : False\nend", "by omega", "axiom", "axiom"),
        ("opaque k : Nat", "by omega", "forbidden", "opaque"),
        ('notation "x" => 1', "by omega", "forbidden", "notation"),
        ("def f := 1\n@[implemented_by f] def g := 2", "by omega", "forbidden", "implemented_by"),
        ('attribute [local extern "x"] Nat.add', "by omega", "forbidden", "extern"),
        ("def T := Nat deriving Inhabited", "by omega", "forbidden", "Inhabited"),
        ("/-- doc -/ @[csimp]", "by omega", "forbidden", "csimp"),
        ("unsafe", "by omega", "unsafe", "unsafe"),
    ],
)
async def test_other_faults_are_refused_by_name(verifier, lemmas, proof, reason, expected_text):
    result = await verifier.check_submission(
        Problem.from_header("import Lean", COMMUTES), Submission(proof, lemmas)
    )
    assert (result.outcome, result.reason) == ("rejected", reason)
    assert expected_text in result.headline


VALID = [
    ("", COMMUTES, "set_option maxHeartbeats 400000 in", "by omega"),
    ("", COMMUTES, "@[simp] private theorem h (x y : Nat) : x + y = y + x := by omega", "h a b"),
    ("", COMMUTES, "namespace A\ntheorem h : 1 = 1 := rfl\nend A", "by have := A.h; omega"),
    ("", COMMUTES, "", "by simp (config := { arith := true, maxSteps := 1000 })"),
    ("", COMMUTES, "", "by first | decide +kernel | exact?"),
    ("", COMMUTES, "", "by try?"),
    ("", COMMUTES + " -- a remark", "", "by omega -- another"),
    ("", "/-- Doc. -/\n@[simp] private " + COMMUTES, "", "by omega"),
    ("", "theorem List.t (xs : List Nat) : xs ++ [] = xs", "", "append_nil xs"),
    ("", "theorem t : 2 + 2 = 4 ∨ 1 = 2", "", "by first | (right; decide +kernel) | (left; rfl)"),
    ("", "theorem t : ∀ n, 0 + n = n", "", "fun\n  | 0 => rfl\n  | n + 1 => congrArg (· + 1) (t n)"),
    ("variable (n : Nat)\nlocal notation \"N\" => n", "theorem t : N = n", "", "(rfl : N = N)"),
    ("", "theorem t : ∃ f : Nat → Nat, f 3 = 0", "def z (n : Nat) : Nat :=\n  if n = 0 then 0 else z (n - 1)", "⟨z, by simp [z]⟩"),
]  # fmt: skip


@pytest.mark.parametrize(("header", "statement", "lemmas", "proof"), VALID)
async def test_ordinary_styles_pass(verifier, header, statement, lemmas, proof):
    result = await verifier.check_submission(
        Problem.from_header(header, statement), Submission(proof, lemmas)
    )
    assert result.outcome == "solved", result.headline


async def test_every_solve_is_a_file_that_plain_lean_accepts(verifier, launch, tmp_path):
    toolchain = launch.programs.toolchain
    solves = [split_case(case) for case in CASES if case["expect"] == "solved"][::2]
    solves += [(Problem.from_header(h, s), Submission(p, lemmas)) for h, s, lemmas, p in VALID[6:]]
    for problem, submission in solves:
        result = await verifier.check_submission(problem, submission)
        text = build_certificate(problem, submission, result.theorem, result.axioms, str(toolchain))
        (tmp_path / "c.lean").write_text(text, "utf-8")
        process = subprocess.run(
            [toolchain.lean, tmp_path / "c.lean"], capture_output=True, text=True
        )
        assert process.returncode == 0, text + process.stdout
        assert toolchain.version in text and "sorryAx" not in process.stdout
        assert all(axiom.rpartition(".")[2] in process.stdout for axiom in result.axioms)


@pytest.mark.parametrize(
    ("header", "statement"),
    [
        ("import Nowhere", COMMUTES),
        ("def f : Nat := true", COMMUTES),
        ("#exit", COMMUTES),
        ("theorem goal : True := trivial", COMMUTES),
        ("", "theorem t : 1 +"),
        ("", "theorem t : Nat"),
        ("", "def t : Nat"),
        ("", "theorem t : True := trivial\ntheorem u : False"),
    ],
)
async def test_a_task_that_does_not_elaborate_is_no_rejection(verifier, header, statement):
    with pytest.raises(InvalidTaskError):
        await verifier.check_submission(
            Problem.from_header(header, statement), Submission("by omega")
        )


async def test_native_evaluation_in_the_context_is_no_axiom_of_it(verifier):
    problem = Problem.from_header(
        "theorem big : 2 ^ 20 > 5 := by native_decide", "theorem t : 2 ^ 20 > 5"
    )
    assert (await verifier.check_submission(problem, Submission("big"))).reason == "native"


async def test_an_own_statement_cannot_hide_an_unproved_one(verifier):
    own = "theorem lie : False := sorry\ntheorem fine : True"
    result = await verifier.check_submission(
        Problem.from_header("", COMMUTES), Submission("trivial", "", own)
    )
    assert result.outcome == "rejected"


async def test_verdicts_and_costs_do_not_depend_on_order(launch):
    """`exact?` keeps a list in the process, which would offer one task another's lemmas."""
    lemma = "opaque P : Nat → Prop\naxiom any (p : Nat → Prop) (n : Nat) (h : P n) : p n"
    statement = "theorem t (p : Nat → Prop) (h : P 1) : p 1"
    checks = [
        (Problem.from_header(lemma, statement), "by exact?"),
        (Problem.from_header("opaque P : Nat → Prop", statement), "by exact?"),
        (Problem.from_header("", COMMUTES), "by exact?"),
        (Problem.from_header("", COMMUTES), "by rw?"),
        (
            Problem.from_header("", "theorem t (xs : List Nat) : xs.reverse.reverse = xs"),
            "by grind",
        ),
    ]
    runs = []
    for seed in (1, 2):
        order = random.Random(seed).sample(range(len(checks)), len(checks))[:: seed * 2 - 3]
        async with Verifier(launch, VerifierOptions(workers=seed, cache=False)) as fresh:
            results = {
                n: await fresh.check_submission(checks[n][0], Submission(checks[n][1]))
                for n in order
            }
            results[1] = await fresh.check_submission(checks[1][0], Submission("by exact?"))
        runs.append([results[n] for n in range(len(checks))])
    assert [r.reason for r in runs[0]] == [r.reason for r in runs[1]]
    assert [r.reason for r in runs[0][:3]] == ["", "tactic_failed", ""]
    assert all(abs(a.heartbeats - b.heartbeats) < 250 for a, b in zip(*runs, strict=True))


async def test_messages_are_located_in_the_text_and_formatted_on_request(verifier):
    problem, submission = (
        Problem.from_header("", COMMUTES),
        Submission("by\n  -- é𝓕\n  exact nope a"),
    )
    headline_result, full_result = [
        await verifier.check_submission(problem, submission, with_messages=flag)
        for flag in (False, True)
    ]
    assert (headline_result.reason, headline_result.headline) == (
        "unknown_name",
        "Unknown identifier `nope`",
    )
    assert submission.proof[full_result.messages[0].start : full_result.messages[0].end] == "nope"
    full_result = await verifier.check_submission(
        problem, Submission("by skip"), with_messages=True
    )
    assert full_result.messages[0].text.endswith("⊢ a + b = b + a")


@pytest.mark.parametrize(
    ("proof", "lemmas", "depth"),
    [("by omega", 0, 0), ("first a", 1, 1), ("second a", 2, 2)],
)
async def test_only_lemmas_that_the_proof_term_rests_on_are_counted(verifier, proof, lemmas, depth):
    helpers = "theorem first (a : Nat) {b : Nat} : a ≤ a + b := by omega\ntheorem second (a : Nat) {b : Nat} : a ≤ a + b := id (first a)"
    problem = Problem.from_header("", "theorem t (a : Nat) : a ≤ a + 7")
    result = await verifier.check_submission(problem, Submission(proof, helpers))
    assert (result.outcome, result.lemmas, result.depth) == ("solved", lemmas, depth)
