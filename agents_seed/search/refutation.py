"""Rules that test goals, so that no budget is spent on a false one."""

from dataclasses import replace
from functools import wraps

from common import follows_lemma_step, get_last_tactics
from leanevo_search import Refutation

STRENGTHENING_TACTICS = (
    "congr",
    "left",
    "right",
    "apply",
    "constructor",
    "generalize",
    "rw",
    "refine",
)
PROGRAM_SCHEDULE = ((0, 100), (0.12, 10_000))
"""Pairs of the share of the budget after which the task is tested, and the number of tests."""
LIBRARY_SCHEDULE = ((0.15, 100), (0.85, 10_000))


class FalseTaskError(Exception):
    """Its message is the counterexample."""


def add_task_tests(rules, runtime, schedule):
    """`rules`, which now run the due tests before each move. They raise `FalseTaskError`."""
    budget = runtime.heartbeats_left

    def test_task():
        spent_share = 1 - runtime.heartbeats_left / budget
        for test_count in [count for share, count in schedule if spent_share >= share]:
            values = runtime.goal().find_counterexample(test_count)  # A repeat is free.
            if values is not None:
                raise FalseTaskError(", ".join(f"{name} = {text}" for name, text in values.items()))

    def wrap_generator(generate):
        @wraps(generate)
        def generate_moves(goal):
            for move in generate(goal):
                test_task()
                yield move

        return generate_moves

    return [replace(rule, generate=wrap_generator(rule.generate)) for rule in rules]


def refute_strengthened_goals(goal):
    """Some moves can turn a true goal into a false one, and a conjecture may be false."""
    may_be_false = get_last_tactics(goal).startswith(STRENGTHENING_TACTICS)
    test_count = 400 if follows_lemma_step(goal) else 60 if may_be_false else 0
    if test_count and goal.find_counterexample(test_count) is not None:
        yield Refutation()
