"""Rules that reuse the proofs of the context's earlier theorems."""

import re
from itertools import pairwise
from textwrap import indent

from common import get_last_tactics, get_step
from leanevo_search import Move

THEOREM_APPLICATION = re.compile(r"\b(using!?|exact)\s+([\w.'?!]*_[\w.'?!]*)[^\n]*\Z")
TOP_LEVEL_BREAK = re.compile(r"\n(?=[^\s|])")
SIMP_ONLY = re.compile(r"\b(simp(?:_all|a)?) only\b")


def compute_dissimilarity_cost(proof):
    return 3 * max(0, 0.5 - proof.similarity)


def list_variants(script):
    """`script` with the arguments of its last theorem left to Lean, or with the full simp set."""
    variants = []
    if match := THEOREM_APPLICATION.search(script):
        prefix, keyword, name = script[: match.start()], match[1], match[2]
        if keyword == "exact":
            variants.append(f"{prefix}apply {name} <;> first | assumption | simp_all")
        else:
            arguments = ("", " _", " (by first | assumption | simp_all)")
            variants += [f"{prefix}{keyword} {name}{text}" for text in arguments]
    if "\n" not in script:
        variants.append(SIMP_ONLY.sub(r"\1", script))
    return [variant for variant in variants if variant != script]


def skip_failing_steps(script):
    """`script` with each of its top-level steps under `try`, if it has several."""
    steps = TOP_LEVEL_BREAK.split(script)
    return "\n".join(f"try\n{indent(step, '  ')}" for step in steps) if steps[1:] else script


def replay_with_repairs(goal, script, cost, subgoal_cost):
    """`script`, and if it fails on a name in its last list, `script` without that name."""
    for _ in range(3):
        yield Move(script, cost, limit=800, subgoal_cost=subgoal_cost)
        step = get_step(goal, script)
        if step.ok or not (script := step.without(step.blamed)):
            return


def replay_similar_proofs(goal):
    for rank, proof in enumerate(goal.find_similar_proofs(20)):
        cost = 0.14 * rank
        subgoal_cost = 0.6 + cost + compute_dissimilarity_cost(proof)
        scripts = [proof.adapted_script, proof.script]
        if rank < 6:
            scripts += list_variants(proof.adapted_script)
            scripts.append(skip_failing_steps(proof.adapted_script))
        for script in dict.fromkeys(scripts):
            yield from replay_with_repairs(goal, script, cost, subgoal_cost)


def replay_similar_steps(goal):
    """A step comes earlier if more similar proofs have it, or if it follows the last tactics."""
    weights = {}
    for rank, proof in enumerate(goal.find_similar_proofs(6)):
        for index, (previous, step) in enumerate(pairwise(["", *proof.steps[:10]])):
            weight = 3 if previous == get_last_tactics(goal) else 1 / (1 + 0.2 * index)
            weight /= rank + 2 + 4 * compute_dissimilarity_cost(proof)
            weights[step] = weights.get(step, 0) + weight
    steps = [step for step in sorted(weights, key=weights.get)[::-1] if step not in goal.history]
    for rank, step in enumerate(steps[:16]):
        cost = 0.1 * rank + (0 if weights[step] >= 0.7 else 0.5 if weights[step] >= 0.2 else 1)
        yield from replay_with_repairs(goal, step, cost, 0.5 + cost)
        if rank < 3:
            for variant in list_variants(step):
                yield Move(variant, cost, limit=400, subgoal_cost=0.8 + cost)
