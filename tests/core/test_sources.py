"""Benchmarks and Lean files as they come, in small files of our own in each shape."""

import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leanevo.core.config.settings import Settings
from leanevo.core.drafters.declarations import find_declarations
from leanevo.core.errors import InputError
from leanevo.core.lean_syntax import find_statement_end, mask_comments
from leanevo.core.operations.list_tasks import find_invalid_tasks
from leanevo.core.task_sources import specs

HEADER = "import Init\n\nset_option maxHeartbeats 0\n\nopen Nat\n\n"
PUTNAM = """\
import Init

noncomputable abbrev putnam_2999_a1_solution : Nat := sorry
--4 + 1
/-- Find the sum. A sorry in a comment is none. -/
theorem putnam_2999_a1 (f : Nat → Nat) (hf : f = fun n => let m := n; m + 2) :
    f 3 = putnam_2999_a1_solution :=
sorry
"""
FILE_VARIANTS = [
    lambda text: "\ufeff" + text,
    lambda text: text.replace("\n", "\r\n"),
    lambda text: text.rstrip(),
    lambda text: text + "\n\n",
]


def write_files(directory, files, transform=str):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(transform(text).encode())
    return directory


def load_tasks(*sources, **settings):
    return specs.load_tasks(
        [str(source) for source in sources], Settings.from_values(settings), print
    )


def write_minif2f(directory, transform=str):
    def format_theorem(name, n):
        return f"{HEADER}theorem {name} (a : Nat) :\n  a + {n} = {n} + a := by sorry\n"

    files = {f"MiniF2F/Valid/v_{n}.lean": format_theorem(f"v_{n}", n) for n in range(10)}
    files |= {f"MiniF2F/Test/t_{n}.lean": format_theorem(f"t_{n}", n) for n in (9, 10, 11)}
    files |= {
        "MiniF2F/Valid.lean": "import MiniF2F.Valid.v_1\n",
        ".lake/X.lean": format_theorem("x", 99),
    }
    return write_files(directory, files, transform)


def write_putnambench(directory, transform=str):
    lakefile = "package putnam where\n  leanOptions := #[⟨`autoImplicit, false⟩]\n"
    typo = "theorem putnam_2999_a2 : undeclared = undeclared :=\nsorry\n"
    files = {"lakefile.lean": lakefile, "src/a1.lean": PUTNAM, "src/a2.lean": typo}
    return write_files(directory / "lean4", files, transform).parent


def test_a_minif2f_checkout_keeps_its_test_split_and_drops_a_copy(tmp_path):
    tasks = load_tasks(write_minif2f(tmp_path))
    assert {t.name for t in tasks if t.split == "held-out"} == {"t_9", "t_10", "t_11"}
    assert (
        len(tasks),
        len(load_tasks(f"{tmp_path}:valid")),
        len(load_tasks(f"{tmp_path}:test")),
    ) == (
        12,
        10,
        3,
    )
    assert find_invalid_tasks(tasks, Settings(), print) == {}


def test_a_putnambench_checkout_has_its_answers_and_its_option(tmp_path):
    answered, typo = load_tasks(write_putnambench(tmp_path))
    assert ":= 4 + 1" in answered.problem.context and answered.problem.statement.endswith(
        "solution"
    )
    errors = find_invalid_tasks([answered, typo], Settings(), print)
    assert list(errors) == [typo.id] and "undeclared" in errors[typo.id]


@pytest.mark.parametrize("transform", FILE_VARIANTS)
@pytest.mark.parametrize("write_checkout", [write_minif2f, write_putnambench])
def test_lean_files_as_people_save_them_give_the_same_tasks(tmp_path, write_checkout, transform):
    assert load_tasks(write_checkout(tmp_path / "a", transform)) == load_tasks(
        write_checkout(tmp_path / "b")
    )


