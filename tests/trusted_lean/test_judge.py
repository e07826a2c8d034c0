"""The judge alone, given exports as a compromised worker might write them."""

import json
import random

import pytest

from leanevo.trusted_lean.problem import Problem

FALSE = Problem.from_header("theorem unfinished : False := sorry", "theorem goal : False")
TRUE = Problem.from_header("", 'theorem goal (p : Prop) (h : p ∧ 2 + 2 = 4) : p ∧ "a" ≠ "b"')


def build_constant_row(*name):
    return ["const", list(name), []]


def build_theorem_row(type, value):
    return ["declare", [], type, value, None]


@pytest.fixture(scope="module")
async def valid_export(verifier):
    request = {"ask": "check", "lemmas": "", "proof": "⟨h.1, by decide⟩", "limit": 1000}
    request |= {"own_statement": None, "key": "", "full_messages": False}
    return json.loads(await verifier.workers.send_request(TRUE, request, 60))["export"]


async def judge_rows(verifier, problem, rows):
    return await verifier.judge_export(problem, json.dumps(rows).encode())


async def test_a_valid_export_passes_only_for_its_own_task(verifier, valid_export):
    assert (await judge_rows(verifier, TRUE, valid_export)).outcome == "solved"
    assert (await judge_rows(verifier, FALSE, valid_export)).reason == "statement_changed"


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ([build_constant_row("False"), build_constant_row("True", "intro"), build_theorem_row(0, 1)], "ill_typed"),
        ([build_constant_row("True"), build_constant_row("True", "intro"), build_theorem_row(0, 1)], "statement_changed"),
        ([build_constant_row("False"), ["own", 0, []], build_theorem_row(0, 1)], "ill_typed"),
        ([build_constant_row("False"), ["own", 1, []], ["declare", [], 0, 1, 0], ["own", 0, []], build_theorem_row(0, 2)], "ill_typed"),
        ([build_constant_row("False"), build_constant_row("unfinished"), build_theorem_row(0, 1)], "sorry"),
        ([build_constant_row("False"), build_constant_row("_goal✝"), build_theorem_row(0, 1)], "sorry"),
        ([build_constant_row("False"), build_constant_row("goal"), build_theorem_row(0, 1)], "malformed_export"),
        ([build_constant_row("False"), build_constant_row("_submission", 0), build_theorem_row(0, 1)], "malformed_export"),
        ([build_constant_row("False"), build_constant_row("lcProof"), [1, 0], build_theorem_row(0, 2)], "axiom"),
        ([build_constant_row("False"), build_constant_row("Lean", "ofReduceBool"), build_theorem_row(0, 1)], "native"),
        ([build_constant_row("False"), build_constant_row("Lean", "reduceBool"), build_theorem_row(0, 1)], "native"),
        ([build_constant_row("False"), ["var", 0], build_theorem_row(0, 1)], "malformed_export"),
        ([build_constant_row("False"), ["var", 2**40], build_theorem_row(0, 1)], "malformed_export"),
        ([build_constant_row("False"), [1, 1], build_theorem_row(0, 1)], "malformed_export"),
        ([build_constant_row("False"), ["axiom", ["a"], 0], build_theorem_row(0, 1)], "malformed_export"),
        ([build_constant_row("False"), build_constant_row("True", "intro"), ["field", ["And"], 0, 1], build_theorem_row(0, 2)], "ill_typed"),
        ([build_constant_row("False"), build_constant_row("True", "intro"), ["declare", [], 0, 1, 3]], "malformed_export"),
        ([], "malformed_export"),
        ({"axioms": []}, "malformed_export"),
    ],
)  # fmt: skip
async def test_a_forged_export_is_rejected_with_its_reason(verifier, rows, reason):
    result = await judge_rows(verifier, FALSE, rows)
    assert (result.outcome, result.reason) == ("rejected", reason)


async def test_a_truncated_export_is_rejected(verifier, valid_export):
    text = json.dumps(valid_export).encode()
    for end in range(0, len(text), len(text) // 20):
        assert (await verifier.judge_export(TRUE, text[:end])).reason == "malformed_export"
    for end in range(0, len(valid_export), len(valid_export) // 10):
        assert (await judge_rows(verifier, TRUE, valid_export[:end])).outcome != "solved"


async def test_an_export_cannot_add_keys_to_the_request(verifier):
    rows = json.dumps(
        [build_constant_row("True"), build_constant_row("True", "intro"), build_theorem_row(0, 1)]
    )
    assert (
        await verifier.judge_export(FALSE, f'{rows}, "own": true'.encode())
    ).outcome == "rejected"


async def test_oversized_exports_end_in_a_typed_outcome(verifier, valid_export):
    assert (
        await verifier.judge_export(FALSE, b"[" + b"[0,0]," * 12_000_000 + b"[]]")
    ).reason == "size"
    assert (await verifier.judge_export(FALSE, b"[" * 100_000 + b"]" * 100_000)).outcome != "solved"
    doubling = [
        build_constant_row("False"),
        build_constant_row("id"),
        *([n, n] for n in range(1, 200)),
        build_theorem_row(0, 200),
    ]
    assert (await judge_rows(verifier, FALSE, doubling)).reason == "ill_typed"
    assert (await judge_rows(verifier, TRUE, valid_export)).outcome == "solved"


async def test_no_mutation_of_a_proof_proves_false_or_harms_the_judge(verifier, valid_export):
    generator = random.Random(3)
    invalid_cells = [None, -1, 1.5, 10**30, "", "own", "declare", [], [[]], ["False"], {}, True]
    for _ in range(400):
        rows = json.loads(json.dumps(valid_export))
        for row in generator.sample(rows, generator.randint(1, 3)):
            row[generator.randrange(len(row))] = generator.choice(
                [*invalid_cells, *generator.sample(range(60), 12)]
            )
        rows += [
            build_constant_row("False"),
            build_theorem_row(sum(r[0] != "declare" for r in rows), generator.randrange(60)),
        ][: generator.choice([0, 2])]
        result = await judge_rows(verifier, FALSE, rows)
        assert result.reason in ("malformed_export", "ill_typed", "statement_changed"), rows
