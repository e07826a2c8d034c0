"""Rules that close or simplify a goal with Lean's general automation."""

import re

from common import format_list, format_simp, get_step, is_simplified, list_definitions
from leanevo_search import Move

BIT_VECTOR = re.compile(r"BitVec|\d#")


def close_directly(goal):
    definitions = format_list(list_definitions(goal) + goal.predicates)
    yield Move("first | assumption | omega | contradiction | rfl", limit=200, must_close=True)
    yield Move(f"grind +lax {definitions}", cost=0.4, limit=700, must_close=True)
    if goal.predicates:
        yield Move("constructor <;> solve_by_elim", cost=0.6, limit=200, must_close=True)
    if BIT_VECTOR.search(str(goal)):
        yield Move("bv_omega", cost=0.7, limit=500, must_close=True)
    if goal.head == "Eq":
        yield Move("ac_rfl", cost=1.2, limit=100, must_close=True)
    yield Move("grind +lax", cost=1.5, limit=700, must_close=True)
    yield Move(f"grind +lax {format_list(goal.definitions[:4])}", 1.9, 800, must_close=True)
    if goal.facts:
        yield Move("solve_by_elim", cost=2, limit=200, must_close=True)
    if goal.depth == 0:
        yield Move("grind +lax +locals", cost=2.8, limit=1500, must_close=True)


def simplify_goal(goal):
    if not is_simplified(goal):
        yield Move(format_simp(goal), limit=900, subgoal_cost=0.15, delay=0.5)
        if get_step(goal, format_simp(goal)).error not in ("", "no_progress"):
            yield Move("simp", limit=400, subgoal_cost=0.4)
    if goal.facts and not is_simplified(goal):
        yield Move("simp", cost=1.5, limit=300, subgoal_cost=1.2)
    tactic = "simp_all +contextual +arith +decide"
    yield Move(format_simp(goal, tactic=tactic), cost=2.2, limit=400, subgoal_cost=1.6)


def unfold_local_definitions(goal):
    """Unfolds all of the file's definitions, and then only those that the goal mentions, since the
    others may have lemmas."""
    definitions = list_definitions(goal)
    if not definitions:
        return
    yield Move(format_simp(goal, definitions), limit=900, subgoal_cost=0.5)
    mentioned = [name for name in definitions if name in goal.definitions]
    if mentioned != definitions and not set(mentioned) & set(goal.recursive_definitions):
        yield Move(format_simp(goal, mentioned), limit=900, subgoal_cost=0.5)


def unfold_definitions(goal):
    """Definitions come earlier if the file declares them, or if similar proofs unfold them."""
    if not goal.definitions:
        return
    mentioned = set()
    for proof in goal.find_similar_proofs(6):
        mentioned.update(name.rpartition(".")[2] for name in proof.premises)
    costs = {}
    for rank, name in enumerate(goal.definitions[:8]):
        cost = 0.1 * rank
        if name.rpartition(".")[2] not in mentioned:
            cost += 0.2 if name in goal.local_definitions else 0.6
        if name in goal.recursive_definitions and name not in goal.local_definitions:
            cost += 0.7
        cost += 0.4 * min(goal.depth, 2)
        costs[name] = cost
    for name in sorted(costs, key=costs.get):
        tactics = format_simp(goal, [name])
        yield Move(tactics, costs[name], limit=500, subgoal_cost=0.9 + costs[name])
        if not get_step(goal, tactics).ok and (
            goal.depth == 0 or name not in goal.recursive_definitions
        ):
            unfold = f"unfold {name} at *"
            yield Move(unfold, costs[name] + 0.2, limit=100, subgoal_cost=1.2 + costs[name])


def close_with_mathlib(goal):
    squares = [f"sq_nonneg ({a} - {b})" for a, b in goal.pairs[:4]]
    squares += [f"sq_nonneg ({a} + {b})" for a, b in goal.pairs[:2]]
    closers = [
        "norm_num",
        "linarith",
        "ring_nf",
        "positivity",
        f"nlinarith {format_list(squares)}",
        "field_simp <;> first | ring1 | nlinarith",
        "aesop",
        "norm_num at * <;> nlinarith",
    ]
    for number, tactics in enumerate(closers):
        yield Move(tactics, cost=0.2 * number, limit=1000, subgoal_cost=1.5)
    for name in goal.numbers[:2]:
        yield Move(f"interval_cases {name} <;> try simp_all", cost=2, limit=2000)


def search_library(goal):
    yield Move("intros <;> exact?", cost=0.8 * goal.depth, limit=1000, must_close=True)
    if goal.depth == 0:
        # Its limit grows with each retry, so the search ends only with the budget.
        yield Move("try?", cost=4, limit=3000, must_close=True)
