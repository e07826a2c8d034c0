"""Split assignment, and the commands that depend on a session's stored splits."""

import json
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import PurePath

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DATA, run_command, run_json_command, start_command

from leanevo.core.config.settings import Settings
from leanevo.core.operations.create import create_session
from leanevo.core.task_sources import specs
from leanevo.core.tasks import stored
from leanevo.core.tasks.labels import LABELS, get_path_label
from leanevo.core.tasks.splits import SplitInput, assign_splits, count_overlap
from leanevo.core.tasks.task import SPLITS
from leanevo.sessions.records import Benchmark, Branch, Event, SettingsRecord
from leanevo.sessions.session import Session
from leanevo.trusted_lean.problem import Problem, compute_digest

INPUTS = DATA / "splits"


def load_tasks(*sources, notify=print):
    return specs.load_tasks([str(source) for source in sources], Settings(), notify)


def count_splits(tasks):
    counts = Counter(task.split for task in tasks)
    return tuple(counts[split] for split in SPLITS)


def write_rows(path, numbers, **fields):
    statements = (f"theorem t{n} (a : Nat) : a + {n} = {n} + a := by" for n in numbers)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(json.dumps({"formal_statement": s, **fields}) for s in statements))
    return path


def assign_numbers(numbers):
    return assign_splits([SplitInput(compute_digest(str(number))) for number in numbers])


@given(st.lists(st.integers(30, 999)), st.sets(st.integers(1000, 1010)), st.randoms())
def test_adding_or_reordering_rows_moves_no_other(added, labelled, random):
    rows = [SplitInput(compute_digest(str(number))) for number in [*range(30), *added]]
    rows += [SplitInput(compute_digest(str(n)), random.choice(list(LABELS))) for n in labelled]
    random.shuffle(rows)
    assert assign_numbers(range(30)).items() <= assign_splits(rows).items()


@given(st.sets(st.integers(), min_size=1, max_size=8))
def test_a_small_source_fills_every_split_with_the_fewest_moves(numbers):
    splits, unadjusted = assign_numbers(numbers), assign_numbers([*numbers, *range(30)])
    assert set(splits.values()) == (set(SPLITS) if len(numbers) >= 3 else {"train"})
    if len(numbers) >= 3:
        empty_splits = set(SPLITS) - {unadjusted[identity] for identity in splits}
        assert sum(splits[i] != unadjusted[i] for i in splits) == len(empty_splits)


@given(
    st.lists(
        st.tuples(st.sets(st.integers(0, 12), min_size=1), st.sampled_from(list(LABELS))),
        min_size=1,
        max_size=3,
    )
)
def test_no_statement_is_in_two_splits_across_sources(launch, tmp_path_factory, sources):
    directory = tmp_path_factory.mktemp("sources")
    paths = [
        write_rows(directory / f"{index}.jsonl", numbers, split=label, header=f"def d{index} := 1")
        for index, (numbers, label) in enumerate(sources)
    ]
    copies = "".join(f"lemma c{n} (b:Nat) : b+{n} = {n}+b := sorry\n" for n in range(13))
    (directory / "copies.lean").write_text(copies)
    tasks = load_tasks(*paths, directory / "copies.lean")
    assert len(tasks) == 13 and count_overlap(tasks) == 0
    expected = {f"t{n}" for ns, label in sources if LABELS[label] == "held-out" for n in ns}
    assert expected <= {task.name for task in tasks if task.split == "held-out"}


@pytest.mark.parametrize(
    ("label", "paths"),
    [
        ("test", "test.jsonl TEST.JSONL mini_test.jsonl MiniTest.lean test-00-of-01.jsonl testset.jsonl"),
        ("test", "Test/a.lean a/test_set/b/c.jsonl dev/mini_test.jsonl Test/valid_parentheses.lean"),
        ("valid", "Valid/a.lean minif2f.valid.jsonl Valid/primality_test.lean"),
        ("val", "val.jsonl"),
        ("dev", "a/DEV/b.jsonl"),
        ("train", "train.jsonl test/train.jsonl training/a.lean"),
        ("held-out", "held_out.jsonl HeldOut/a.lean"),
        ("", "latest.jsonl contest/a.lean eval.jsonl test_project/a.lean train_test.jsonl"),
    ],
)  # fmt: skip
def test_a_path_gives_its_label(label, paths):
    assert {get_path_label(PurePath(path)) for path in paths.split()} == {label}


def test_files_named_for_splits_keep_them_and_counts_are_reported():
    messages = []
    tasks = load_tasks(INPUTS / "by_file", notify=messages.append)
    assert {(task.origin, task.split) for task in tasks} == {
        ("train.jsonl", "train"),
        ("valid.jsonl", "validation"),
        ("test.jsonl", "held-out"),
    }
    assert messages == [f"{INPUTS / 'by_file'}: 10 train, 5 validation, 5 held-out tasks."]


