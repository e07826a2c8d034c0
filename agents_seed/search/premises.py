"""Rules that use the theorems in scope. A move costs more as its theorem is less probable."""

import math
from collections import Counter

from common import (
    compute_simp_limit,
    format_list,
    format_simp,
    get_step,
    is_simplified,
    list_definitions,
)
from leanevo_search import Move
from structure import format_destructuring

PREMISE_COUNT = 32
MIN_PROBABILITY = 0.0007
MIN_UNBLOCKING_PROBABILITY = 0.001
MAX_TIMEOUT_COUNT = 2
CERTAIN_PROBABILITY = 0.3
"""A premise of at least this probability adds no cost."""
COST_PER_SURPRISAL = 0.22
COST_PER_LOG_RANK = 0.3
DISCHARGE = "try (first | assumption | omega | (simp_all; done))"

timeout_counts = Counter()
"""By rewrite rule. A rule that loops on one goal usually loops on similar ones."""


def list_premises(goal):
    return [item for item in goal.rank_premises(PREMISE_COUNT) if item.score >= MIN_PROBABILITY]


def compute_cost(premise, rank):
    """The rank counts too, since a goal needs some premise even if none is probable."""
    surprisal = max(0, math.log(CERTAIN_PROBABILITY / premise.score))
    return COST_PER_SURPRISAL * surprisal + COST_PER_LOG_RANK * math.log(1 + rank)


def format_rewrite(premise, use):
    return f"← {premise.name}" if use == "rewrite_reverse" else premise.name


def use_single_premises(goal):
    can_unfold = bool(set(goal.local_definitions) - set(goal.recursive_definitions))
    for rank, premise in enumerate(item for item in list_premises(goal) if item.uses):
        cost = compute_cost(premise, rank)
        if can_unfold and premise.score < 0.05:  # Such a guess is better made after unfolding.
            cost += 0.5
        for use in premise.uses:
            if use == "apply":
                tactics = f"apply {premise.name} <;> {DISCHARGE}"
                yield Move(tactics, cost, limit=300, subgoal_cost=0.9 + cost)
            else:
                yield from rewrite_with_premise(goal, premise, use, cost)


def unblock_simp_lemmas(goal):
    """Undoes a `simp` lemma, if `simp` can then translate the term's arguments too. For example,
    it takes a fold over an iterator to a fold over the iterator's list."""
    premises = [
        item
        for item in goal.rank_premises(64)
        if item.is_simp and item.unblocked_count and item.uses[:1] == ["rewrite_reverse"]
    ]
    for rank, premise in enumerate(premises[:2]):
        if premise.score >= MIN_UNBLOCKING_PROBABILITY:
            cost = compute_cost(premise, rank) / 3
            yield from rewrite_with_premise(goal, premise, "rewrite_reverse", cost)


def scale_limit(limit, premise):
    """A move gets more heartbeats as its premise is more probable."""
    return limit * (1 + int(8 * min(premise.score, 0.5)))


def rewrite_with_premise(goal, premise, use, cost):
    """`rw` takes over where `simp` loops, cannot prove a condition, or rewrites the term first."""
    rule = format_rewrite(premise, use)
    if timeout_counts[rule] >= MAX_TIMEOUT_COUNT:
        return
    subgoal_cost = 0.45 + cost
    if use == "rewrite_reverse" or not premise.is_simp:
        tactics = format_simp(goal, [rule])
        yield Move(
            tactics, cost, scale_limit(compute_simp_limit(goal), premise), subgoal_cost=subgoal_cost
        )
        step = get_step(goal, tactics)
        timeout_counts[rule] += step.error == "heartbeats"
        if step.ok and (is_simplified(goal) or not is_default_normal_form(goal, step)):
            return
    elif not is_simplified(goal):
        return
    yield Move(f"rw [{rule}] <;> {DISCHARGE}", cost, limit=300, subgoal_cost=subgoal_cost + 0.3)


