from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leanevo.trusted_lean import proof_graph
from leanevo.trusted_lean.problem import Problem, split_header
from leanevo.trusted_lean.proof_context import list_structural_problems, validate_proof_context

PROBLEM = Problem.from_header("def two := 2", "theorem t : two + two = 4")
VALID_ITEM = {"id": "a", "kind": "lemma", "status": "solved"}
VALID_ITEM |= {"lean_statement": "theorem a : two = 2", "proof_body": "rfl"}
FALSE_ITEM = VALID_ITEM | {"id": "b", "lean_statement": "two = 3"}
UNSUPPORTED_ITEM = {"id": "c", "kind": "lemma", "status": "Solved"}
FORMS = {
    "graph": {
        "root": "r",
        "nodes": [{"id": "r"}, VALID_ITEM, FALSE_ITEM, UNSUPPORTED_ITEM],
        "edges": [["r", "a"], {"from": "r", "to": "b"}, {"source": "r", "target": "c"}],
    },
    "tree": {"id": "r", "children": [VALID_ITEM, FALSE_ITEM, UNSUPPORTED_ITEM]},
    "table": [
        {"id": "r", "kind": "root"},
        *(row | {"parent": "r"} for row in (VALID_ITEM, FALSE_ITEM, UNSUPPORTED_ITEM)),
    ],
}


@pytest.mark.parametrize("form", FORMS)
async def test_each_form_gets_the_same_feedback_by_node(verifier, form):
    report = await validate_proof_context(
        FORMS[form], True, partial(verifier.check_submission, PROBLEM)
    )
    assert report.edges == [("r", "a"), ("r", "b"), ("r", "c")]
    states = [(node.id, node.verified, node.downgraded) for node in report.nodes]
    assert states == [
        ("r", True, False),
        ("a", True, False),
        ("b", False, True),
        ("c", False, True),
    ]
    assert "rfl" in report.nodes[2].feedback or "mismatch" in report.nodes[2].feedback.lower()
    assert [problem[:3] for problem in report.problems] == ["'b'", "'c'"]


@pytest.mark.parametrize(
    ("context", "problem"),
    [
        (None, "not a graph"),
        ({"nodes": [{"id": "a"}, {"id": "b"}]}, "no root"),
        ({"children": [{"kind": "attempt"}, {"kind": "Diagnostic"}]}, "no mathematical item"),
        ([{"id": "root", "depends_on": ["z"]}, {"id": "a"}], "'z', which is no item"),
        ([{"id": "root"}, {"id": "a"}, {"id": "a"}], "used 2 times"),
        ({"status": "solved", "children": [{}]}, "'root' is marked solved"),
        ({"children": [{}] * 3000}, "over 2000 items"),
    ],
)
async def test_an_invalid_context_reports_its_problem(verifier, context, problem):
    report = await validate_proof_context(
        context, False, partial(verifier.check_submission, PROBLEM)
    )
    assert any(problem in message for message in report.problems)


KEYS = st.sampled_from(["id", "root", "nodes", "rows", "edges", "children", "parent", "kind", "to"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(0, 3) | st.sampled_from(["root", "a"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(JSON)
def test_any_json_is_read_or_refused_and_a_valid_graph_is_closed(raw):
    try:
        graph = proof_graph.parse_proof_graph(raw)
    except proof_graph.MalformedError as error:
        assert str(error)
    else:
        ids = {item.id for item in graph.items}
        closed = graph.root in ids and all(set(edge) <= ids for edge in graph.edges)
        assert closed or list_structural_problems(graph)


NOISE = st.sampled_from(["", "\n", "-- import No\n", "/- /- import No -/ -/", "  "])


@given(st.lists(st.tuples(NOISE, st.sampled_from(["Lean", "Std.Data.HashMap"]))), NOISE)
def test_a_header_is_read_past_comments(imports, last):
    text = "".join(f"{noise}import {name}\n" for noise, name in imports)
    items, _ = split_header(f"{text}{last}/-- import No -/ def imports := 1")
    assert items == [f"import {name}" for _, name in imports]