def test_only_the_named_directory_counts_and_a_row_label_overrides_it(tmp_path):
    path = write_rows(tmp_path / "Test" / "pool" / "a.jsonl", range(20))
    assert all(count_splits(load_tasks(path))) and all(count_splits(load_tasks(path.parent)))
    write_rows(tmp_path / "Test" / "b.jsonl", [99], split="train")
    assert count_splits(load_tasks(tmp_path / "Test")) == (1, 0, 20)


def test_a_symbolic_link_named_for_a_split_keeps_its_label(tmp_path):
    (tmp_path / "test.jsonl").symlink_to(write_rows(tmp_path / "blob", range(5)))
    spec = specs.canonicalize_spec(str(tmp_path / "test.jsonl"), None)
    assert count_splits(load_tasks(spec)) == (0, 0, 5)


@pytest.mark.usefixtures("launch")
def test_copies_count_once():
    assert len(load_tasks(INPUTS / "dups.jsonl")) == 20
    assert len(load_tasks(INPUTS / "dups.jsonl", INPUTS / "one_file.lean")) == 20


def test_one_statement_about_different_definitions_gives_different_tasks():
    assert count_splits(load_tasks(INPUTS / "same_statement.jsonl")) == (9, 0, 1)


@pytest.fixture(scope="module")
def template_session(tmp_path_factory):
    directory = tmp_path_factory.mktemp("stored")
    write_rows(directory / "data" / "train.jsonl", range(3))
    write_rows(directory / "data" / "valid.jsonl", [3])
    write_rows(directory / "data" / "test.jsonl", [4, 5])
    settings = Settings.from_values({"tasks": str(directory / "data"), "workers": 1})
    create_session(directory / "session", settings, print).close()
    return directory / "session"


@pytest.fixture
def session_directory(template_session, tmp_path):
    return shutil.copytree(template_session, tmp_path / "session")


def test_stored_splits_decide_in_eval_and_overlap_is_reported(session_directory, tmp_path):
    path = write_rows(tmp_path / "test.jsonl", [0, 1, 3, 4, 9], header="def unrelated := 0")
    command = ["eval", session_directory, "tactic:omega", "--tasks"]
    report = run_json_command(*command, f"{path}:held-out")
    assert [(task["name"], task["split"]) for task in report["tasks"]] == [
        ("t4", "held-out"),
        ("t9", "outside"),
    ]
    report = run_json_command(*command, path)
    assert report["overlap"] == {
        "train": {"solved": 2, "total": 2},
        "validation": {"solved": 1, "total": 1},
    }
    assert report["unseen"] == {"solved": 2, "total": 2} and report["held_out_looks"] == 2
    assert "train tasks: 2 of 2 solved" in run_command(*command, path).stdout


def test_status_reports_overlapping_stored_splits_and_keeps_them(session_directory):
    assert run_json_command("status", session_directory)["split_overlap"] == 0
    with Session(session_directory) as session:
        original = next(iter(stored.load_stored_tasks(session, split="train").values()))
        problem = Problem.from_header(
            "", original.problem.statement.replace("theorem t", "theorem u")
        )
        session.append_records(
            *stored.to_records([replace(original, problem=problem, split="held-out")])
        )
    assert run_json_command("status", session_directory)["split_overlap"] == 1
    assert "The stored splits overlap" in run_command("status", session_directory).stdout
    report = run_json_command("eval", session_directory, "tactic:omega")
    assert (report["total"], report["overlap"]["train"]["total"]) == (3, 1)


def test_compare_refuses_a_run_with_a_different_task_set(tmp_path):
    path, output_directory = write_rows(tmp_path / "pool.jsonl", range(4)), tmp_path / "experiment"
    command = ["compare", output_directory, "--tasks", path, "--arm", "default", "--generations", 0]
    run_command(*command, "--seeds", 1)
    write_rows(path, range(5))
    assert "different task sets" in run_command(*command, "--seeds", 2, status=2).stderr
    write_rows(path, reversed(range(4)))
    assert len(run_json_command(*command, "--seeds", 2)["arms"][0]["runs"]) == 2


def test_concurrent_forks_get_their_own_names_and_rows(session_directory):
    command = ["fork", session_directory, "seed", "--json", "--generations"]
    with Session(session_directory) as session:
        processes = {count: start_command(*command, count) for count in (11, 12, 13, 14)}
        names = {n: json.loads(p.communicate()[0])["branch"] for n, p in processes.items()}
        assert sorted(names.values()) == ["fork-1", "fork-2", "fork-3", "fork-4"]
        for count, name in names.items():
            (record,) = session.list_records(SettingsRecord, branch=name)
            assert record.settings["generations"] == count
            assert len(session.list_records(Benchmark, branch=name)) == 1
        assert (
            len(session.list_records(Event, kind="fork"))
            == len(session.list_records(Branch)) - 1
            == 4
        )
