"""Rules that follow the logical structure of a goal."""

from common import (
    format_list,
    has_inaccessible_name,
    list_definitions,
    then_simplify,
)
from leanevo_search import Move

CONNECTIVES = ("And", "Or", "Exists")


def introduce_binders(goal):
    if goal.head == "forall":
        yield Move("intros <;> expose_names", limit=100, subgoal_cost=0, delay=1.3)
    elif goal.head in ("Not", "Ne"):
        yield Move(f"intro {goal.make_fresh_name('h')}", cost=1, limit=100)
    elif has_inaccessible_name(goal):
        yield Move("expose_names", limit=100, subgoal_cost=0, delay=1)


def provide_witnesses(goal):
    if goal.head != "Exists":
        return
    for rank, witness in enumerate(goal.list_witnesses(4)):
        yield Move(f"refine ⟨{witness}, ?_⟩", cost=0.4 * rank, limit=100)
    yield Move("exact ⟨_, by first | rfl | assumption⟩", cost=1.2, limit=100, must_close=True)


def format_destructuring(goal):
    """Tactics that replace each structure by its fields, or nothing if there is no structure."""
    cases = [f"cases {name}" for name in goal.structures[:4] if name not in goal.numbers]
    return " <;> ".join([*cases, "subst_vars", "expose_names"]) if cases else ""


def suggests_wrapped_type(goal):
    """Whether a similar proof starts with `cases`, or a likely premise is about another type."""
    if any("cases " in proof.script[:8] for proof in goal.find_similar_proofs(6)):
        return True
    likely_names = [
        item.name for item in goal.rank_premises(6) if item.score > 0.02 and not item.uses
    ]
    namespaces = [name.split(".")[-2] for name in likely_names if "." in name]
    return any(namespace not in str(goal) for namespace in namespaces)


def destructure_values(goal):
    """A library type often wraps another, whose theorems then apply."""
    if destructuring := format_destructuring(goal):
        cost = 0.8 if any("subst_vars" in tactics for tactics in goal.history) else 0
        cost += 0.3 * min(goal.depth, 2)
        is_promising = suggests_wrapped_type(goal)
        subgoal_cost = cost + (0.5 if is_promising else 2)
        yield Move(then_simplify(goal, destructuring), cost, limit=500, subgoal_cost=subgoal_cost)
        if is_promising:
            yield Move(destructuring, cost + 0.5, limit=200, subgoal_cost=subgoal_cost + 0.7)
    enumerations = [
        name
        for name in goal.variables
        if name not in goal.structures and name not in goal.recursive_variables + goal.numbers
    ]
    if enumerations:
        cases = " <;> ".join(f"cases {name}" for name in enumerations[:3])
        tactics = then_simplify(goal, cases, list_definitions(goal))
        yield Move(tactics, cost=0.5, limit=800, subgoal_cost=0.7)


def split_target(goal):
    for name in goal.variables:
        if f"match {name} with" in str(goal):
            yield Move(f"cases {name} <;> expose_names", limit=200, subgoal_cost=0.3)
    if goal.head in ("And", "Iff"):
        yield Move("constructor <;> intros <;> expose_names", limit=100, subgoal_cost=0.7)
    if "if " in goal.target or "match " in goal.target:
        yield Move("split <;> expose_names", limit=300, subgoal_cost=0.5)
    for hypothesis in goal.hypotheses:
        if hypothesis.accessible and ("if " in hypothesis.type or "match " in hypothesis.type):
            yield Move(f"split at {hypothesis.name} <;> expose_names", cost=0.3, limit=300)
    if goal.head == "Or":
        yield Move("left", cost=1, limit=50)
        yield Move("right", cost=1, limit=50)
    elif goal.head not in ("forall", "Exists", "And", "Iff", "Eq"):
        yield Move("constructor <;> try assumption", cost=0.4, limit=100)


def split_equation(goal):
    if goal.head != "Eq":
        return
    yield Move("ext <;> expose_names", limit=150, subgoal_cost=0.9)
    yield Move("congr 1 <;> (try funext _) <;> expose_names", 0.3, 200, subgoal_cost=1.3)
    if not goal.target.endswith((" = true", " = false")):
        yield Move("rw [Bool.eq_iff_iff]", cost=0.3, limit=50, subgoal_cost=1.2)
    yield Move("ext1 <;> expose_names", cost=0.7, limit=150, subgoal_cost=1.4)


def split_cases(goal):
    facts = [
        item
        for item in goal.hypotheses
        if item.accessible and item.sort == "proof" and item.constructors
    ]
    for fact in [item for item in facts if item.head not in ("Eq", "HEq", "Iff")][:3]:
        cost = 0 if fact.head in CONNECTIVES or fact.recursive else 0.2
        yield Move(f"cases {fact.name} <;> expose_names", cost, limit=200, subgoal_cost=0.9)
    if any(fact.head == "Eq" for fact in facts):
        yield Move("subst_vars", cost=0.2, limit=100, subgoal_cost=0.7)
    names = [name for name in goal.variables if name not in goal.structures]
    for rank, name in enumerate(names[:3]):
        tactics = then_simplify(goal, f"cases {name}", list_definitions(goal))
        yield Move(tactics, cost=0.3 + 0.3 * rank, limit=500, subgoal_cost=1.3 + 0.3 * rank)
    for rank, name in enumerate(goal.definitions[:2]):
        yield Move(f"fun_cases {name} <;> expose_names", cost=1.2 + 0.3 * rank, limit=400)
    if definitions := list_definitions(goal):
        tactics = f"simp only {format_list(definitions)} at * <;> repeat' split"
        yield Move(then_simplify(goal, f"({tactics})"), cost=1.6, limit=800)
