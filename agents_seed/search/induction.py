"""Rules for induction and generalization."""

from itertools import permutations

from common import format_list, get_step, has_induction_hypothesis, list_definitions, then_simplify
from leanevo_search import Move


def apply_induction(goal):
    definitions = list_definitions(goal)
    # Induction inside an induction step is rarely needed, and its goals are larger.
    nesting_cost = 1.0 * sum("ih" in name for name in goal.facts)
    candidates = goal.list_inductions()[:6]
    for rank, candidate in enumerate(candidates):
        cost = nesting_cost + 0.7 * rank + (1 if candidate.score <= 0 else 0)
        tactics = then_simplify(goal, candidate.tactics, definitions)
        yield Move(tactics, cost, limit=800, subgoal_cost=0.4 + cost)
        if not get_step(goal, tactics).ok:
            yield Move(f"{candidate.tactics} <;> expose_names", cost, 300, subgoal_cost=0.6 + cost)
    for candidate in candidates[:1]:
        if definitions and not set(definitions) & set(goal.recursive_definitions):
            yield Move(then_simplify(goal, candidate.tactics), nesting_cost + 0.5, limit=800)
        yield Move(f"{candidate.tactics} <;> expose_names", nesting_cost + 2, limit=300)


def close_by_induction(goal):
    """`grind` can use an induction hypothesis that `simp_all` would rewrite or loop on."""
    if has_induction_hypothesis(goal):
        return
    grind = f"grind +lax {format_list(list_definitions(goal) + goal.predicates)}"
    candidates = [item for item in goal.list_inductions() if item.score > 0]
    functional = [item for item in candidates if item.kind == "functional"]
    tactics = [item.tactics for item in functional[:1] + candidates[:2]]
    types = {item.name: item.type for item in goal.hypotheses}
    names = goal.recursive_variables
    pairs = [(left, right) for left, right in permutations(names, 2) if types[left] == types[right]]
    for left, right in pairs[:1]:
        others = " ".join(name for name in names if name != left)
        tactics.append(f"induction {left} generalizing {others} <;> cases {right}")
    for rank, text in enumerate(dict.fromkeys(tactics)):
        yield Move(f"{text} <;> {grind}", cost=0.4 * rank, limit=1200, must_close=True)


def split_recursion_variables(goal):
    """In an induction step, exposes the constructors on which the recursive calls are stuck."""
    if not has_induction_hypothesis(goal):
        return
    candidates = [item for item in goal.list_inductions() if item.variable and item.score > 0]
    names = list(dict.fromkeys(candidate.variable for candidate in candidates))
    for count in range(1, min(len(names), 2) + 1):
        cases = " <;> ".join(f"cases {name}" for name in names[:count])
        tactics = then_simplify(goal, cases, list_definitions(goal))
        yield Move(tactics, cost=0.2 * count, limit=800, subgoal_cost=0.6 + 0.3 * count)


def generalize_goal(goal):
    if goal.recursive_definitions:
        for rank, candidate in enumerate(goal.list_generalizations()[:4]):
            yield Move(candidate.tactics, cost=0.3 * rank, limit=150, subgoal_cost=2 + 0.3 * rank)
