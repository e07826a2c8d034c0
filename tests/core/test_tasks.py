"""The embedded pool, the miner's selection rules, and JSONL files."""

import json
import re
import subprocess
from collections import Counter
from random import Random

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leanevo.core.coevolution.pool import sample_pool, select_initial_benchmark
from leanevo.core.config.settings import Settings, read_config
from leanevo.core.errors import InputError
from leanevo.core.mining.files import find_heaviest_antichain
from leanevo.core.mining.near_duplicates import (
    Candidate,
    cluster_near_duplicates,
    compute_similarity_keys,
)
from leanevo.core.mining.splits import Quota, assign_splits_by_quota
from leanevo.core.task_sources import specs
from leanevo.core.tasks import library
from leanevo.trusted_lean.certificate import build_certificate
from leanevo.trusted_lean.problem import Submission

ROWS = [
    {"name": f"prop_{n}", "split": "valid", "header": 'notation "ℕ" => Nat\n\n'}
    | {"formal_statement": f"theorem prop_{n} (a : ℕ) :\n  a + {n} = {n} + a := by"}
    for n in range(20)
]


@pytest.fixture(scope="module")
def builtin_tasks(launch):
    return library.load_builtin_tasks(launch.programs.toolchain)


def load_text(path, text, label=""):
    path.write_bytes(text.encode())
    return specs.load_tasks([f"{path}{label}"], Settings(), print)


def format_jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def test_the_pool_has_its_sizes_levels_and_domains(builtin_tasks):
    sizes, train = (
        Counter(task.split for task in builtin_tasks),
        [t for t in builtin_tasks if t.split == "train"],
    )
    assert sizes["train"] >= 600 and (sizes["validation"], sizes["held-out"]) == (100, 244)
    assert len({task.domain for task in train}) >= 6 and len(
        {task.id for task in builtin_tasks}
    ) == len(builtin_tasks)
    first = select_initial_benchmark(sample_pool(train, 365, Random(0)), (27, 46, 3))
    assert Counter(task.level for task in first) == {1: 27, 2: 46, 3: 3}
    assert all(bool(task.reference) == (task.split == "train") for task in builtin_tasks)


def test_loading_the_pool_changes_no_split_and_no_id(builtin_tasks):
    assert specs.load_tasks(["builtin"], Settings(), print) == builtin_tasks
    assert all(task.id == task.problem.id[:16] for task in builtin_tasks)


def test_a_copy_of_a_library_theorem_takes_its_split(builtin_tasks, tmp_path):
    originals = [task for task in builtin_tasks if task.origin == "Init.Data.Array.Int"]
    rows = [{"formal_statement": f"{task.problem.statement} := by"} for task in originals]
    (tmp_path / "copies.jsonl").write_text(format_jsonl(rows), "utf-8")
    assert (
        specs.load_tasks([str(tmp_path / "copies.jsonl"), "builtin"], Settings(), print)
        == builtin_tasks
    )


def test_no_file_and_no_near_duplicate_spans_two_splits(builtin_tasks):
    assert len({(task.origin, task.split) for task in builtin_tasks}) == len(
        {task.origin for task in builtin_tasks}
    )
    names = [compute_similarity_keys(Candidate("", task.name, ""))[0] for task in builtin_tasks]
    assert len(set(names)) == len(builtin_tasks)


def test_the_index_holds_offsets_and_none_of_the_librarys_text():
    assert not re.search(r":=|theorem ", library.INDEX.read_text("utf-8"))


