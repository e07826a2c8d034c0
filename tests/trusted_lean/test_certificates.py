"""A submission is solved only if plain `lean` compiles its certificate."""

import subprocess

import pytest

from leanevo.trusted_lean.certificate import build_certificate
from leanevo.trusted_lean.errors import InvalidTaskError
from leanevo.trusted_lean.problem import Problem, Submission

TRIVIAL = "theorem t : 1 = 1"
SECTION = "variable (n : Nat) (h : n = 0)"
DEEP = "theorem t : (List.range 3000).foldr (· + ·) 0 = 4498500"
MATCH = "theorem t (n : Nat) : (match n with | 0 => 1 | _ + 1 => 1) = 1"
MODULE = "-- A comment.\n/- Another. -/\nmodule\npublic def one := 1\n@[expose] public def two := 2"

# Each is (context, statement, lemmas, proof).
SOLVED = {
    "included variable": (SECTION + "\ninclude h", "theorem t : n = 0", "", "h"),
    "open scopes": ("namespace A\nsection B", TRIVIAL, "", "rfl"),
    "namespace left open by the lemmas": ("", TRIVIAL, "namespace X", "rfl"),
    "private": ("namespace A", "private " + TRIVIAL, "", "by decide"),
    "protected": ("namespace A", "protected " + TRIVIAL, "", "rfl"),
    "root name": ("namespace A\ntheorem t : 2 = 2 := rfl", "theorem _root_.t : 1 = 1", "", "rfl"),
    "ambiguous name": ("theorem A.t : 2 = 2 := rfl\nopen A", TRIVIAL, "", "rfl"),
    "escaped name": ("", "theorem «a b».«#c» : 1 = 1", "", "rfl"),
    "keyword as name": ("", "theorem «at» : 1 = 1", "", "rfl"),
    "low heartbeat limit in the context": ("set_option maxHeartbeats 40", "theorem t (a b : Nat) (h : a < b) : a % 3 < b", "", "by omega"),
    "deep kernel recursion": ("", DEEP, "", "by set_option maxRecDepth 50000 in decide +kernel"),
    "warnings as errors": ("set_option warningAsError true", "theorem t (unused : 2 = 2) : 1 = 1", "", "rfl"),
    "unused sorry": ("", TRIVIAL, "theorem h : False := sorry", "rfl"),
    "generated universe": ("", "theorem t (α : Sort _) (a : α) : a = a", "", "@Eq.refl.{u_1} α a"),
    "module": (MODULE, "public theorem t : one = 1", "", "by rfl"),
    "module, exposed": (MODULE, "public theorem t : two = 2", "", "rfl"),
    "module, private": (MODULE, "theorem t : one = 1", "", "rfl"),
}  # fmt: skip
REJECTED = {
    "unused unsafe lemma": ("", TRIVIAL, "theorem h : False := lcProof", "rfl"),
    "unused unsafe definition": ("", TRIVIAL, "noncomputable def d : Nat := unsafeCast ()", "rfl"),
    "unsafe example": ("", TRIVIAL, "example : False := lcProof", "rfl"),
    "unused auxiliary lemma": ("", TRIVIAL, "", "by\n  have h : False := by as_aux_lemma => exact lcProof\n  clear h\n  rfl"),
    "variable not included": (SECTION, "theorem t : n = 0", "", "h"),
    "variable found by a tactic": (SECTION, "theorem t : n = 0", "", "by assumption"),
    "omitted instance": ("variable {α : Type} [Inhabited α]\nomit [Inhabited α]", "theorem t : Nonempty α", "", "⟨default⟩"),
    "universe only in the proof": ("universe u", TRIVIAL, "theorem h : True := trivial", "(fun _ => rfl) PUnit.{u}"),
    "unassigned universe": ("", TRIVIAL, "", "(fun _ => rfl) PUnit"),
    "hidden matcher": ("", MATCH, "", "by\n  have := @«_goal✝».match_1.{1}\n  split <;> rfl"),
    "attribute that fails": ("", "@[ext] " + TRIVIAL, "", "rfl"),
    "protected outside a namespace": ("", "protected " + TRIVIAL, "", "rfl"),
    "lemma takes the name": ("", TRIVIAL, "private theorem t : True := trivial", "rfl"),
    "lemmas close the context's scope": ("section A", TRIVIAL, "end A", "rfl"),
    "module, rfl on a hidden body": (MODULE, "public theorem t : one = 1", "", "rfl"),
}  # fmt: skip


def compile_file(launch, text):
    command = [launch.programs.toolchain.lean, "--stdin"]
    return subprocess.run(command, input=text, capture_output=True, text=True)


@pytest.mark.parametrize("case", SOLVED)
async def test_the_certificate_of_a_solve_compiles(verifier, launch, case):
    context, statement, lemmas, proof = SOLVED[case]
    problem, submission = Problem.from_header(context, statement), Submission(proof, lemmas)
    result = await verifier.check_submission(problem, submission)
    assert result.outcome == "solved", result.headline
    text = build_certificate(problem, submission, result.theorem, result.axioms, "Lean")
    compiled = compile_file(launch, text)
    assert compiled.returncode == 0, text + compiled.stdout
    assert compiled.stdout.count("depend") == 1 and "sorryAx" not in compiled.stdout


@pytest.mark.parametrize("case", REJECTED)
async def test_what_the_real_command_rejects_is_not_solved(verifier, case):
    context, statement, lemmas, proof = REJECTED[case]
    result = await verifier.check_submission(
        Problem.from_header(context, statement), Submission(proof, lemmas)
    )
    assert result.outcome == "rejected"
    assert result.reason not in ("syntax", "crash"), result.headline


@pytest.mark.parametrize(
    ("context", "statement"),
    [
        ("private theorem t : True := trivial", TRIVIAL),
        ("def f := 1", "theorem f.eq_1 : 1 = 1"),
        ("", "theorem t.{u} : 1 = 1"),
        ("module\ndef secret := 1", "public theorem t : secret.succ = Nat.succ secret"),
    ],
)
async def test_a_statement_that_the_real_command_rejects_is_invalid(verifier, context, statement):
    with pytest.raises(InvalidTaskError):
        await verifier.check_submission(
            Problem.from_header(context, statement), Submission("by rfl")
        )


def test_a_certificate_sets_the_options_of_its_project(launch):
    problem = Problem.from_header("import Init\ndef big := 2 ^ 300", "theorem t : 2 ^ 300 > 0")
    submission = Submission("by simp only [Nat.reducePow, Nat.reduceGT]")
    options = [("weak.exponentiation.threshold", "512"), ("weak.undeclared.option", "some text")]
    return_codes = [
        compile_file(
            launch, build_certificate(problem, submission, "t", (), "Lean", project_options)
        ).returncode
        for project_options in ([], options)
    ]
    assert return_codes == [1, 0]
