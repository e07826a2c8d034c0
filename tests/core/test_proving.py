"""`leanevo prove`: filling holes, minimising proofs and splicing them into a file."""

import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import run_command, run_json_command

from leanevo.core.errors import ServiceError
from leanevo.core.lean_file import normalise_source
from leanevo.core.operations.prove import splicing
from leanevo.core.operations.prove.files import ProveResult
from leanevo.core.operations.prove.minimization import minimize_proof
from leanevo.trusted_lean.problem import Problem

SOURCE_WITH_HOLES = """\
def double : Nat → Nat
  | 0 => 0
  | n + 1 => double n + 2

/-- No sorry here. -/
theorem whole (n : Nat) : double n = 2 * n := sorry

theorem inner (a b : Nat) (h : a < b) : a ≤ b ∧ a ≠ b := by
  constructor
  · sorry -- stays
  · exact sorry

example (a : Nat) : a ≤ a + 1 ∧ 0 ≤ a := ⟨sorry, sorry⟩

theorem several (o : Option Nat) : o.isSome = !o.isNone := by
  cases o <;> sorry

theorem untrue (n : Nat) : n < 5 := by sorry

def data : Nat := sorry

open List in
theorem opened (xs ys : List α) : length (xs ++ ys) = length ys + length xs := by sorry

theorem with_let (n : Nat) : n + 1 > n := by
  let m := n + 1
  show m > n
  sorry

theorem unnamed : ∀ n : Nat, double n % 2 = 0 := by
  intros
  sorry

variable {α : Type u} [BEq α] [LawfulBEq α] (xs : List α) in
theorem List.scoped (a : α) : (a :: xs).contains a = true := by
  have : a ∈ a :: xs := sorry
  simp

def third (xs : Array Nat) (h : xs.size > 5) : Nat := xs[2]'sorry"""
AGENT_SOURCE = """\
def solve(task, runtime):
    def close_goal(goal):
        return goal.close("simp") or goal.close("grind +lax [double, Nat.mul_comm]")

    goal = runtime.goal()
    script = close_goal(goal)
    for name in goal.recursive_variables[:1]:
        script = script or goal.split(f"induction {name} <;> expose_names", close_goal)
    return runtime.answer(script)
"""


def compile_with_lean(launch, path):
    """Lean's messages. Raises if the file has an error."""
    return subprocess.check_output([launch.programs.toolchain.lean, path], text=True)


def test_every_kind_of_hole_is_filled_and_all_other_bytes_are_preserved(launch, tmp_path):
    agent_directory = tmp_path / "agent"
    agent_directory.mkdir()
    (agent_directory / "agent.py").write_text(AGENT_SOURCE)
    original_bytes = SOURCE_WITH_HOLES.replace("\n", "\r\n").encode()
    path = tmp_path / "Holes.lean"
    path.write_bytes(original_bytes)
    path.chmod(0o640)

    flags = ["--agent", agent_directory, "--task-heartbeats", 5000, "--write"]
    report = run_json_command("prove", path, *flags)
    assert (report["closed"], report["total"]) == (11, 13)
    assert [hole["line"] for hole in report["holes"] if not hole["proof"]] == [18, 20]
    assert "mul_comm" not in report["diff"]
    assert "+lax" not in report["diff"]

    written_bytes = path.read_bytes()
    offset = 0
    for segment in re.split(rb"(?<!No )sorry", original_bytes):
        offset = written_bytes.index(segment, offset) + len(segment)
    assert written_bytes.count(b"\n") == written_bytes.count(b"\r\n")
    assert path.stat().st_mode & 0o777 == 0o640
    assert compile_with_lean(launch, path).count("declaration uses") == 2

    subprocess.run(["patch", "--binary", "-R", path], input=report["diff"].encode(), check=True)
    assert path.read_bytes() == original_bytes
    assert set(tmp_path.iterdir()) == {agent_directory, path}


