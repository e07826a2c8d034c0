"""Two small sessions whose agents, scores and spending are recorded in `data/golden`.

A refactoring must leave them unchanged. After a change that is meant to alter results, run this
file with `LEANEVO_UPDATE_GOLDEN=1`, and explain the difference in the commit.
"""

import json
import os
import re

import pytest
from support import DATA, create_completion, run_command, run_json_command

HEADER = "def double : Nat → Nat\n  | 0 => 0\n  | n + 1 => double n + 2\n"
CLAIMS = [
    (1, "(xs : List Nat) : ({n} :: xs ++ []).length = xs.length + 1"),
    (2, "(a b : Nat) (h : a + {n} < b) : a < b"),
    (2, "(p q : Prop) (h : p ∧ q) : q ∧ {n} = {n} ∧ p"),
    (3, "(k : Nat) : double k + {n} = 2 * k + {n}"),
]
SPLITS = ["train", "train", "train", "validation", "test"]
SETTINGS = "level_mix = [3, 3, 2]\nchildren = 2\ntries = 3\nkappa = 2\ntask_heartbeats = 4000\n"
EXPORTED_FIELDS = {
    "drafts": ("stream", "parent", "child", "intent", "refusal"),
    "members": ("agent", "parent", "generation", "benchmark", "solved", "total"),
    "benchmarks": ("version", "coefficient", "tasks"),
    "plans": ("search", "number", "choice"),
}


def write_config(directory):
    rows = [
        {
            "formal_statement": f"theorem claim{index}_{n} {claim.format(n=n)}",
            "header": HEADER,
            "level": level,
            "split": split,
        }
        for n, split in enumerate(SPLITS, 1)
        for index, (level, claim) in enumerate(CLAIMS)
    ]
    (directory / "tasks.jsonl").write_text("\n".join(map(json.dumps, rows)))
    config = directory / "settings.toml"
    config.write_text(f'tasks = "{directory / "tasks.jsonl"}"\nsearch_drafts = 6\n{SETTINGS}')
    return config


def respond_as_model(body):
    """Proves by `simp` until an edit of the prompt says otherwise; later edits add a note."""
    prompt = body["messages"][0]["content"]
    if not (draft := re.search(r"This is draft (\d+)", prompt)):
        return create_completion("by grind" if "Use grind" in prompt else "by simp")
    if "Use grind" in prompt:
        return create_completion(
            f'<intent>Add a note.</intent><write path="notes.md">{draft[1]}</write>'
        )
    edit = "<old>Prove this</old>\n<new>Use grind. Prove this</new>"
    return create_completion(
        f'<intent>Use grind.</intent><replace path="prompts/solve.md">\n{edit}\n</replace>'
    )


@pytest.mark.parametrize("name", ["synthesis", "model"])
def test_a_session_matches_its_golden_record(name, server, tmp_path):
    server.respond = respond_as_model
    model_flags = [
        "--model",
        "scripted",
        "--api-base",
        server.address,
        "--search",
        "sequential",
        "--price",
        1,
        2,
        "--max-usd",
        5,
    ]
    flags = [
        "--config",
        write_config(tmp_path),
        "--generations",
        2,
        *(model_flags if name == "model" else []),
    ]
    status = run_json_command("run", tmp_path / "session", *flags)
    run_command("export", tmp_path / "session", "--to", tmp_path / "export")
    actual = {key: status[key] for key in ("agents", "best", "champion", "coefficient", "spent")}
    actual["validation"] = [generation["validation"] for generation in status["history"]]
    for table, fields in EXPORTED_FIELDS.items():
        lines = (tmp_path / "export" / "results" / f"{table}.jsonl").read_text().splitlines()
        actual[table] = [
            " | ".join(str(json.loads(line)[field]) for field in fields) for line in lines
        ]
    golden_file = DATA / "golden" / f"{name}.json"
    if os.environ.get("LEANEVO_UPDATE_GOLDEN"):
        golden_file.write_text(json.dumps(actual, indent=1, ensure_ascii=False) + "\n")
    expected = json.loads(golden_file.read_text())
    # The count of `grind` depends on memory addresses, and varies slightly.
    expected["spent"]["heartbeats"] = pytest.approx(expected["spent"]["heartbeats"], rel=0.005)
    assert actual == expected
