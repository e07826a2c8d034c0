"""A model-free prover: best-first search over the moves of the rules below.

A rule's cost says how late it is tried, and how much later the goals that it opens are worked on.
"""

from functools import partial

import arithmetic
import closing
import enumeration
import estimates
import induction
import lemmas
import premises
import refutation
import replay
import structure
from leanevo_search import Rule


def solve(task, runtime):
    root = runtime.goal()
    is_program = has_new_recursive_functions(root)
    schedule = refutation.PROGRAM_SCHEDULE if is_program else refutation.LIBRARY_SCHEDULE
    rules = list_rules(is_program, is_arithmetic(root))
    if is_program:
        rules.append(Rule(refutation.refute_strengthened_goals, cost=0.2))
    if runtime.lookup("sq_nonneg"):  # The context imports Mathlib.
        rules.append(Rule(closing.close_with_mathlib, cost=0.9))
    rules = refutation.add_task_tests(rules, runtime, schedule)
    estimate = estimates.count_case_splits if is_program else partial(estimates.compare_targets, {})
    try:
        return runtime.answer(runtime.search_proof(rules, retry_cost=2.2, estimate=estimate))
    except refutation.FalseTaskError as error:
        answer = runtime.answer(None)
        answer["proof_context"]["children"] = [{"kind": "counterexample", "label": str(error)}]
        return answer


def has_new_recursive_functions(goal):
    """Whether the goal is about recursive functions of its file that have no likely lemma."""
    has_recursion = bool(set(goal.local_definitions) & set(goal.recursive_definitions))
    return has_recursion and not any(premise.score > 0.05 for premise in goal.rank_premises(1))


def is_arithmetic(goal):
    """Whether the goal has only numbers, functions on them, and no definition of its file."""
    values = [item.name for item in goal.hypotheses if item.sort in ("value", "type")]
    return set(values) == set(goal.numbers) and bool(values) and not goal.definitions


def list_rules(is_program, is_numeric):
    induction_cost = 0.7 if is_program else 1.1 if is_numeric else 1.4
    premise_cost = 1.5 if is_program else 1.2 if is_numeric else 0.55
    return [
        Rule(lemmas.prove_interpretation_lemmas, cost=0),
        Rule(closing.close_directly, cost=0),
        Rule(closing.simplify_goal, cost=0.1),
        Rule(closing.unfold_local_definitions, cost=0.2 if is_program else 0.7),
        Rule(replay.replay_similar_proofs, cost=0.2, max_depth=0),
        Rule(arithmetic.evaluate_closed_goal, cost=0.2),
        Rule(structure.introduce_binders, cost=0.3),
        Rule(arithmetic.reduce_periodic_powers, cost=0.5, max_depth=1),
        Rule(premises.use_single_premises, cost=premise_cost),
        Rule(premises.unblock_simp_lemmas, cost=premise_cost + 0.2),
        Rule(premises.use_premise_lists, cost=premise_cost + 0.4),
        Rule(premises.instantiate_premises, cost=premise_cost + 0.5, max_depth=3),
        Rule(closing.unfold_definitions, cost=2 if is_program else 0.7),
        Rule(structure.destructure_values, cost=1.4 if is_program else 0.7),
        Rule(structure.provide_witnesses, cost=0.8),
        Rule(replay.replay_similar_steps, cost=0.8, max_depth=6),
        Rule(lemmas.interpret_unary_numbers, cost=0.65 if is_program else 3),
        Rule(induction.apply_induction, cost=induction_cost),
        Rule(induction.close_by_induction, cost=induction_cost + 0.2),
        Rule(induction.split_recursion_variables, cost=0.8),
        Rule(structure.split_target, cost=1.1),
        Rule(structure.split_equation, cost=2 if is_program or is_numeric else 1.3),
        Rule(enumeration.split_divisors, cost=1, max_depth=2),
        Rule(enumeration.convert_integers, cost=1.2, max_depth=1),
        Rule(enumeration.enumerate_values, cost=1.2, max_depth=3),
        Rule(arithmetic.decide_arithmetic, cost=1.2, max_depth=3),
        Rule(structure.split_cases, cost=2.1 if is_program else 1.7),
        Rule(lemmas.state_lemmas, cost=induction_cost + (0.4 if is_program else 1.8)),
        Rule(induction.generalize_goal, cost=3),
        Rule(closing.search_library, cost=3.2, max_depth=1),
    ]
