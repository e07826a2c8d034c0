"""The logistic regressions that score a premise: one for theorems that match the goal, and one for
the others. `tests/benchmarks/premise_weights.py` fits them to the embedded train tasks.
"""

from typing import NamedTuple


class Features(NamedTuple):
    """A use of a theorem on a goal. Sums of inverse document frequencies (IDF) are logarithmic."""

    bias: float
    rewrites: float
    rewrites_in_reverse: float
    applies: float
    matches_only_hypothesis: float
    max_matched_idf: float
    """Without a match, that of the rarest shared constant."""
    matched_idf: float
    other_shared_idf: float
    foreign_idf: float
    has_foreign_constant: float
    foreign_hypothesis_idf: float
    goal_coverage: float
    hypothesis_count: float
    has_unbound_variable: float
    size_growth: float
    unblocked_simp_count: float
    is_equation: float
    is_simp: float
    is_simp_in_reverse: float
    is_local: float
    shares_local_constant: float
    recency: float
    unused_recency: float
    has_task_name: float
    extends_task_name: float
    name_overlap: float
    unshared_name_words: float
    has_task_namespace: float
    usage_similarity: float
    usage_count: float
    usage_is_qualified: float
    usage_direction_differs: float


MATCHED_WEIGHTS = Features(
    bias=-9.32,
    rewrites=0.24,
    rewrites_in_reverse=-0.92,
    applies=0.68,
    matches_only_hypothesis=-0.35,
    max_matched_idf=0.39,
    matched_idf=0.48,
    other_shared_idf=0.34,
    foreign_idf=-0.03,
    has_foreign_constant=-0.02,
    foreign_hypothesis_idf=0.13,
    goal_coverage=0.57,
    hypothesis_count=-0.79,
    has_unbound_variable=-0.06,
    size_growth=0.21,
    unblocked_simp_count=-0.21,
    is_equation=0.05,
    is_simp=-0.54,
    is_simp_in_reverse=0.38,
    is_local=-1.41,
    shares_local_constant=0.23,
    recency=0.84,
    unused_recency=2.54,
    has_task_name=-0.19,
    extends_task_name=0.92,
    name_overlap=1.24,
    unshared_name_words=-0.01,
    has_task_namespace=0.32,
    usage_similarity=2.58,
    usage_count=1.07,
    usage_is_qualified=0.33,
    usage_direction_differs=-1.09,
)
UNMATCHED_WEIGHTS = Features(
    bias=-8.7,
    rewrites=0.0,
    rewrites_in_reverse=0.0,
    applies=0.0,
    matches_only_hypothesis=0.0,
    max_matched_idf=0.25,
    matched_idf=0.0,
    other_shared_idf=0.34,
    foreign_idf=0.03,
    has_foreign_constant=-0.09,
    foreign_hypothesis_idf=0.13,
    goal_coverage=0.53,
    hypothesis_count=-0.24,
    has_unbound_variable=0.0,
    size_growth=0.0,
    unblocked_simp_count=0.0,
    is_equation=-0.1,
    is_simp=-1.25,
    is_simp_in_reverse=0.0,
    is_local=-0.71,
    shares_local_constant=0.53,
    recency=1.07,
    unused_recency=2.62,
    has_task_name=0.85,
    extends_task_name=-0.08,
    name_overlap=1.97,
    unshared_name_words=-0.06,
    has_task_namespace=0.49,
    usage_similarity=2.48,
    usage_count=0.31,
    usage_is_qualified=1.58,
    usage_direction_differs=-0.57,
)
