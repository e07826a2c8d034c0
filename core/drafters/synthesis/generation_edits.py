"""The edits that generate a new tool. Each returns the edited program and its intent."""

from collections.abc import Callable

from ..chooser import Chooser, InapplicableEditError
from . import grammar, patterns
from .evidence import Evidence
from .program import Program
from .recipes import Recipe, Tool, get_tool_body
from .stages import Stage, get_stage, insert_in_stage

_MAX_SAMPLES = 8
"""The number of tools that an edit samples before it gives up finding an untried one."""
_COMPOSITE_WEIGHT = 50
"""The weight of all composite tools, against the sum of those of the untried single-part tools."""


def _is_untried(tool: Tool, program: Program, evidence: Evidence) -> bool:
    """Whether `program` lacks `tool`, and it has run on few enough of the parent's failed tasks."""
    body = get_tool_body(tool)
    tried_tasks = evidence.statistics.attempted_tasks[body] & evidence.failed_tasks
    is_tried = len(tried_tasks) > evidence.trial_fraction * len(evidence.failed_tasks)
    return body not in program.tool_bodies and not is_tried


def _add_untried_tool(
    program: Program, evidence: Evidence, chooser: Chooser, sample_tool: Callable[[], Tool]
) -> tuple[Program, str]:
    """Adds the first untried result of `sample_tool`, and labels the choices that generated it."""
    for _ in range(_MAX_SAMPLES):
        first_choice_index = len(chooser.recorded_choices)
        tool = sample_tool()
        if not _is_untried(tool, program, evidence):
            continue
        name = program.find_unused_name(tool.name)
        exhausted = evidence.out_of_budget_fraction
        position_weights = {"first": 0.3 + exhausted, "last": 1.05 - exhausted}
        position = chooser.sample_learned_option("place", position_weights)
        for choice in chooser.recorded_choices[first_choice_index:]:
            choice.tool_name = name
        edited = insert_in_stage(program, name, tool.render_source(name), first=position == "first")
        return edited, f"add {name} ({tool})"
    raise InapplicableEditError(f"all {_MAX_SAMPLES} sampled tools have been tried")


def add_generated_tool(
    program: Program, evidence: Evidence, chooser: Chooser
) -> tuple[Program, str]:
    """Adds an untried tool from the grammar, taken from the first of these that has one:

    1. the single-part tools for which a trained improver has no weight;
    2. the general-purpose tools of a small pool;
    3. all single-part and composite tools. A single part applies to more goals than a tool that is
       composed from it, so the single-part tools have much of the weight while they are untried.
    """

    def filter_untried(weights: dict[Recipe, float]) -> dict[Recipe, float]:
        return {
            tool: weight for tool, weight in weights.items() if _is_untried(tool, program, evidence)
        }

    def sample_tool() -> Tool:
        if chooser.learned_logits:
            unlearned = grammar.build_single_part_tools(evidence, chooser.learned_logits)
            if unlearned := filter_untried(unlearned):
                return chooser.sample_option("tactic", unlearned)
        if general_tools := filter_untried(grammar.build_general_tools(evidence)):
            return chooser.sample_option("tactic", general_tools)
        single_part_tools = filter_untried(grammar.build_single_part_tools(evidence))
        size_weights = {"alone": sum(single_part_tools.values()), "built": _COMPOSITE_WEIGHT}
        if chooser.sample_learned_option("size", size_weights) == "alone":
            return chooser.sample_option("tactic", single_part_tools)
        return grammar.sample_recipe(evidence, chooser)

    return _add_untried_tool(program, evidence, chooser, sample_tool)


def add_pattern_tool(program: Program, evidence: Evidence, chooser: Chooser) -> tuple[Program, str]:
    """Adds a tool from a pattern of the known proofs, sampled by the square of its count."""
    counts = patterns.count_patterns(evidence)
    pattern_weights = {pattern: count**2 for pattern, count in counts.items()}

    def sample_tool() -> Recipe:
        template, is_opener = chooser.sample_option("pattern", pattern_weights)
        max_depth = chooser.sample_learned_option("depth of pattern", {0: 1, 1: 1})
        if is_opener:
            template += " <;> expose_names"
        return Recipe(template, evidence.scale_limit(600), is_opener, max_depth)

    program, intent = _add_untried_tool(program, evidence, chooser, sample_tool)
    return program, f"{intent}, from known proofs"


def add_repair_tool(program: Program, evidence: Evidence, chooser: Chooser) -> tuple[Program, str]:
    return _add_untried_tool(
        program, evidence, chooser, lambda: grammar.sample_repair(evidence, chooser)
    )


def add_lemma_tool(program: Program, evidence: Evidence, chooser: Chooser) -> tuple[Program, str]:
    """Adds a tool that states subgoals as lemmas.

    At the end of the chain it retries the goals that failed. At the start it takes every subgoal.
    """
    stages = [get_stage(program, expression) for expression in program.call_chain]
    if Stage.OPENER not in stages:
        raise InapplicableEditError("no tool creates subgoals")
    tool = grammar.sample_decomposition(chooser)
    if any("goal.lemma(" in body for body in program.tool_bodies):
        raise InapplicableEditError("the program already has a lemma tool")
    name = program.find_unused_name(tool.name)
    position = chooser.sample_learned_option("lemmas", {"first": 1, "last": 1})
    index = 0 if position == "first" else len(program.call_chain)
    edited = program.with_tool(name, tool.render_source(name), index)
    return edited, f"add {name} ({tool}), {position}"
