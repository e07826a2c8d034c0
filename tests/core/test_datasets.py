"""Public datasets and file types, in small files of our own in each shape."""

import gzip
import json

import pytest
from arro3.core import Array, DataType, Table
from arro3.io import write_parquet
from support import DATA, run_json_command

from leanevo.core.config.settings import Settings
from leanevo.core.errors import InputError
from leanevo.core.task_sources import specs, tables

DEFINITION = "def twice (n : Nat) : Nat := n + n"
STATEMENT = "theorem twice_even (n : Nat) : twice n % 2 = 0"
ROWS = [
    {"Name": f"r{n}", "formal_statement": f"theorem t (a : ℕ) : a + {n} = {n} + a := by"}
    for n in range(3)
]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS).encode()
VERINA_TASK = f"""\
-- !benchmark @start code
{DEFINITION}
-- !benchmark @end code

-- !benchmark @start proof_aux
theorem SECRET_lemma : True := trivial
-- !benchmark @end proof_aux

{STATEMENT} := by
  -- !benchmark @start proof
  exact SECRET
  -- !benchmark @end proof
"""
CLEVER_PROBLEM = """\
import Imports.AllImports

-- start_def problem_spec
def problem_spec (f : Nat → Nat) (n : Nat) := f n = twice n
-- end_def problem_spec

-- start_def spec_isomorphism
theorem spec_isomorphism : SECRET :=
--end_def spec_isomorphism

-- start_def implementation_signature
def implementation (n : Nat) : Nat :=
-- end_def implementation_signature
--start_def implementation
2 * n
-- end_def implementation

-- start_def correctness_helper_lemmas
theorem SECRET_lemma : True := trivial
-- end_def correctness_helper_lemmas

-- start_def correctness_definition
theorem correctness (n : Nat)
: problem_spec implementation n :=
-- end_def correctness_definition
-- start_def correctness_proof
by exact SECRET
-- end_def correctness_proof
"""


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return directory


def write_table(path, rows):
    columns = {name: Array([row[name] for row in rows], DataType.string()) for name in rows[0]}
    write_parquet(Table.from_pydict(columns), path, compression="snappy")
    return path


def load_tasks(path, notify=print, **settings):
    return specs.load_tasks([str(path)], Settings.from_values(settings), notify)


def load_row(directory, row, **settings):
    (task,) = load_tasks(write_files(directory, {"a.jsonl": json.dumps(row)}), **settings)
    return task


@pytest.mark.parametrize("name", ["minictx", "minicodeprops"])
def test_a_row_of_a_known_dataset_gives_its_statement_in_its_context(name):
    (task,) = load_tasks(DATA / "tasks" / f"{name}_shape.jsonl")
    assert (task.name, task.problem.statement) == ("twice_even", STATEMENT)
    assert task.problem.context == f"{DEFINITION}\n"


def test_lean_workbook_loads_from_its_array_and_from_its_tactic_steps(tmp_path):
    (task,) = load_tasks(DATA / "tasks" / "workbook_shape.jsonl")
    assert task.problem.statement == "theorem w_0 (n : Nat) : (n + n) % 2 = 0"
    row = {"natural_language_statement": "", "formal_statement": f"{task.problem.statement} := by"}
    steps = [row | {"state_before": "⊢ P", "tactic": tactic} for tactic in ("intro", "omega")]
    assert [step.id for step in load_tasks(write_table(tmp_path / "a.parquet", steps))] == [task.id]


@pytest.mark.parametrize(
    ("ending", "expected"),
    [("open Nat in\n", "open Nat\n"), ("open Nat in\n/-- Even. -/\n", "open Nat\n/-  Even. -/\n")],
)
def test_a_minictx_context_may_end_inside_the_command(tmp_path, ending, expected):
    row = {"srcContext": f"{DEFINITION}\n{ending}", "theoremStatement": f"{STATEMENT} "}
    task = load_row(tmp_path, row | {"proofMetadata": {"proof": ":= SECRET"}})
    assert task.problem.context == f"{DEFINITION}\n{expected}"


def test_verina_gives_no_part_of_its_proof(tmp_path):
    files = {"verina_basic_1/task.lean": VERINA_TASK, "verina_basic_1/test.json": '[{"input": 1}]'}
    messages = []
    (task,) = load_tasks(write_files(tmp_path / "checkout", files), messages.append)
    assert (task.name, task.problem.statement, len(messages)) == ("verina_basic_1", STATEMENT, 1)
    assert DEFINITION in task.problem.context and "SECRET" not in task.problem.source.text
    row_task = load_row(tmp_path / "rows", {"id": "verina_basic_1", "lean_code": VERINA_TASK})
    assert (row_task.name, row_task.id) == (task.name, task.id)