def is_default_normal_form(goal, step):
    """Whether `step` leaves the goal that `simp_all` leaves without the premise."""
    default_goals = goal.run(format_simp(goal), 900).goals
    return list(map(str, default_goals)) == list(map(str, step.goals))


def instantiate_premises(goal):
    """Proves the goal from a theorem that equals it after simplification."""
    destructuring = format_destructuring(goal)
    premises = [item for item in list_premises(goal) if goal.depth == 0 or not item.uses]
    for rank, premise in enumerate(premises[:6]):
        name, cost = premise.name, compute_cost(premise, 2 * rank)
        simpa = format_simp(goal, tactic="simpa")
        alternatives = [f"exact {name} ..", f"{simpa} using {name}", f"{simpa} using {name} _"]
        if goal.facts:
            alternatives.append(f"{simpa} using {name} (by simp_all)")
        tactics = "first | " + " | ".join(f"({text}; done)" for text in alternatives)
        yield Move(tactics, cost, limit=400, must_close=True)
        if not premise.uses and premise.score > 0.03:  # `apply` unfolds what patterns do not.
            yield Move(f"apply {name} <;> {DISCHARGE}", cost, limit=300, subgoal_cost=0.9 + cost)
        if not premise.uses:
            definitions = [item for item in list_definitions(goal) if item in goal.definitions]
            grind = f"grind +lax {format_list([*definitions, name])}"
            yield Move(grind, cost + 0.2, scale_limit(700, premise), must_close=True)
        if destructuring and premise.score > 0.05:
            yield Move(f"{destructuring} <;> {tactics}", cost, limit=500, must_close=True)
            forward = f"have := @{name}; {destructuring} <;> simp_all"
            yield Move(forward, cost + 0.2, limit=500, must_close=True)


def use_premise_lists(goal):
    premises = list_premises(goal)
    if not premises:
        return
    cost = compute_cost(premises[0], 0)
    names = [premise.name for premise in premises]
    definitions = list_definitions(goal)
    rewrites = [
        format_rewrite(premise, premise.uses[0]) if premise.uses else premise.name
        for premise in premises
        if not premise.is_simp or premise.uses[:1] == ["rewrite_reverse"]
    ]
    yield Move(format_simp(goal, rewrites[:3]), cost, limit=300, subgoal_cost=1.5 + cost)
    likely_names = [item.name for item in premises[:4] if item.score >= premises[0].score / 20]
    tactics = f"grind +lax {format_list(likely_names)}"
    yield Move(tactics, cost + 0.1, scale_limit(900, premises[0]), must_close=True)
    if goal.depth <= 1 and premises[0].score > 0.1:
        lemmas = format_list(names[:4])
        closer = f"first | (simp_all {lemmas}; done) | grind +lax {lemmas}"
        for candidate in goal.list_inductions()[:1]:
            yield Move(f"{candidate.tactics} <;> {closer}", cost + 0.2, 1200, must_close=True)
    facts = [premise.name for premise in premises if not premise.uses]
    tactics = f"grind +lax {format_list(definitions + facts[:6])}"
    yield Move(tactics, cost + 0.25, limit=900, must_close=True)
    forward_rewrites = [rule for rule in rewrites if not rule.startswith("←")]
    tactics = format_simp(goal, forward_rewrites[:8])
    yield Move(tactics, cost + 0.3, limit=400, subgoal_cost=2.1 + cost)
    if definitions:
        tactics = format_simp(goal, definitions + rewrites[:4])
        yield Move(tactics, cost + 0.4, limit=400, subgoal_cost=2.1 + cost)
    tactics = f"grind +lax {format_list(definitions + facts[4:12])}"
    yield Move(tactics, cost + 0.7, limit=900, must_close=True)
    tactics = f"grind +lax {format_list(definitions + names[:8])}"
    yield Move(tactics, cost + 0.9, limit=1000, must_close=True)
    yield Move(f"solve_by_elim {format_list(names[:6])}", cost + 1.6, limit=300, must_close=True)
    yield Move(f"grind +lax {format_list(names[:16])}", cost + 2.2, limit=1500, must_close=True)
