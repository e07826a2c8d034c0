"""Helpers that several rules share."""

import re

MAX_DEFINITION_COUNT = 12
MAX_INHERITED_COUNT = 14
SIMP_ARGUMENTS = re.compile(r"simp(?:_all)? \[([^][()]*)\]")
GLOBAL_NAME = re.compile(r"(?:← )?[\w.'?!]{4,}")


def format_list(names):
    """A tactic's bracketed argument, or nothing if `names` is empty."""
    return f"[{', '.join(dict.fromkeys(names))}]" if names else ""


def list_definitions(goal):
    """The definitions to unfold first: those of the task's own file."""
    return goal.local_definitions[:MAX_DEFINITION_COUNT]


def get_step(goal, tactics):
    """The result of a move that has run. A repeat with a lower limit is free."""
    return goal.run(tactics, limit=1)


def get_last_tactics(goal):
    return goal.history[-1] if goal.history else ""


def follows_lemma_step(goal):
    return "rotate_right" in get_last_tactics(goal)


def is_simplified(goal):
    """Whether the last step left `goal` in `simp_all`'s normal form."""
    return "simp_all" in get_last_tactics(goal) and not follows_lemma_step(goal)


def has_inaccessible_name(goal):
    return any(not item.accessible and item.sort != "instance" for item in goal.hypotheses)


def has_induction_hypothesis(goal):
    return any("ih" in name for name in goal.facts)


def compute_simp_limit(goal):
    """Enough for `simp_all` on a goal of this size, and no more, since it may loop."""
    return min(250 + 100 * (len(str(goal)) // 100), 900)


def format_simp(goal, names=(), tactic="simp_all"):
    """`tactic` with `names` and with the last step's `simp` arguments. Without those, `simp` would
    undo a reversed lemma, and would not unfold a definition that `names` bring back."""
    lists = [] if follows_lemma_step(goal) else SIMP_ARGUMENTS.findall(get_last_tactics(goal))
    inherited = [name.strip() for name in lists[-1].split(",")] if lists else []
    new_names = {name.removeprefix("← ") for name in names}
    inherited = [
        name
        for name in inherited[-MAX_INHERITED_COUNT:]
        if (GLOBAL_NAME.fullmatch(name) or name in goal.definitions)
        and name.removeprefix("← ") not in new_names
    ]
    return f"{tactic} {format_list([*inherited, *names])}".rstrip()


def then_simplify(goal, tactics, names=()):
    """`tactics`, and then `simp_all` on each subgoal, whose new variables get accessible names."""
    return f"{tactics} <;> (try {format_simp(goal, names)}) <;> expose_names"