async def test_clever_gives_its_correctness_theorem_and_no_proof(tmp_path, verifier):
    files = {
        "Imports/AllImports.lean": DEFINITION,
        "human_eval/problem_0.lean": CLEVER_PROBLEM,
        "sample_examples/problem_1.lean": CLEVER_PROBLEM.replace("2 * n", "n * 2"),
    }
    (task,) = load_tasks(write_files(tmp_path, files))
    assert task.name == "problem_0" and "SECRET" not in task.problem.source.text
    goal = await verifier.query_worker(task.problem, "goal", path=())
    assert b"problem_spec implementation n" in goal


def test_combibench_and_human_eval_lean_load_from_checkouts(tmp_path):
    files = {
        "CombiBench/metadata.csv": "",
        "CombiBench/a.lean": "abbrev a_solution : Nat := sorry\ntheorem a : 2 = a_solution := sorry",
        "CombiBench/with_solution/a_sol.lean": "import Mathlib\ntheorem a : 2 = (2 : ℕ) := sorry",
        "HumanEvalLean/HumanEval0.lean": f"{DEFINITION}\nexample : twice 1 = 2 := rfl\n"
        f"{STATEMENT} := by grind [twice]\ntheorem later : twice 0 = 0 := by decide\n",
    }
    answered, first, second = load_tasks(write_files(tmp_path, files))
    assert answered.problem.statement == "theorem a : 2 = (2 : ℕ)"
    assert (first.name, first.problem.statement) == ("HumanEval0.twice_even", STATEMENT)
    assert "by " not in first.problem.context and "by decide" not in second.problem.context


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.json", json.dumps(ROWS, indent=2).encode("utf-8-sig")),
        ("a.json", LINES.replace(b"\n", b"\r\n")),
        ("a.jsonl", json.dumps(ROWS).encode()),
        ("a.JSONL.GZ", gzip.compress(LINES)),
        ("a.json.gz", gzip.compress(json.dumps(ROWS).encode())),
        ("a.parquet", None),
    ],
)
def test_each_file_type_gives_the_same_tasks(tmp_path, name, data):
    write_files(tmp_path, {"expected/a.jsonl": LINES, f"actual/{name}": data or b""})
    if data is None:
        write_table(tmp_path / "actual" / name, ROWS)
    expected, actual = (load_tasks(tmp_path / directory) for directory in ("expected", "actual"))
    assert [(t.name, t.id, t.split) for t in actual] == [(t.name, t.id, t.split) for t in expected]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.json", json.dumps(ROWS)[:-9], "not a valid JSON array"),
        ("a.json", json.dumps([*ROWS, 7]), "row 4: it has no `formal_statement`"),
        ("a.json", '[{"theoremStatement": 7}]', "row 1: Expected `str`.*`theoremstatement`"),
        ("a.jsonl.gz", gzip.compress(LINES)[:-20], "not a whole gzip file"),
        ("a.jsonl.gz", LINES, "not a whole gzip file"),
        ("a.parquet", LINES, "not a valid Parquet file"),
        ("a.parquet", LINES + b"PAR1", "not a valid Parquet file"),
        ("a.jsonl", '{"goal": "x"}', "its columns: goal.*--column statement=NAME"),
    ],
)
def test_a_malformed_file_is_refused_with_its_cause(tmp_path, name, data, message):
    with pytest.raises(InputError, match=message):
        load_tasks(write_files(tmp_path, {name: data}) / name)


def test_the_size_limit_applies_after_decompression(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_DATA_BYTES", 50_000)
    write_files(tmp_path, {"a.jsonl.gz": gzip.compress(LINES * 1000)})
    write_table(tmp_path / "a.parquet", ROWS * 1000)
    for path in tmp_path.iterdir():
        assert path.stat().st_size < 50_000
        with pytest.raises(InputError, match="MB of data"):
            load_tasks(path)


def test_other_data_in_a_directory_is_skipped_and_named(tmp_path):
    files = {"a.jsonl": LINES, "results.json": '[{"score": 1}]', "lake-manifest.json": "{}"}
    messages = []
    assert len(load_tasks(write_files(tmp_path, files), messages.append)) == 3
    assert messages[0].endswith("no known statement column: results.json.")


def test_the_column_flag_maps_other_names(tmp_path):
    row = {"Goal": STATEMENT, "prelude": DEFINITION, "split": "fold-3", "id": 7}
    path = write_files(tmp_path, {"a.jsonl": json.dumps(row)})
    flags = [
        f"--column={item}" for item in ("statement=goal", "Header=Prelude", "name=id", "split=")
    ]
    listing = run_json_command("tasks", path, *flags)
    (expected,) = load_tasks(DATA / "tasks" / "minictx_shape.jsonl")
    assert (listing["name"], listing["id"]) == ("7", expected.id)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("goal", "FIELD=COLUMN"),
        ({"proof": "a"}, "one of the fields"),
        ("statement=", "must name a column"),
        ({"header": "misspelled"}, "no row has the column `misspelled`"),
    ],
)
def test_a_wrong_column_mapping_is_refused(columns, message):
    with pytest.raises(InputError, match=message):
        load_tasks(DATA / "tasks" / "minictx_shape.jsonl", columns=columns)
