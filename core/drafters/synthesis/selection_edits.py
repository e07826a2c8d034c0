"""The edits that select, order and tune tools by their measured proofs and costs.

Each returns the edited program and its intent.
"""

import math
from typing import NamedTuple

from tree_sitter import Node

from ..chooser import Chooser, InapplicableEditError
from . import grammar
from .evidence import Evidence
from .program import Program, get_called_name, get_node_text, iter_descendants
from .recipes import get_tool_body
from .stages import Stage, get_stage, insert_in_stage
from .tool_statistics import ToolSet

_BUDGET_FRACTION_PER_PROOF = 0.04
"""The fraction of a task's budget that a tool may cost for each proof that no other tool gives."""
_BENCHMARK_PROOF_VALUE = 4
"""The value, in proofs, of such a proof if its task is in the parent's benchmark."""
_SHARED_PROOF_VALUE = 0.15
"""The value of every proof that a tool is part of, whether or not other tools give it too."""
_GENERAL_TOOL_VALUE = 4
"""The prior value, in proofs, of a general-purpose tool on a small pool."""


def _compute_proof_value(tasks: set[str], evidence: Evidence) -> float:
    """Returns the value of proving `tasks`, in which a task outside the benchmark counts as 1."""
    benchmark_tasks = tasks & (evidence.solved_tasks | evidence.failed_tasks)
    benchmark_value = _BENCHMARK_PROOF_VALUE * len(benchmark_tasks) * evidence.cost_tolerance
    return len(tasks - benchmark_tasks) + benchmark_value


def _compute_cost_limit(value: float, evidence: Evidence) -> float:
    """Returns the heartbeats per task that tools with this `value` may cost."""
    return value * _BUDGET_FRACTION_PER_PROOF * evidence.task_budget


def _exceeds_cost_limit(body: str, value: float, evidence: Evidence) -> bool:
    return evidence.statistics.mean_costs.get(body, 0) > _compute_cost_limit(value, evidence)


def _is_trial_complete(body: str, evidence: Evidence) -> bool:
    """Whether the tool has run on more tasks than a quarter of the parent's failed goals."""
    return len(evidence.statistics.attempted_tasks[body]) > len(evidence.failed_goals) / 4


def _get_general_tool_bodies(evidence: Evidence) -> set[str]:
    return {get_tool_body(tool) for tool in grammar.build_general_tools(evidence)}


def copy_donor_tools(program: Program, evidence: Evidence, chooser: Chooser) -> tuple[Program, str]:
    """Copies from other agents a set of tools that proved tasks which `program` does not cover.

    A set is sampled with the weight value² / (added cost + 50), or 0 if it exceeds a cost limit.
    """
    statistics = evidence.statistics
    parent_bodies = program.tool_bodies
    covered_tasks = evidence.solved_tasks | statistics.get_tasks_proved_by(parent_bodies)

    def compute_weight(tool_set: ToolSet) -> float:
        new_tasks = statistics.proofs_by_tool_set[tool_set] - covered_tasks
        value = _compute_proof_value(new_tasks, evidence)
        added_cost = statistics.sum_costs(tool_set - parent_bodies)
        cost_headroom = evidence.max_total_cost - statistics.sum_costs(parent_bodies)
        if added_cost > min(_compute_cost_limit(value, evidence), cost_headroom):
            return 0
        return value**2 / (added_cost + 50)

    weights = {tool_set: compute_weight(tool_set) for tool_set in statistics.proofs_by_tool_set}
    new_bodies = chooser.sample_option("donor", weights) - parent_bodies
    insert_first = evidence.out_of_budget_fraction > 0.5
    descriptions = []
    for body in sorted(new_bodies):
        agent_id, tool = statistics.donors[body]
        name = program.find_unused_name(tool.name)
        source = tool.source.replace(f"def {tool.name}(", f"def {name}(", 1)
        program = insert_in_stage(program, name, source, first=insert_first)
        descriptions.append(f"{tool.name} from {agent_id}")
    return program, f"graft {' and '.join(descriptions)}"


def add_general_tool(program: Program, evidence: Evidence, chooser: Chooser) -> tuple[Program, str]:
    """Adds a general-purpose tool without requiring a proof, unless it is known to be expensive.

    A small pool has too few tasks to show the value of every tool that similar tasks will need.
    """
    parent_bodies = program.tool_bodies
    weights = {}
    for tool, weight in grammar.build_general_tools(evidence).items():
        body = get_tool_body(tool)
        if body in parent_bodies or _exceeds_cost_limit(body, _GENERAL_TOOL_VALUE, evidence):
            continue
        if evidence.statistics.sum_costs(parent_bodies | {body}) <= evidence.max_total_cost:
            weights[tool] = weight**2
    tool = chooser.sample_option("staple", weights)
    name = program.find_unused_name(tool.name)
    return insert_in_stage(program, name, tool.render_source(name)), f"stock {name} ({tool})"


