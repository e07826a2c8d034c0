"""Ranks theorems by the probability that a goal's proof uses them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from ...agent_runtime.analysis import Premise
from ..premise_index import split_name_words
from .earlier_proofs import NameUsage
from .pattern_index import IndexEntry, PatternIndex, TheoremGroup, TheoremPattern
from .patterns import (
    Tree,
    collect_constants,
    collect_variables,
    iterate_subtrees,
    match_tree,
    parse_pattern,
)
from .premise_model import MATCHED_WEIGHTS, UNMATCHED_WEIGHTS, Features

_RECENT_THEOREM_COUNT = 30
_MAX_RELATED_PER_CONSTANT = 80
"""A constant that is the rarest of more conclusions than this makes none of them a candidate."""
_MIN_RARE_IDF = 4.0
_MAX_USE_GAP = 2.5
"""A theorem's other uses are listed if their log-odds are within this of its best use's."""
_MAX_TOKEN_COUNT = 2000
"""A larger target or hypothesis is not matched."""


class Candidate(NamedTuple):
    theorem: TheoremPattern
    use: str
    """Empty if no pattern of the theorem matches the goal."""
    features: Features

    @property
    def log_odds(self) -> float:
        return math.sumprod(MATCHED_WEIGHTS if self.use else UNMATCHED_WEIGHTS, self.features)


class _Match(NamedTuple):
    use: str
    is_in_target: bool
    subtree: Tree


_NO_MATCH = _Match("", True, ("_",))


class _GoalPatterns:
    def __init__(self, patterns: Sequence[str]) -> None:
        """`patterns` are those of the target and then of the hypotheses."""
        self.constants: frozenset[str] = frozenset().union(*map(collect_constants, patterns))
        trees = [
            parse_pattern(text if text.count(" ") < _MAX_TOKEN_COUNT else "_") for text in patterns
        ]
        self.blocked_counts: Counter[tuple[str, str]] = Counter()
        self.target = trees[0]
        while self.target[0] in ("#forall/2", "Not/1"):
            self.target = self.target[-1]  # type: ignore[assignment]
        self._subtrees: dict[str, dict[Tree, bool]] = defaultdict(dict)
        """By head token. A subtree's value is whether it occurs in the target."""
        for position, tree in enumerate(trees):
            for subtree in iterate_subtrees(tree):
                self._subtrees[subtree[0]].setdefault(subtree, position == 0)

    def find_match(self, entry: IndexEntry) -> _Match | None:
        if not collect_constants(entry.pattern) <= self.constants:
            return None
        pattern, use = parse_pattern(entry.pattern), entry.use
        if use == "apply":
            if pattern[0] == self.target[0] and match_tree(pattern, self.target, {}):
                return _Match(use, True, self.target)
            if entry.theorem.right:
                return None
            use = "rewrite"  # `simp` rewrites a proposition to `True` or `False`.
        for subtree, is_in_target in self._subtrees.get(pattern[0], {}).items():
            if match_tree(pattern, subtree, {}):
                return _Match(use, is_in_target, subtree)
        return None


