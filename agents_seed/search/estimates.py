"""Heuristic costs of goals, which the search adds to each of a goal's moves."""

import math
import re

IDENTIFIER = re.compile(r"[^\W\d][\w'?!]{2,}|[^\w\s().,:]+")


def count_case_splits(goal):
    """In a proof by induction, nested case splits rarely help."""
    return 0.4 * max(0, sum(tactics.startswith("cases") for tactics in goal.history) - 1)


def compare_targets(baselines, goal):
    """A rewrite is promising if it shortens the target, or makes its sides more alike.

    Unfolding is no setback, so `baselines` holds the first goal for each set of the file's
    definitions, and a goal is compared with the one for its own set.
    """
    baseline = baselines.setdefault(frozenset(goal.local_definitions), goal)
    growth = math.log2((len(goal.target) + 20) / (len(baseline.target) + 20))
    ratio = (count_side_differences(goal) + 2) / (count_side_differences(baseline) + 2)
    return max(-1, min(0.2 * growth + 0.6 * math.log2(ratio), 1.2))


def count_side_differences(goal):
    """The number of names and operators that occur on only one side of the target."""
    left, right = split_sides(goal.target, " ↔" if goal.head == "Iff" else " =")
    return len(set(IDENTIFIER.findall(left)) ^ set(IDENTIFIER.findall(right)))


def split_sides(text, relation):
    """The text before and after the first `relation` outside brackets, or `text` and nothing."""
    depth = 0
    for match in re.finditer(rf"[(\[{{⟨]|[)\]}}⟩]|{relation}\s", text):
        if match[0] in "([{⟨":
            depth += 1
        elif match[0] in ")]}⟩":
            depth -= 1
        elif depth == 0:
            return text[: match.start()], text[match.end() :]
    return text, ""