def prune_tools(program: Program, evidence: Evidence, chooser: Chooser) -> tuple[Program, str]:
    """Removes the tools that add too few proofs for their cost, leaving at least one expression.

    A tool is always credited with the parent's own proofs, since the parent may never reach
    another tool that gives them.
    """
    statistics = evidence.statistics
    cover = statistics.compute_greedy_cover(program.tool_bodies)
    general_bodies = _get_general_tool_bodies(evidence)

    def should_remove(body: str) -> bool:
        proved_tasks = statistics.get_proved_tasks(body)
        if not proved_tasks and body not in general_bodies:
            return _is_trial_complete(body, evidence)
        needed_for = cover.get(body, set()) | evidence.parent_statistics.get_proved_tasks(body)
        value = _compute_proof_value(needed_for, evidence) + _SHARED_PROOF_VALUE * len(proved_tasks)
        if body in general_bodies:
            value += _GENERAL_TOOL_VALUE
        return _exceeds_cost_limit(body, value, evidence)

    names = [name for name in program.tool_names if should_remove(program.get_body(name))]
    names = names[: len(program.call_chain) - 1]
    if not names:
        raise InapplicableEditError("no tool exceeds its cost limit")
    for name in names:
        program = program.without_tool(name)
    return program, f"drop {', '.join(names)}"


class _SortKey(NamedTuple):
    stage: int
    follows_general_tools: bool = False
    cost_per_proof: float = 0


def reorder_tools(program: Program, evidence: Evidence, chooser: Chooser) -> tuple[Program, str]:
    """Sorts each stage by cost per added proof, with these exceptions.

    - An expensive closer moves among the openers, as it would use up the budget for their proofs.
    - A tool whose trial is incomplete counts as free.
    - General-purpose tools precede the others of their stage.
    - A lemma tool at the start of the chain stays there.
    """
    statistics = evidence.statistics
    cover = statistics.compute_greedy_cover(program.tool_bodies)
    general_bodies = _get_general_tool_bodies(evidence)
    chain = program.call_chain

    def compute_cost_per_proof(body: str) -> float:
        proof_count = len(statistics.get_proved_tasks(body))
        if body in general_bodies:
            return statistics.mean_costs.get(body, 0) / (_GENERAL_TOOL_VALUE + proof_count)
        if body not in statistics.donors:
            return math.inf if _is_trial_complete(body, evidence) else 0
        added_count = len(cover.get(body, ()))
        return statistics.mean_costs[body] / (added_count + _SHARED_PROOF_VALUE * proof_count)

    def compute_sort_key(expression: str) -> _SortKey:
        name = get_called_name(expression)
        stage = get_stage(program, expression)
        if name not in program.functions:
            return _SortKey(stage)
        if stage == Stage.LEMMA:
            return _SortKey(-1 if expression == chain[0] else stage)
        body = program.get_body(name)
        cost_per_proof = compute_cost_per_proof(body)
        if cost_per_proof > _compute_cost_limit(1 / 2, evidence):
            stage = max(stage, Stage.OPENER)
        follows_general_tools = bool(general_bodies) and body not in general_bodies
        return _SortKey(stage, follows_general_tools, cost_per_proof)

    sorted_chain = sorted(chain, key=compute_sort_key)
    if sorted_chain == chain:
        raise InapplicableEditError("the tools are already sorted")
    return program.with_call_chain(sorted_chain), "order the tools by yield"


def _find_parameters(function: Node) -> dict[str, Node]:
    """Returns the last decimal literal of each kind: `limit`, `parts`, `depth` or `count`."""
    literals = {}
    for literal in iter_descendants(function, "integer"):
        if get_node_text(literal).isdecimal():
            prefix = get_node_text(literal.parent)[: len("goal.depth ")]
            kinds = [kind for kind in ("limit", "parts", "depth") if kind in prefix]
            literals[kinds[0] if kinds else "count"] = literal
    return literals


def tune_parameter(program: Program, evidence: Evidence, chooser: Chooser) -> tuple[Program, str]:
    """Doubles or halves one integer of a tool that has proofs, or changes its depth by 1.

    An increase is likelier if the tool's cost per proof is low, and a decrease if it is high.
    """
    statistics = evidence.statistics
    tool_weights = {
        name: len(statistics.get_proved_tasks(program.get_body(name))) ** 0.5
        for name in program.tool_names
    }
    name = chooser.sample_option("tool", tool_weights)
    literals = _find_parameters(program.functions[name])
    parameter_weights = {kind: 1 if kind in ("limit", "parts") else 3 for kind in literals}
    parameter = chooser.sample_learned_option("knob", parameter_weights)

    old_value = int(get_node_text(literals[parameter]))
    if parameter == "depth":
        new_values = {"more": old_value + 1, "less": old_value - 1}
        minimum = 0
    else:
        new_values = {"more": old_value * 2, "less": old_value // 2}
        minimum = 1
    cost_per_proof = statistics.compute_cost_per_proof(program.get_body(name))
    is_expensive = cost_per_proof > _compute_cost_limit(1 / 4, evidence)
    direction_weights = {
        "more": 1 if is_expensive else 4,
        "less": 2 if new_values["less"] >= minimum else 0,
    }
    decision = f"{parameter} of a {'dear' if is_expensive else 'cheap'} tool"
    new_value = new_values[chooser.sample_learned_option(decision, direction_weights)]
    edited = program.replace_node(literals[parameter], str(new_value))
    return edited, f"set the {parameter} of {name} from {old_value} to {new_value}"
