"""A context may use child processes and temporary files. A submission may not."""

import pytest
from support import run_json_command

from leanevo.trusted_lean.errors import InvalidTaskError
from leanevo.trusted_lean.problem import Problem, Submission

CLAIM = "(x y : BitVec 8) : x &&& y = (x + y) - (x ||| y)"
BV_DECIDE = f"import Std.Tactic.BVDecide\ntheorem a {CLAIM} := by bv_decide\n"
TOOLS = """import Lean
def runChild : IO Unit := discard <| IO.Process.run { cmd := "/bin/echo" }
def writeTemporaryFile : IO Unit := IO.FS.withTempFile fun handle _ => handle.putStr "x"
elab "run_child" : tactic => runChild
elab "write_temporary_file" : tactic => writeTemporaryFile
#eval runChild
#eval writeTemporaryFile
#eval IO.FS.withTempDir fun directory => IO.FS.writeFile (directory / "file") "x"
"""


async def test_a_theorem_by_bv_decide_blocks_nothing_and_supports_nothing(verifier):
    problem = Problem.from_header(BV_DECIDE, "theorem b (n : Nat) : n + 0 = n")
    assert (await verifier.check_submission(problem, Submission("rfl"))).outcome == "solved"
    problem = Problem.from_header(BV_DECIDE, f"theorem b {CLAIM}")
    for proof in ("a x y", "by bv_decide"):
        assert (await verifier.check_submission(problem, Submission(proof))).reason == "native"


async def test_a_false_theorem_by_bv_decide_is_still_an_error(verifier):
    problem = Problem.from_header(BV_DECIDE.replace("|||", "^^^"), "theorem b : True")
    with pytest.raises(InvalidTaskError, match="counterexample"):
        await verifier.check_submission(problem, Submission("trivial"))


async def test_the_grant_ends_before_a_submission_runs(verifier):
    problem = Problem.from_header(TOOLS, "theorem t : True")
    for tactic in ("run_child", "write_temporary_file"):
        result = await verifier.check_submission(problem, Submission(f"by {tactic}; trivial"))
        assert "not implemented" in result.headline.lower(), tactic
    assert (await verifier.check_submission(problem, Submission("trivial"))).outcome == "solved"


@pytest.mark.parametrize("action", ['IO.FS.writeFile "{}" "new"', 'IO.FS.readFile "{}"', 'IO.FS.removeFile "{}"'])  # fmt: skip
async def test_the_grant_reaches_no_other_file(verifier, tmp_path, action):
    (path := tmp_path / "file").write_text("old")
    problem = Problem.from_header(f"#eval {action.format(path)}", "theorem t : True")
    with pytest.raises(InvalidTaskError, match="permission denied"):
        await verifier.check_submission(problem, Submission("trivial"))
    assert path.read_text() == "old"


def test_prove_fills_a_hole_after_bv_decide(tmp_path):
    path = tmp_path / "File.lean"
    path.write_text(BV_DECIDE + "theorem b (n : Nat) : n + 0 = n := by sorry\n")
    assert run_json_command("prove", path, "--agent", "tactic:rfl")["closed"] == 1
