"""An inverted index that ranks theorems by the terms that they share with a query."""

import heapq
import math
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

_MAX_CANDIDATE_COUNT = 2500
_UNSHARED_TERM_PENALTY = 0.3
"""The weight of a theorem's term that the query lacks, relative to that of a shared term."""
_RECENCY_BONUS = 10.0
"""The bonus of the theorem just before the task. The nth before it gets that over √n."""


class Theorem(NamedTuple):
    name: str
    terms: frozenset[str]
    is_simp: bool


def split_name_words(name: str) -> frozenset[str]:
    return frozenset(word.lower() for word in re.split(r"[._\s]+", name) if word)


def extract_terms(constants: Iterable[str]) -> frozenset[str]:
    """`constants` without their namespaces, so that `Array.map` finds theorems on `List.map`.
    Instances are omitted, since they add nothing to the constant of their operation."""
    names = (name for name in constants if not name.startswith("inst") and ".inst" not in name)
    return frozenset(sys.intern(name.rpartition(".")[2]) for name in names)


class PremiseIndex:
    """Scores by the inverse document frequency (IDF) of shared terms, less that of the others."""

    def __init__(self, theorems: Sequence[Theorem]) -> None:
        self._postings: dict[str, list[Theorem]] = defaultdict(list)
        for theorem in theorems:
            for term in theorem.terms:
                self._postings[term].append(theorem)
        max_idf = math.log(len(theorems) + 1)
        self._idf = defaultdict(lambda: max_idf)
        for term, postings in self._postings.items():
            self._idf[term] = max_idf - math.log(len(postings) + 1)
        self._total_idf = {theorem.name: self._sum_idf(theorem.terms) for theorem in theorems}
        self.rank_theorems = lru_cache(maxsize=8192)(self._rank_theorems)

    def _sum_idf(self, terms: Iterable[str]) -> float:
        return math.fsum(map(self._idf.__getitem__, terms))

    def _collect_candidates(
        self, query: frozenset[str], local_theorems: tuple[Theorem, ...]
    ) -> dict[Theorem, float]:
        """The theorems with the rarest terms of `query`, each with its score if it shared none."""
        base_scores = {}
        for age, theorem in enumerate(local_theorems, 1):
            penalty = _UNSHARED_TERM_PENALTY * self._sum_idf(theorem.terms)
            base_scores[theorem] = _RECENCY_BONUS / math.sqrt(age) - penalty
        indexed_terms = query & self._postings.keys()
        for term in sorted(indexed_terms, key=lambda term: (-self._idf[term], term)):
            if len(base_scores) + len(self._postings[term]) > _MAX_CANDIDATE_COUNT:
                break
            for theorem in self._postings[term]:
                base_scores[theorem] = -_UNSHARED_TERM_PENALTY * self._total_idf[theorem.name]
        return base_scores

    def _rank_theorems(
        self,
        query: frozenset[str],
        local_theorems: tuple[Theorem, ...],
        count: int,
        not_in_simp: bool,
    ) -> list[str]:
        """The best `count` names. `local_theorems` are those of the task's file, latest first."""
        negated_scores = []
        for theorem, base_score in self._collect_candidates(query, local_theorems).items():
            shared_terms = query & theorem.terms
            if shared_terms and not (not_in_simp and theorem.is_simp):
                gain = (1 + _UNSHARED_TERM_PENALTY) * self._sum_idf(shared_terms)
                negated_scores.append((-base_score - gain, theorem.name))
        return [name for _, name in heapq.nsmallest(count, negated_scores)]
