"""Each tool takes a goal, and returns a tactic script that closes it or None."""


def prove(goal):
    return simp(goal)


def simp(goal):
    return goal.close("simp", limit=2000)
