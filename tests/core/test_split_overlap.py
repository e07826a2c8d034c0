"""The prefilter of the overlap count keeps every pair of copies."""

from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st
from support import create_task

from leanevo.core.reports.split_overlap import compute_fingerprint, select_overlap_candidates
from leanevo.core.tasks.identity import normalize_statement
from leanevo.core.tasks.splits import count_overlap

EQUIVALENT_SPELLINGS = [
    ("a", "x'"),
    ("b.length", "«y, z».length"),
    ("a.succ", "x' .succ"),
    ("→", "->"),
    ("≤", "<="),
    ("∧", "/\\"),
    ("+", "+ /- f (a : b), c.d -/"),
    ("*", "* -- so: (a, b)\n"),
    ("(a : ℕ)", "( x':Nat )"),
    ("∀ n : Nat, n", "forall m:ℕ,m"),
    ("(fun n => n)", "(λ m ↦ m)"),
    ("List.sum [a, 1]", "List.sum [x',1]"),
    ('"a: (b"', '"a: (b"'),
]


@given(st.lists(st.sampled_from(EQUIVALENT_SPELLINGS), min_size=1, max_size=8))
def test_copies_have_the_same_fingerprint(spellings):
    original_parts, copy_parts = zip(*spellings, strict=True)
    original = "theorem t (a b : T) : " + " ".join(original_parts)
    copy = "@[simp] lemma N.u {x' : T} («y, z» : T) :\n  " + "  ".join(copy_parts)
    assert normalize_statement(original)[1] == normalize_statement(copy)[1]
    assert compute_fingerprint(original) == compute_fingerprint(copy)


def test_only_possible_copies_in_different_splits_are_candidates():
    statements = [
        ("train", "theorem t (a b : Nat) : a + b = b + a"),
        ("held-out", "theorem u (x : Nat) (y : Nat) : x+y = y+x"),
        ("train", "theorem v (a : Nat) : a * 1 = a"),
        ("train", "theorem w (b : Nat) : b * 1 = b"),
        ("validation", "theorem x (a : Nat) : a.succ ≠ 0"),
    ]
    tasks = [replace(create_task(statement), split=split) for split, statement in statements]
    candidates = select_overlap_candidates(tasks)
    assert candidates == tasks[:2]
    assert count_overlap(candidates) == count_overlap(tasks) == 1
