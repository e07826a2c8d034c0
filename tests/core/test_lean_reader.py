"""Lean's parser finds the theorems, statements and holes of a file, with or without its imports."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DATA

from leanevo.core.config.settings import Settings
from leanevo.core.drafters.declarations import as_theorem, find_declarations
from leanevo.core.operations.list_tasks import find_invalid_tasks
from leanevo.core.task_sources import specs
from leanevo.core.task_sources.row_text import RowText, build_row_problems
from leanevo.trusted_lean.errors import InvalidTaskError
from leanevo.trusted_lean.options import VerifierOptions
from leanevo.trusted_lean.problem import Submission
from leanevo.trusted_lean.reader import LeanReader

INPUTS = DATA / "tasks"


@pytest.fixture(scope="module")
def reader(launch):
    with LeanReader(VerifierOptions(cache=False), print) as running:
        yield running


def load_text(directory, text, notify=print):
    (directory / "A.lean").write_text(text, "utf-8")
    return specs.load_tasks([str(directory / "A.lean")], Settings(), notify)


async def list_errors(verifier, tasks):
    errors = []
    for task in tasks:
        try:
            await verifier.query_worker(task.problem, "goal", path=())
        except InvalidTaskError as error:
            errors.append((task.name, str(error)))
    return errors


async def test_each_real_theorem_is_listed_whole_and_elaborates(verifier):
    tasks = specs.load_tasks(
        [str(path) for path in sorted(INPUTS.glob("*.lean"))], Settings(), print
    )
    names = {}
    for task in tasks:
        names[task.origin] = f"{names.get(task.origin, '')} {task.name}".strip()
    assert names == {
        "char_bracket.lean": "before opener_count closer_differs after",
        "let_rec_statement.lean": "local_rec",
        "shapes.lean": "with_where with_bind with_eqns with_admit with_match after_string priv m1 m2 fine",
        "truncated.lean": "loop_false",
        "unfilled_def.lean": "largest_bounds",
        "where_theorem.lean": "both_ways",
    }  # fmt: skip
    statements = {task.name: task.problem.statement for task in tasks}
    assert statements["loop_false"].endswith("s := s + 1\n    return s")
    assert statements["both_ways"].endswith("↔ a < b")
    assert statements["local_rec"].endswith("size [] = 0")
    assert await list_errors(verifier, tasks) == []


SIGNATURES = [
    "(n : Nat) (h : n = 1 := by simp) : HEAD = n",
    ": HEAD = '(' ∧ ']' ≠ '\"'",
    ': HEAD = "a := \n theorem b : c := sorry".length',
    ': HEAD = r#"a" := "#.length',
    ": HEAD = 1 /- := /- nested -/ where -/ ∧ True -- :=\n  ∧ True",
    ": let x := HEAD; have y : Nat := by exact 1\n  x = y",
    ": HEAD = Id.run do\n    let mut s := 0\n    let t ← pure 1\n    s := s + t\n    return s",
    ":\n    let rec size : List Nat → Nat\n      | [] => HEAD\n      | _ :: t => size t\n    size [] = 0",
    "(n : Nat) : (match n with\n  | 0 => HEAD\n  | _ => 1) = { x := 1 : P }.x",
    "(«a := b» : Nat) : HEAD = xs[0]'(by simp)",
]  # fmt: skip
HEADS = ["0", "∑ i ∈ s, i", "|x|", "(f ⁻¹' s).card", "⌊x⌋₊", "n !"]
VALUES = {
    " := sorry": True,
    " := by\n  have h : 1 = 1 := rfl\n  admit": True,
    " := by\n  nlinarith [sq_nonneg (a - b)]\n  stop\n  simp": True,
    " := by\nuse 1\nopen Nat in simp\nsorry": True,
    " where\n  mp := sorry\n  mpr h := by linarith": True,
    ' := by\n  unknown_tactic "sorry" -- sorry\n  exact r.stop': False,
    " := fun stop => stop": False,
}
HEADINGS = ["theorem", "lemma", "/-- a := b -/\n@[simp, to_additive] private theorem"]
DECLARATIONS = st.tuples(*map(st.sampled_from, [HEADINGS, SIGNATURES, HEADS, list(VALUES)]))


@given(st.lists(DECLARATIONS, min_size=1, max_size=3))
def test_unavailable_notation_moves_no_statement_and_hides_no_hole(reader, declarations):
    text, expected = "import Mathlib\n", []
    for heading, signature, head, value in declarations:
        signature = f" t {signature.replace('HEAD', head)}"
        text += f"{heading}{signature}{value}\n\n"
        expected.append((signature, VALUES[value]))
    actual = [
        (text[segment.keyword_stop : segment.value_start].rstrip(), segment.has_unfinished_value)
        for segment in reader.read_file(text).segments
        if segment.keyword in ("theorem", "lemma")
    ]
    assert actual == expected


@given(DECLARATIONS, st.sampled_from(["", ":=", ":= by\n", " := by sorry", None]))
def test_a_row_gives_its_statement_and_none_of_its_proof(reader, declaration, stub):
    heading, signature, head, value = declaration
    signature = f" t {signature.replace('HEAD', head)}"
    row = RowText(
        "def a := 1", f"def b := 2\n{heading}{signature}{value if stub is None else stub}"
    )
    (problem,) = build_row_problems([row], reader)
    assert problem.statement == f"theorem{signature}"
    assert problem.context.removesuffix("/-  a := b -/\n") == "def a := 1\ndef b := 2\n"


@given(st.sampled_from(SIGNATURES[:2] + SIGNATURES[4:]), st.sampled_from(list(VALUES)))
def test_the_redactor_gets_the_true_statement_among_its_candidates(signature, value):
    candidates = find_declarations(f"theorem t {signature}{value}")
    assert f"theorem t {signature}" in [as_theorem(candidate, "") for candidate in candidates]


@given(st.lists(st.sampled_from([
    "theorem t ", "\n", " := ", "sorry", "/-", "/--", "-/", "--", '"', "'", "(", ")", "@[", "let x",
    "| a => ", "é", "∑", "\t", "open A in ", "mutual ", "end ", "private ", "#exit", "import A",
])).map("".join))  # fmt: skip
def test_any_text_gives_ordered_segments(reader, text):
    offsets = []
    for segment in reader.read_fragments([text])[0]:
        offsets += [segment.start, segment.keyword_stop, segment.value_start, segment.stop]
    assert offsets == sorted(offsets) and all(offset <= len(text) for offset in offsets)


async def test_notation_of_the_file_and_of_its_imports_is_parsed(tmp_path, verifier):
    text = (
        "def Shift.by_ (n k : Nat) := n + k\n"
        'namespace Shift\nscoped notation "shift " n " where " k " := " "done" => by_ n k\nend Shift\n'
        "open Shift\ntheorem a : (shift 1 where 2 := done) = shift 2 where 1 := done := sorry\n"
    )
    (task,) = load_text(tmp_path, text)
    assert task.problem.statement.endswith("where 1 := done")
    assert await list_errors(verifier, [task]) == []


async def test_prefixed_theorems_share_a_source_and_keep_their_scopes(tmp_path, verifier):
    text = "set_option autoImplicit false\n"
    for number in range(3):
        text += (
            f"open List in\nset_option maxRecDepth 999 in\n/-- é -/\ntheorem p{number} :\n"
            f"  length [{number}] = 1 := by sorry\n"
            f"open Nat in theorem q{number} : succ {number} > 0 := sorry\n"
        )
    text += "#guard_msgs (drop warning) in\ntheorem guarded : 1 < 2 := sorry\n"
    text += "open Nat in\ntheorem closed : length [1] > 0 := sorry\n"
    tasks = load_text(tmp_path, text)
    assert len(tasks) == 8 and len({task.problem.source.id for task in tasks}) == 1
    assert [name for name, _ in await list_errors(verifier, tasks)] == ["closed"]
    result = await verifier.check_submission(tasks[4].problem, Submission("by simp only [length]"))
    assert result.outcome == "solved"


def test_a_module_file_keeps_visibility(tmp_path):
    text = (
        "module\npublic section\nprivate def hidden := 1\n"
        "private theorem a : hidden = 1 := sorry\nexample : hidden < 2 := sorry\n"
        "@[simp] theorem b : 1 < 2 := sorry\n"
    )
    tasks = load_text(tmp_path, text)
    assert [task.problem.statement.partition(" :")[0] for task in tasks] == [
        "private theorem a",
        "private theorem example_2",
        "theorem b",
    ]
    assert [task.name for task in tasks] == ["a", "example_2", "b"]
    assert find_invalid_tasks(tasks, Settings(), print) == {}


def test_each_hole_that_gives_no_task_is_reported_with_its_line(tmp_path):
    text = (
        "def f : Nat := sorry\ntheorem a : 1 = 1 := sorry\ntheorem b : sorry := trivial\n"
        "theorem c : 1 = := rfl\n#exit\ntheorem d : 2 = 2 := sorry\n"
        "example : True := trivial /- theorem e : 3 = 3 := sorry\n"
    )
    messages = []
    assert [task.name for task in load_text(tmp_path, text, messages.append)] == ["a"]
    assert [message.partition("skipped ")[2] for message in messages if "skipped" in message] == [
        "holes outside theorems: A.lean:1.",
        "theorems with a hole in the statement and none in a proof: A.lean:3.",
        "theorems that do not parse and have no `sorry`: A.lean:4.",
        "holes after `#exit`: A.lean:6.",
        "text inside unterminated comments: A.lean:7.",
    ]


def test_a_statement_that_depends_on_a_hole_is_set_aside(tmp_path):
    text = (INPUTS / "unfilled_def.lean").read_text("utf-8") + (
        "def twice (xs : List Nat) := 2 * largest xs\ntheorem indirect : twice [] = 0 := sorry\n"
        "theorem direct : (sorry : Nat) = 0 := sorry\n"
        "theorem shadowed (largest : Nat) : largest = largest := sorry\n"
    )
    tasks = load_text(tmp_path, text)
    reasons = find_invalid_tasks(tasks, Settings(), print)
    assert {task.name: reasons.get(task.id) for task in tasks} == {
        "largest_bounds": "the statement uses `largest`, which depends on `sorry`",
        "indirect": "the statement uses `twice`, which depends on `sorry`",
        "direct": "the statement contains `sorry`",
        "shadowed": None,
    }


def test_a_statement_that_uses_an_unproved_theorem_is_set_aside(tmp_path):
    text = "theorem bound : 0 < [7].length := sorry\ntheorem item : [7][0]'(bound) = 7 := sorry\n"
    bound, item = load_text(tmp_path, text)
    assert list(find_invalid_tasks([bound, item], Settings(), print)) == [item.id]
