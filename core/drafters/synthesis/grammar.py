"""Composes parts into new tools, weighted by how well they apply to the parent's failed goals."""

import math
from collections.abc import Container, Sequence
from dataclasses import replace

from ..chooser import Chooser
from .evidence import Evidence
from .parts import CLOSERS, OPENERS, SIMPLIFIERS, Part
from .recipes import LOOP_ROLES, Decomposition, Recipe, Repair, list_roles

_PARTS_BY_KIND = {"open": OPENERS, "simplify": SIMPLIFIERS, "close": CLOSERS}
_SHAPE_WEIGHTS = {
    "close": 4,
    "simplify, close": 1.5,
    "open, close": 2,
    "open, open, close": 0.5,
    "open, prove": 2,
    "simplify, prove": 1.5,
    "open, simplify, prove": 1,
    "stray": 0.4,
}
"""A shape lists the kinds of a tool's parts. `prove` passes the remaining goals to all tools, and
`stray` is any one tactic of the project that takes no arguments."""
_MIN_APPLICABILITY = 0.05
_MIN_GOAL_FRACTION = 0.04
"""A part with a precondition has weight only if more than this fraction of the goals meet it."""
_CLOSER_WEIGHT_FACTOR = 10
"""Favours closers among the single-part tools, since an opener proves nothing without them."""
_MIN_GENERAL_TOOL_WEIGHT = 0.25
"""A general-purpose tool with no more weight than this applies to almost no task of the pool."""
_MAX_SUBGOAL_LIMIT = 2000
"""A general-purpose closer with a higher heartbeat limit runs only on the initial goal."""
_REPAIRABLE_ERRORS = ("heartbeats", "recursion", "other", "unknown_name", "tactic_failed")
_REMEDY_WEIGHTS = {
    "heartbeats": {"again": 3, "first_half": 1},
    "recursion": {"first_half": 2, "second_half": 1},
}
_DEFAULT_REMEDY_WEIGHTS = {"without_blamed": 1}


def _estimate_applicability(template: str, heads: tuple[str, ...], evidence: Evidence) -> float:
    """Estimates the fraction of the failed goals with one of `heads` and a name for every role.

    The conditions are taken as independent, and a floor is added so that no part is ruled out.
    """
    role_fractions = [evidence.compute_role_fraction(role) for role in list_roles(template)]
    return _MIN_APPLICABILITY + math.prod(role_fractions) * evidence.compute_head_fraction(heads)


def _compute_part_weight(part: Part, evidence: Evidence) -> float:
    """Returns prior weight · applicability · success factor · precondition factor."""
    applicability = _estimate_applicability(part.template, part.heads, evidence)
    success_factor = evidence.statistics.compute_success_factor(part.template.partition(" ")[0])
    precondition_factor = 1.0
    if part.precondition:
        goal_fraction = evidence.compute_goal_fraction(part.precondition)
        precondition_factor = max(0, goal_fraction - _MIN_GOAL_FRACTION)
    return part.weight * applicability * success_factor * precondition_factor


def _sample_argument_list(part: Part, evidence: Evidence, chooser: Chooser) -> str:
    """Returns a bracketed list of up to two of the part's argument roles, or the empty string."""
    if not part.arguments:
        return ""
    weights = {role: _estimate_applicability(role, (), evidence) for role in part.arguments}
    role_count = chooser.sample_learned_option(f"roles for {part}", {0: 2, 1: 4, 2: 1.5})
    roles: list[str] = []
    while weights and len(roles) < role_count:
        role = chooser.sample_learned_option(f"role for {part}", weights)
        roles.append(role)
        # The singular and the plural of a role exclude each other.
        stem = role.strip("{s}")
        weights = {other: weight for other, weight in weights.items() if other.strip("{s}") != stem}
    return f"[{', '.join(sorted(roles))}]" if roles else ""


def _sample_part(kind: str, evidence: Evidence, chooser: Chooser) -> Part:
    """Returns a part of `kind` whose template includes a sampled flag, arguments and location."""
    weights = {
        part: _compute_part_weight(part, evidence)
        for part in _PARTS_BY_KIND[kind]
        if evidence.has_tactic(part.template)
    }
    part = chooser.sample_learned_option(kind, weights)
    flag = chooser.sample_learned_option(f"flag of {part}", {"": 8} | dict.fromkeys(part.flags, 1))
    arguments = _sample_argument_list(part, evidence, chooser)
    location = ""
    if part.accepts_location and kind == "simplify":
        location = chooser.sample_learned_option(f"place of {part}", {"": 1, "at *": 1})
    template = " ".join(filter(None, [part.template, flag, arguments, location]))
    return Part(template, limit=part.limit, heads=part.heads)