async def test_a_tasks_own_theorem_and_later_ones_are_not_in_scope(verifier, builtin_tasks):
    origin = next(task.origin for task in builtin_tasks if task.split == "train")
    file = [task for task in builtin_tasks if task.origin == origin]
    earlier, this, later = file[0], file[len(file) // 2], file[-1]
    elsewhere = next(task for task in builtin_tasks if task.split == "held-out")
    for other, is_visible in [(earlier, True), (this, False), (later, False), (elsewhere, False)]:
        result = await verifier.check_submission(
            this.problem, Submission(f"by have := @_root_.{other.name}; done")
        )
        assert result.reason == ("unsolved_goals" if is_visible else "unknown_name"), other.name
    listed = {
        row[0] for row in json.loads(await verifier.query_worker(this.problem, "local_theorems"))
    }
    assert earlier.name in listed and not {this.name, later.name} & listed


async def test_reference_proofs_verify_and_their_certificates_compile(
    verifier, launch, builtin_tasks, tmp_path
):
    short = [t for t in builtin_tasks if t.reference.startswith(":=") and t.problem.offset < 6000]
    toolchain = launch.programs.toolchain
    for number, task in enumerate(Random(0).sample(short, 12)):
        submission = Submission(task.reference.removeprefix(":= ").removeprefix(":="))
        result = await verifier.check_submission(task.problem, submission)
        assert result.outcome == "solved", (task.name, result.headline)
        if number < 2:
            text = build_certificate(
                task.problem, submission, result.theorem, result.axioms, str(toolchain)
            )
            process = subprocess.run(
                [toolchain.lean, "--stdin"], input=text.encode(), capture_output=True
            )
            assert process.returncode == 0 and b"sorryAx" not in process.stdout


def test_near_duplicates_are_found_by_name_or_by_shape():
    clusters = cluster_near_duplicates(
        [
            Candidate("L", "List.length_zip", "(a)"),
            Candidate("A", "Array.size_zip", "(b)"),
            Candidate("U", "UInt8.x", "(Eq (toUInt16 (_)) (7))"),
            Candidate("I", "Int8.y", "(Eq (toInt32 (_)) (15))"),
            Candidate("L", "List.other", "(c)"),
        ]
    )
    assert [len(group) for group in clusters] == [2, 2, 1]


def test_a_family_of_files_goes_to_one_split_and_one_near_duplicate_is_kept():
    words = [a + b for a in "abcdefgh" for b in "jklmnopq"]
    candidates = [
        Candidate(f"{n // 8}{side}", f"{side}.{word}", word + "x")
        for n, word in enumerate(words)
        for side in "LR"
    ]
    quotas = {"train": Quota(20, 1), "validation": Quota(5, 1), "held-out": Quota(10, 1)}
    splits = assign_splits_by_quota(candidates, quotas, 99, str, Random(0))
    assert Counter(splits.values()) == {"train": 40, "validation": 5, "held-out": 10}
    assert len({c.shape for c in splits}) == len(splits)
    assert len({(c.module[0], split) for c, split in splits.items()}) == 8


@given(
    st.sets(st.tuples(st.integers(0, 6), st.integers(0, 6))),
    st.lists(st.integers(1, 9), min_size=7, max_size=7),
)
def test_the_selected_files_are_the_heaviest_that_import_no_other(edges, sizes):
    graph = nx.DiGraph([(str(a), str(b)) for a, b in edges if a < b])
    weights = {str(n): size for n, size in enumerate(sizes)}
    graph.add_nodes_from(weights)
    chain_weights = {
        frozenset(chain): sum(map(weights.get, chain)) for chain in nx.antichains(graph)
    }
    assert chain_weights[frozenset(find_heaviest_antichain(graph, weights))] == max(
        chain_weights.values()
    )


def test_valid_rows_are_assigned_by_hash_in_any_order(tmp_path):
    tasks = load_text(tmp_path / "a.jsonl", format_jsonl(ROWS))
    assert {task.split for task in tasks} == {"train", "validation", "held-out"}
    assert Counter(task.level for task in tasks) == {1: 10, 2: 8, 3: 2}
    assert tasks[3].problem.statement == "theorem prop_3 (a : ℕ) :\n  a + 3 = 3 + a"
    assert load_text(tmp_path / "a.jsonl", format_jsonl(ROWS[::-1])) == tasks[::-1]


def test_a_test_row_never_enters_the_pool(tmp_path):
    rows = [*ROWS, ROWS[0] | {"split": "Test"}, ROWS[1] | {"split": "test", "header": ""}]
    held_out = [
        task.name for task in load_text(tmp_path / "a.jsonl", format_jsonl(rows), ":held-out")
    ]
    assert sorted(held_out) == ["prop_0", "prop_1"]
    assert len(load_text(tmp_path / "a.jsonl", format_jsonl(rows), ":valid")) == 20


@pytest.mark.parametrize(
    "transform",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\\n", "\\r\\n"),
        lambda text: "\n" + text.replace("\n", "\n \n").rstrip(),
        lambda text: text.replace('"name"', '"Name"').replace('"valid"', '"VALID"'),
        lambda text: text.replace(":= by", ":= by sorry\\n"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_tasks(tmp_path, transform):
    expected = load_text(tmp_path / "a.jsonl", format_jsonl(ROWS))
    assert load_text(tmp_path / "a.jsonl", transform(format_jsonl(ROWS))) == expected


@pytest.mark.parametrize(
    "bad", ["{", "[]", '{"name": "x"}', format_jsonl([ROWS[0] | {"split": "x"}])]
)
def test_a_bad_line_is_named(tmp_path, bad):
    with pytest.raises(InputError, match=r"a\.jsonl, line 3"):
        load_text(tmp_path / "a.jsonl", format_jsonl(ROWS[:2]) + bad)


def test_a_settings_file_as_windows_saves_it_gives_the_same_settings(tmp_path):
    (tmp_path / "c.toml").write_bytes(
        b'\xef\xbb\xbfPreset = "Paper"\r\n\r\nMax-USD = 2\r\ndrafters = ["SYNTHESIS"]'
    )
    expected = Settings.from_values({"preset": "paper", "max_usd": 2, "drafters": "synthesis"})
    assert (
        Settings.from_values(read_config(tmp_path / "c.toml")) == expected and expected.tries == 6
    )
