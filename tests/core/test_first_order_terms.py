"""Matching and replacement on the terms from which lemmas are conjectured."""

from hypothesis import given
from hypothesis import strategies as st

from leanevo.core.agents.goal_evaluation.terms import (
    Application,
    Variable,
    list_variables,
    match_term,
    replace_subterms,
)

VARIABLES = st.sampled_from([Variable(name, 0) for name in "xyz"])
TERMS = st.recursive(
    VARIABLES,
    lambda operands: st.lists(operands, max_size=2).map(
        lambda items: Application(len(items), tuple(items), 0)
    ),
    max_leaves=6,
)


@given(TERMS, st.dictionaries(VARIABLES, TERMS))
def test_matching_recovers_a_substitution(pattern, substitution):
    bindings = {}
    assert match_term(pattern, replace_subterms(pattern, substitution), bindings)
    assert bindings == {item: substitution.get(item, item) for item in list_variables(pattern)}


@given(TERMS, TERMS)
def test_a_match_makes_the_pattern_equal_to_the_term(pattern, term):
    bindings = {}
    assert match_term(pattern, term, bindings) == (replace_subterms(pattern, bindings) == term)