class PremiseRanker:
    def __init__(
        self, imported: PatternIndex, local: TheoremGroup, task_name: str, usage: NameUsage
    ) -> None:
        self._imported = imported
        self._local = local
        self._usage = usage
        self._task_short_name = task_name.rpartition(".")[2]
        self._task_words = split_name_words(self._task_short_name)
        self._ages = {theorem.name: age for age, theorem in enumerate(local.theorems, 1)}
        self._namespace = local.theorems[0].name.rpartition(".")[0] if local.theorems else ""
        self._idf: dict[str, float] = {}
        self._task_candidates = local.theorems[:_RECENT_THEOREM_COUNT]
        """The theorems that are candidates for every goal of the task."""
        short_names = dict.fromkeys([self._task_short_name, *usage.similarities])
        self._task_candidates += [item for item in local.theorems if item.short_name in short_names]
        for short_name in short_names:
            self._task_candidates += imported.by_short_name.get(short_name, ())

    def _get_idf(self, constant: str) -> float:
        if constant not in self._idf:
            self._idf[constant] = self._imported.compute_idf(constant)
        return self._idf[constant]

    def _sum_idf(self, constants: frozenset[str]) -> float:
        return math.fsum(map(self._get_idf, constants))

    def _iterate_entries(self, goal: _GoalPatterns) -> Iterator[tuple[IndexEntry, bool]]:
        """The entries that may match, and whether each theorem is a candidate without a match."""
        for entry, constants in self._local.entries:
            yield entry, goal.constants.issuperset(constants)
        for constant in sorted(goal.constants):
            entries = self._imported.by_rarest_constant.get(constant, ())
            is_rare = len(entries) <= 3 * _MAX_RELATED_PER_CONSTANT
            for entry in entries:
                yield entry, is_rare and entry.use == "apply"

    def _count_blocked_simp_lemmas(
        self, goal_constants: frozenset[str]
    ) -> Counter[tuple[str, str]]:
        """For a constant that the goal lacks and a rare one that it has, how many `simp` lemmas
        rewrite a term of both, and lack no other constant."""
        counts: Counter[tuple[str, str]] = Counter()
        for constant in goal_constants:
            if self._get_idf(constant) < _MIN_RARE_IDF:
                continue
            for entry in self._imported.by_rarest_constant.get(constant, ()):
                if entry.use == "rewrite" and entry.theorem.is_simp:
                    missing = collect_constants(entry.pattern) - goal_constants
                    if len(missing) == 1:
                        counts[min(missing), constant] += 1
        return counts

    def list_candidates(self, patterns: Sequence[str]) -> list[Candidate]:
        """`patterns` are those of a goal's target and then of its hypotheses."""
        goal = _GoalPatterns(patterns)
        goal_idf = self._sum_idf(goal.constants) or 1
        candidates = []
        goal.blocked_counts = self._count_blocked_simp_lemmas(goal.constants)
        unmatched = {theorem.name: theorem for theorem in self._task_candidates}
        for entry, is_related in self._iterate_entries(goal):
            if match := goal.find_match(entry):
                features = self._compute_features(entry, match, goal, goal_idf)
                if not (features.rewrites_in_reverse and features.has_unbound_variable):
                    candidates.append(Candidate(entry.theorem, match.use, features))
            elif is_related:
                unmatched[entry.theorem.name] = entry.theorem
        for theorem in unmatched.values():
            entry = IndexEntry(theorem, "", "")
            features = self._compute_features(entry, _NO_MATCH, goal, goal_idf)
            candidates.append(Candidate(theorem, "", features))
        return candidates

    def _compute_features(
        self, entry: IndexEntry, match: _Match, goal: _GoalPatterns, goal_idf: float
    ) -> Features:
        theorem, use, goal_constants = entry.theorem, match.use, goal.constants
        matched = collect_constants(entry.pattern)
        in_conclusion = collect_constants(theorem.conclusion)
        in_hypotheses = collect_constants(theorem.hypotheses)
        shared = (in_conclusion | in_hypotheses) & goal_constants
        foreign = in_conclusion - goal_constants - {"Eq/3", "Iff/2"}
        is_reverse = use == "rewrite_reverse"
        has_unbound_variable, size_growth = False, 0.0
        if use.startswith("rewrite"):
            result = theorem.left if is_reverse else theorem.right
            bound = collect_variables(entry.pattern + theorem.hypotheses)
            has_unbound_variable = not collect_variables(result) <= bound
            size_growth = math.log((result.count(" ") + 2) / (entry.pattern.count(" ") + 2))
        argument_heads = {subtree[0] for subtree in match.subtree[1:]} - matched
        unblocked_count = sum(
            goal.blocked_counts[pair] for pair in product(foreign, argument_heads)
        )
        short_name = theorem.short_name
        words = split_name_words(short_name)
        age = self._ages.get(theorem.name)
        usage = self._usage
        usage_count = usage.counts[short_name]
        reverse_count = usage.reverse_counts[short_name]
        direction_count = reverse_count if is_reverse else usage_count - reverse_count
        return Features(
            bias=1,
            rewrites=use == "rewrite",
            rewrites_in_reverse=is_reverse,
            applies=use == "apply",
            matches_only_hypothesis=not match.is_in_target,
            max_matched_idf=max(map(self._get_idf, matched or shared), default=0),
            matched_idf=math.log1p(self._sum_idf(matched)),
            other_shared_idf=math.log1p(self._sum_idf(shared - matched)),
            foreign_idf=math.log1p(self._sum_idf(foreign)),
            has_foreign_constant=bool(foreign),
            foreign_hypothesis_idf=math.log1p(self._sum_idf(in_hypotheses - goal_constants)),
            goal_coverage=self._sum_idf(shared) / goal_idf,
            hypothesis_count=min(theorem.hypothesis_count, 4),
            has_unbound_variable=has_unbound_variable,
            size_growth=size_growth,
            unblocked_simp_count=math.log1p(unblocked_count),
            is_equation=bool(theorem.right),
            is_simp=theorem.is_simp and not is_reverse,
            is_simp_in_reverse=theorem.is_simp and is_reverse,
            is_local=age is not None,
            shares_local_constant=any(map(self._imported.is_unknown, shared)),
            recency=age**-0.5 if age else 0,
            unused_recency=age**-0.5 if age and not usage_count else 0,
            extends_task_name=age is not None and short_name.startswith(self._task_short_name),
            has_task_name=short_name == self._task_short_name,
            name_overlap=len(words & self._task_words) / (len(words | self._task_words) or 1),
            unshared_name_words=len(words - self._task_words),
            has_task_namespace=theorem.name.rpartition(".")[0] == self._namespace,
            usage_similarity=usage.similarities.get(short_name, 0),
            usage_count=math.log1p(usage_count),
            usage_is_qualified=".".join(theorem.name.split(".")[-2:]) in usage.qualified_names,
            usage_direction_differs=usage_count > 0 and direction_count == 0,
        )

    def rank_premises(self, patterns: Sequence[str], count: int) -> list[Premise]:
        """The `count` most probable theorems, each with its uses from the most probable."""
        scored = [(candidate.log_odds, candidate) for candidate in self.list_candidates(patterns)]
        scored.sort(key=lambda pair: (-pair[0], pair[1].theorem.name, pair[1].use))
        premises: dict[str, Premise] = {}
        best_log_odds: dict[str, float] = {}
        for log_odds, (theorem, use, features) in scored:
            if theorem.name not in premises and len(premises) < count:
                probability = round(1 / (1 + math.exp(-log_odds)), 5)
                unblocked_count = round(math.expm1(features.unblocked_simp_count))
                premises[theorem.name] = Premise(
                    theorem.name, [], theorem.is_simp, probability, unblocked_count
                )
                best_log_odds[theorem.name] = log_odds
            if use and log_odds > best_log_odds.get(theorem.name, math.inf) - _MAX_USE_GAP:
                premises[theorem.name].uses.append(use)
        return list(premises.values())
