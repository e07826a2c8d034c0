"""Extraction of proofs from model replies."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leanevo.core.agent_runtime.replies import Proof, extract_proof
from leanevo.trusted_lean.problem import Problem, Submission

STATEMENT = "theorem goal (a b : Nat) : a + b = b + a"
HELPER_LEMMA = "lemma swap (x y : Nat) : x + y = y + x := by\n  omega"
REPLIES = {
    "bare tactic": "omega",
    "bare by": "by omega",
    "assignment": ":= by\n  omega",
    "term": "Nat.add_comm a b",
    "inline": "This follows from `by omega`, a decision procedure.",
    "prose, no fence": f"Here is the proof:\n\n{STATEMENT} := by\n  omega\n\nThis completes the proof.",
    "fence and prose": f"Sure!\n\n```lean4\nimport Mathlib\n\n{STATEMENT} := by\n  omega\n```\nDone.",
    "unclosed fence": f"```lean\n{STATEMENT} := by\n  omega",
    "plain fence": "```\nrw [Nat.add_comm]\n```",
    "output after it": f"```lean\n{STATEMENT} := by omega\n```\nIt prints:\n```text\nno goals\n```",
    "reasoning": f"<think>Try\n```lean\n{STATEMENT} := by rfl\n```\n</think>\n```lean\nby omega\n```",
    "reasoning, opened by the template": "Hmm, `by rfl` fails.\n</think>\nby omega",
    "draft, then final": f"```lean\n{STATEMENT} := by\n  sorry\n```\nSo:\n```lean\n{STATEMENT} := by omega\n```",
    "restated, then bare": f"```lean\n{STATEMENT} := by\n  sorry\n```\nUse:\n```lean\nomega\n```",
    "helper first": f"```lean\n{HELPER_LEMMA}\n\n/-- Main. -/\n{STATEMENT} := swap a b\n#check goal\n```",
    "helper in its own block": f"```lean\n{HELPER_LEMMA}\n```\nThen:\n```lean\n{STATEMENT} := by\n  exact swap a b\n```",
    "renamed": "```lean\ntheorem other (a b : Nat) : a + b = b + a := by omega\n```",
    "example": "```lean\nnamespace X\nexample (a b : Nat) : a + b = b + a := by omega\nend X\n```",
    "default argument": "```lean\ntheorem goal (a b : Nat := 1) : let c := a; c + b = b + a := by omega\n```",
    "column zero": f"```lean\n{STATEMENT} := by\nhave h := Nat.add_comm a b\nexact h\n```",
    "tabs and CRLF": f"```lean\r\n{STATEMENT} := by\r\n\thave h := Nat.add_comm a b\r\n\texact h\r\n```",
    "first tactic on the by line": f"{STATEMENT} := by have h := Nat.add_comm a b\n      exact h",
    "nested by on the by line": f"{STATEMENT} := by have h : a + b = b + a := by\n    omega\n  exact h",
    "in a list": f"1. Proof:\n   ```lean\n   {STATEMENT} := by\n     cases a with\n     | zero => omega\n     | succ n => omega\n   ```",
    "theorem in a comment": f"```lean\n/-\ntheorem goal : False := x\n-/\n{STATEMENT} := by omega\n```",
    "termination clause": f"{STATEMENT} := by\n  omega\ntermination_by a",
}  # fmt: skip


@pytest.mark.parametrize("form", REPLIES)
async def test_lean_accepts_the_extracted_proof(verifier, form):
    proof = extract_proof(REPLIES[form], STATEMENT)
    result = await verifier.check_submission(
        Problem.from_header("", STATEMENT), Submission(proof.body, proof.lemmas)
    )
    assert result.outcome == "solved", (proof, result.headline)


def test_a_reply_without_a_proof_gives_an_empty_body():
    assert extract_proof("<think>hm</think>\n", STATEMENT) == Proof("")


PROSE = st.sampled_from(["", "Here it is:\n\n", "<think>by rfl</think>\n", "**Proof**\n"])
TACTICS = st.lists(
    st.sampled_from(["intro x", "simp [f] at h", "· rfl", "-- := theorem"]), min_size=2
)


@given(
    PROSE,
    st.sampled_from(["lean", "lean4", ""]),
    st.sampled_from(["", " ", "    ", "\t"]),
    TACTICS,
    PROSE,
)
def test_wrapping_and_indentation_do_not_change_the_proof(
    before, language, indentation, tactics, after
):
    block = "".join(f"{indentation}{tactic}\n" for tactic in tactics)
    reply = f"{before}```{language}\n{STATEMENT} := by\n{block}```\n{after.partition('<')[0]}"
    assert extract_proof(reply, STATEMENT) == Proof(
        "by\n" + "\n".join(f"  {tactic}" for tactic in tactics)
    )


@given(
    st.lists(
        st.sampled_from(
            ["```", "lean\n", "theorem goal", " := ", "by", "\n", "/-", '"', "(", "|", "=>"]
        )
    )
)
def test_any_reply_is_parsed_and_tabs_are_removed(pieces):
    proof = extract_proof("".join(pieces), STATEMENT)
    assert "\t" not in proof.body + proof.lemmas