@pytest.mark.parametrize(
    "row",
    [
        {"header": HEADER, "informal_prefix": "/-- Swap. -/\n", "formal_statement": "theorem s (a : Nat) : a + 1 = 1 + a := by\n", "goal": "…"},
        {"formal_statement": f"{HEADER}/-- Swap. -/\ntheorem s (a : Nat) : a + 1 = 1 + a := by sorry"},
        {"header": HEADER, "formal_statement": "theorem s (a : Nat) : a + 1 = 1 + a :="},
        {"header": HEADER, "formal_statement": "def s (a : Nat) : a + 1 = 1 + a :="},
        {"header": HEADER, "formal_statement": "lemma s (a : Nat) : a + 1 = 1 + a := by\n  skip\n  sorry"},
    ],
)  # fmt: skip
def test_each_jsonl_shape_gives_the_statement_in_its_context(tmp_path, row):
    (task,) = load_tasks(write_files(tmp_path, {"rows.jsonl": json.dumps(row)}))
    assert task.problem.statement == "theorem s (a : Nat) : a + 1 = 1 + a"
    assert task.problem.context.startswith(HEADER.rstrip())


def test_the_old_sum_notation_is_read_as_the_new(tmp_path):
    row = {"formal_statement": "theorem s : ∑ x in Finset.range 3, ∏ y in s, x = 3 := by"}
    (task,) = load_tasks(write_files(tmp_path, {"rows.jsonl": json.dumps(row)}))
    assert task.problem.statement == "theorem s : ∑ x ∈ Finset.range 3, ∏ y ∈ s, x = 3"


def test_a_plain_file_gives_each_theorem_that_has_a_sorry(tmp_path):
    text = (
        "namespace A\ntheorem done : True := trivial -- no sorry\n"
        "@[simp] private theorem one : 1 = 1 := by\n  have : True := sorry\n  rfl\n"
        "open List in\nexample : length [1] = 1 := sorry\n"
        "theorem cases : ∀ n : Nat, n ≤ n\n  | 0 => sorry\n  | _ + 1 => sorry\nend A\n"
    )
    tasks = load_tasks(write_files(tmp_path, {"A.lean": text}) / "A.lean")
    assert [task.name for task in tasks] == ["one", "example_2", "cases"]
    assert find_invalid_tasks(tasks, Settings(), print) == {}


def test_the_paper_preset_gives_each_source_its_level(tmp_path):
    tasks = load_tasks(
        "builtin", write_minif2f(tmp_path / "m"), write_putnambench(tmp_path / "p"), preset="paper"
    )
    pool = Counter(task.level for task in tasks if task.split != "held-out")
    assert pool == {1: 213, 2: 9, 3: 2} and sum(t.split == "held-out" for t in tasks) == 3
    assert {task.level for task in load_tasks(f"{tmp_path / 'm'}:valid@3")} == {3}


def test_blank_lines_and_spaces_move_no_task_to_another_split(tmp_path):
    spaced = load_tasks(write_minif2f(tmp_path / "a", lambda text: text.replace("\n", " \n\n")))
    expected = load_tasks(write_minif2f(tmp_path / "b"))
    assert [(t.name, t.split) for t in spaced] == [(t.name, t.split) for t in expected]


def test_a_file_that_cannot_be_read_is_named(tmp_path):
    (tmp_path / "A.lean").write_text("example : True := sorry", "utf-16")
    with pytest.raises(InputError, match=r"A\.lean is not UTF-8"):
        load_tasks(tmp_path)


PIECES = [
    "theorem t ",
    "\n",
    " := ",
    "sorry",
    "/-",
    "-/",
    "--",
    '"',
    "(",
    ")",
    "let x",
    "| a => ",
    "é",
]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_is_read_without_moving_an_offset(text):
    blank = mask_comments(text)
    assert len(blank) == len(text) and all(b in (" ", t) for b, t in zip(blank, text, strict=True))
    assert blank[find_statement_end(text) :].lstrip()[:1] in ("", ":", "|")
    assert all(span.signature in text[span.start :] for span in find_declarations(text))
