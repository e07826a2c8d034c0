"""Parsing and matching of the patterns by which premises are indexed."""

from hypothesis import given
from hypothesis import strategies as st

from leanevo.core.agents.retrieval.patterns import match_tree, parse_pattern


def build_trees(leaf_tokens):
    def build_application(arguments):
        return (f"f/{len(arguments)}", *arguments)

    leaves = st.sampled_from([(token,) for token in leaf_tokens])
    return st.recursive(
        leaves, lambda trees: st.lists(trees, max_size=3).map(build_application), max_leaves=6
    )


PATTERNS = build_trees(["?1", "?2", "a/0"])
GROUND_TREES = build_trees(["a/0", "b/0"])


def format_tree(tree):
    return "".join(map(format_tree, tree[1:])) + f" {tree[0]}"


def substitute_variables(tree, bindings):
    if tree[0] in bindings:
        return bindings[tree[0]]
    return (tree[0], *[substitute_variables(argument, bindings) for argument in tree[1:]])


@given(PATTERNS)
def test_parsing_inverts_formatting(tree):
    assert parse_pattern(format_tree(tree)) == tree


@given(PATTERNS, GROUND_TREES, GROUND_TREES)
def test_a_pattern_matches_its_instances(pattern, first, second):
    assert match_tree(pattern, substitute_variables(pattern, {"?1": first, "?2": second}), {})


@given(PATTERNS, GROUND_TREES)
def test_a_match_makes_the_pattern_equal_to_the_tree(pattern, tree):
    bindings = {}
    is_match = match_tree(pattern, tree, bindings)
    assert is_match == (substitute_variables(pattern, bindings) == tree)
