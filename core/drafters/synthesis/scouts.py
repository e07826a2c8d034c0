"""A scout runs only its new tools on a statement, so its checks repeat no work of its parent.

The subgoals that those tools create are still passed to every tool.
"""

import re
from collections.abc import Sequence

from ..chooser import InapplicableEditError
from .program import ENTRY_FUNCTION, INDENT, Program, format_call_chain

_CONDITION = "if goal.depth == goal.nesting == 0:  # A scout tries only its new tools here."
_SCOUT_BRANCH = re.compile(rf"{INDENT}{re.escape(_CONDITION)}\n(?:{INDENT * 2}.*\n)+")


def add_scout_branch(program: Program, tool_names: Sequence[str]) -> Program:
    """Starts `prove` with a branch that runs only `tool_names` on the initial goal.

    Raises `InapplicableEditError` if `tool_names` is empty, or `prove` is indented differently.
    """
    body = program.functions[ENTRY_FUNCTION].child_by_field_name("body")
    if not tool_names or not body or body.start_point.column != len(INDENT):
        raise InapplicableEditError("there is no new tool to scout with, or no place for it")
    chain = format_call_chain([f"{name}(goal)" for name in tool_names], INDENT * 2)
    return program.insert_before(body, f"{_CONDITION}\n{INDENT * 2}return {chain}\n{INDENT}")


def remove_scout_branch(program: Program) -> Program:
    return Program(_SCOUT_BRANCH.sub("", program.text))