def _join_templates(templates: Sequence[str], kinds: Sequence[str]) -> str:
    """Joins `templates` with `<;>`. `kinds` has the kind of each, and may end with `prove`."""
    steps = []
    for index, template in enumerate(templates):
        # A simplifier that follows an opener may fail on some of its subgoals.
        is_optional = kinds[index] == "simplify" and index > 0
        steps.append(f"(try {template})" if is_optional else template)
    if kinds[0] == "open" and kinds[-1] == "prove":
        steps.append("expose_names")  # `prove` can refer only to accessible hypotheses.
    return " <;> ".join(steps)


def sample_recipe(evidence: Evidence, chooser: Chooser) -> Recipe:
    """Samples a shape, and then a part for each of its kinds."""
    kinds = chooser.sample_learned_option("shape", _SHAPE_WEIGHTS).split(", ")
    if kinds == ["stray"]:
        tactic = chooser.sample_option("tactic", dict.fromkeys(evidence.standalone_tactics, 1))
        return Recipe(tactic, evidence.scale_limit(600), max_depth=0)
    parts = [_sample_part(kind, evidence, chooser) for kind in kinds if kind != "prove"]
    template = _join_templates([part.template for part in parts], kinds)
    is_opener = kinds[-1] == "prove"
    has_loop = any(role in LOOP_ROLES for role in list_roles(template))
    max_depth = None
    if is_opener or has_loop or len(parts) > 1:
        max_depth = chooser.sample_learned_option(f"depth of {kinds[-1]}", {0: 3, 1: 2, 2: 0.5})
    limit = evidence.scale_limit(sum(part.limit for part in parts))
    return Recipe(template, limit, is_opener, max_depth, heads=parts[0].heads)


def _build_single_part_tool(kind: str, part: Part, evidence: Evidence) -> Recipe:
    limit = evidence.scale_limit(part.limit)
    if kind == "close":
        return Recipe(part.template, limit)
    tactic = f"{part.template} at *" if part.accepts_location else part.template
    template = _join_templates([tactic], [kind, "prove"])
    max_depth = 1 if kind == "open" and part.heads else 0
    return Recipe(template, limit, is_opener=True, max_depth=max_depth, heads=part.heads)


def build_single_part_tools(
    evidence: Evidence, excluded_keys: Container[str] = ()
) -> dict[Recipe, float]:
    """Returns a tool and its weight for each part of the project.

    Parts whose improver key is in `excluded_keys` are omitted.
    """
    weights = {}
    for kind, parts in _PARTS_BY_KIND.items():
        factor = _CLOSER_WEIGHT_FACTOR if kind == "close" else 1
        for part in parts:
            if f"{kind}: {part}" in excluded_keys or not evidence.has_tactic(part.template):
                continue
            weight = _compute_part_weight(part, evidence)
            if weight > 0:
                weights[_build_single_part_tool(kind, part, evidence)] = weight * factor
    return weights


def _build_general_tool(kind: str, part: Part, evidence: Evidence) -> Recipe:
    """A closer unfolds the goal's definitions, and an opener can follow an induction."""
    if "{definitions}" in part.arguments:
        part = replace(part, template=part.template + " {unfolding}")
    tool = _build_single_part_tool(kind, part, evidence)
    if tool.is_opener:
        return replace(tool, max_depth=0 if "induction" in part.template else 1, budget_divisor=3)
    return replace(tool, max_depth=0) if part.limit > _MAX_SUBGOAL_LIMIT else tool


def build_general_tools(evidence: Evidence) -> dict[Recipe, float]:
    """Returns the general-purpose tools that apply to a small pool's goals, with their weights.

    The result is empty for a large pool.
    """
    if not evidence.small_pool_goals:
        return {}
    pool = Evidence(evidence.small_pool_goals, evidence.tactics, task_budget=evidence.task_budget)
    weights = {}
    for kind in ("close", "open"):
        for part in _PARTS_BY_KIND[kind]:
            if not part.is_general or not pool.has_tactic(part.template):
                continue
            weight = _compute_part_weight(part, pool)
            if weight > _MIN_GENERAL_TOOL_WEIGHT:
                weights[_build_general_tool(kind, part, pool)] = weight
    return weights


def sample_repair(evidence: Evidence, chooser: Chooser) -> Repair:
    """Samples a kind of error with the weight log(1 + its count), and a remedy for it."""
    error_weights = {kind: math.log1p(evidence.error_counts[kind]) for kind in _REPAIRABLE_ERRORS}
    error_kind = chooser.sample_learned_option("error", error_weights)
    remedy_weights = _REMEDY_WEIGHTS.get(error_kind, _DEFAULT_REMEDY_WEIGHTS)
    remedy = chooser.sample_learned_option(f"remedy for {error_kind}", remedy_weights)
    max_depth = chooser.sample_learned_option("depth of repair", {0: 1, 1: 1})
    limit = evidence.scale_limit(4000 if remedy == "again" else 1200)
    return Repair(error_kind, remedy, limit, max_depth)


def sample_decomposition(chooser: Chooser) -> Decomposition:
    return Decomposition(chooser.sample_learned_option("depth of lemma", {1: 3, 2: 1}))