def test_default_agent_writes_no_search_tactic(launch, tmp_path):
    path = tmp_path / "A.lean"
    path.write_text(
        "theorem a (xs ys : List Nat) : (xs ++ ys).length = ys.length + xs.length := by\n  sorry\n"
    )
    assert "\n-  sorry\n+  " in run_command("prove", path, "--write").stdout
    assert "sorry" not in compile_with_lean(launch, path)
    assert "?" not in path.read_text()


def test_proof_can_use_an_earlier_theorem_only_once_its_hole_is_closed(tmp_path):
    source = (
        "theorem one (n : Nat) : n < n + 1 := sorry\ntheorem two : 1 = 2 := sorry\n"
        "theorem three : 0 < 0 + 1 := sorry\ntheorem four : 2 = 1 := sorry\n"
    )
    path = tmp_path / "A.lean"
    path.write_text(source)
    (tmp_path / "agent.py").write_text(
        "def solve(task, runtime):\n"
        "    tactic = {'one': 'omega', 'three': 'exact one 0'}.get(task.statement.split()[1])\n"
        "    return runtime.answer(runtime.goal().close(tactic or 'exact two.symm'))\n"
    )
    report = run_json_command("prove", path, "--agent", tmp_path)
    assert [hole["proof"] for hole in report["holes"]] == ["by omega", None, "by exact one 0", None]
    assert path.read_text() == source, "the file was written without --write"


def test_compile_error_is_reported_with_its_line(tmp_path):
    path = tmp_path / "A.lean"
    path.write_text("theorem a : True := sorry\ndef b : Nat := nope\n")
    assert "line 2" in run_command("prove", path, "--write", status=2).stderr


def test_write_refuses_a_modified_file_and_follows_a_symbolic_link(tmp_path):
    target_path = tmp_path / "A.lean"
    target_path.write_text("edited")
    link_path = tmp_path / "B.lean"
    link_path.symlink_to(target_path)
    with pytest.raises(ServiceError, match="has changed"):
        ProveResult(link_path, "old", "new", []).write_file()
    assert target_path.read_text() == "edited"
    assert set(tmp_path.iterdir()) == {target_path, link_path}

    ProveResult(link_path, "edited", "new", []).write_file()
    assert link_path.is_symlink()
    assert target_path.read_text() == "new"


@pytest.mark.parametrize(
    ("claim", "script", "expected"),
    [
        ("(a b : Nat) : a + b = b + a", "exact?", "exact Nat.add_comm a b"),
        ("(a : Nat) : a + 0 = a", "simp +arith [Nat.mul_comm, Nat.add_comm]", "simp"),
        ("(a b : Nat) : a * b = b * a", "simp [Nat.add_comm, Nat.mul_comm]", "simp [Nat.mul_comm]"),
        ("(b : Bool) : (if b then 1 else 2) > 0", "cases b <;> expose_names\n· decide\n· decide", "cases b <;> decide"),
    ],
)  # fmt: skip
async def test_minimize_proof_keeps_only_what_is_needed(verifier, claim, script, expected):
    problem = Problem.from_header("", f"theorem t {claim}")
    assert await minimize_proof(verifier, problem, script, 5000) == expected


@given(
    byte_order_mark=st.sampled_from(["", "\ufeff"]),
    tokens=st.lists(st.sampled_from(["sorry", "\r\n", "\n", "é", " "])),
    random=st.randoms(),
)
def test_splicing_changes_only_the_replaced_spans(byte_order_mark, tokens, random):
    file_text = byte_order_mark + "".join(tokens)
    hole_matches = re.finditer("sorry", normalise_source(file_text))
    replacements = {}
    expected_tokens = []
    for token in tokens:
        span = next(hole_matches).span() if token == "sorry" else None
        if span and random.random() < 0.5:
            replacements[span] = "X"
        expected_tokens.append(replacements.get(span, token))
    expected = byte_order_mark + "".join(expected_tokens)
    assert splicing.apply_replacements(file_text, replacements) == expected
