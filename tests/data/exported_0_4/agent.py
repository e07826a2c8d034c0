"""Proves a theorem with the tools in tactics.py."""

from tactics import prove


def solve(task, runtime):
    return runtime.answer(prove(runtime.goal()))
