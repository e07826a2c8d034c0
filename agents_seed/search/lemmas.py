"""Rules that state conjectures as lemmas. A lemma is proved only after it has proved useful."""

from common import (
    follows_lemma_step,
    format_list,
    get_last_tactics,
    get_step,
    has_inaccessible_name,
    list_definitions,
)
from leanevo_search import Move

MAX_JOINT_LEMMA_COUNT = 6
INTERPRETATION_NAME = "val'"


def format_lemma_step(goal, statements, use):
    """Tactics that assume `statements` and run `use`. The last goals that they leave are the
    lemmas, without the goal's variables and hypotheses. Each lemma may use those before it."""
    unrelated = [item.name for item in goal.hypotheses if item.sort not in ("type", "instance")]
    clear = f"(try clear {' '.join(unrelated)}); " if unrelated else ""
    prefix = goal.make_fresh_name("lemma")
    lines = []
    for index, statement in enumerate(statements):
        name = f"{prefix}_{index}" if index else prefix
        lines.append(f"have {name} : {statement} := ?_")
        lines.append(f"rotate_left; {clear}intros; expose_names; rotate_right")
    return "\n".join([*lines, f"focus ({use})"])


def is_interpreted(goal):
    return any(item.name == INTERPRETATION_NAME for item in goal.hypotheses)


def state_lemmas(goal):
    if not goal.recursive_definitions or has_inaccessible_name(goal) or is_interpreted(goal):
        return
    name = goal.make_fresh_name("lemma")
    definitions = format_list(list_definitions(goal))
    grind = f"grind +lax {definitions}"
    insufficient, cost = [], 0
    stated = "\n".join(goal.history)
    conjectures = [item for item in goal.conjecture_lemmas(10) if item.statement not in stated]
    for conjecture in conjectures:
        closers = [grind]
        if conjecture.kind != "equation":
            application = f"apply {name} <;> assumption"
            closers.insert(0, f"first | {application} | (symm; {application})")
        elif not conjecture.may_loop:
            closers.insert(0, f"simp_all {definitions} <;> done")
        for closer in closers:
            tactics = format_lemma_step(goal, [conjecture.statement], closer)
            limit = 500 if closer == grind else 220
            yield Move(tactics, cost, limit, subgoal_cost=0.1 + cost / 2, lemma_count=1)
            if get_step(goal, tactics).ok:
                cost += 0.6  # The first lemma that suffices is searched first.
                break
        else:
            insufficient.append(conjecture)
            cost += 0.08
    if statements := select_joint_lemmas(goal, insufficient, grind):
        tactics = format_lemma_step(goal, statements, grind)
        yield Move(tactics, cost, limit=800, subgoal_cost=0.3, lemma_count=len(statements))
        cost += 0.6
    equations = [item for item in insufficient if item.kind == "equation"]
    for rank, equation in enumerate(equations[:4]):
        rewrite = f"rw [{name}]" if equation.may_loop else f"simp only [{name}]"
        use = f"{rewrite} <;> try simp_all {definitions}"
        tactics = format_lemma_step(goal, [equation.statement], use)
        yield Move(tactics, cost + 0.3 * rank, 400, subgoal_cost=0.7 + 0.3 * rank, lemma_count=1)


def select_joint_lemmas(goal, conjectures, closer):
    """A minimal list of statements with which `closer` closes `goal`, or an empty list."""
    statements = [item.statement for item in conjectures if not item.may_loop]
    statements = statements[:MAX_JOINT_LEMMA_COUNT]
    if len(statements) < 2 or not goal.run(format_lemma_step(goal, statements, closer), 800).ok:
        return []
    for statement in reversed(statements.copy()):
        others = [text for text in statements if text != statement]
        if len(others) > 1 and goal.run(format_lemma_step(goal, others, closer), 800).ok:
            statements = others
    return statements


def prove_interpretation_lemmas(goal):
    """The equation of a function follows its recursion, and injectivity that of both numbers."""
    if ".rec " not in get_last_tactics(goal):
        return
    cost = 0 if INTERPRETATION_NAME in goal.target else 0.5  # The main goal is less regular.
    closer = f"(try simp_all {format_list(list_definitions(goal))}) <;> first | omega | grind"
    if goal.head == "Iff":
        tactics = "induction x1 generalizing x2 <;> cases x2 <;> simp_all"
        yield Move(tactics, limit=1000, must_close=True)
    candidates = [item for item in goal.list_inductions() if item.kind == "functional"]
    for candidate in candidates[:1]:
        yield Move(f"{candidate.tactics} <;> {closer}", cost, limit=1500, must_close=True)


def interpret_unary_numbers(goal):
    """Maps a type of unary numbers and its functions to `Nat`, where `grind` knows arithmetic."""
    is_statement = not goal.history or follows_lemma_step(goal)
    if not is_statement or not goal.recursive_definitions or not goal.local_definitions:
        return
    if is_interpreted(goal):
        return
    is_numeric = len({item.type for item in goal.hypotheses if item.sort == "value"}) == 1
    for interpretation in goal.list_interpretations():
        statements = interpretation.statements
        is_complete = len(statements) > len(goal.local_definitions)
        cost = 0 if is_complete else 0.4 if is_numeric else 1.6
        tactics = f"{interpretation.definition}\n{format_lemma_step(goal, statements, 'skip')}"
        yield Move(
            tactics, cost, 500, subgoal_cost=0.1, delay=1 - cost / 2, lemma_count=len(statements)
        )
