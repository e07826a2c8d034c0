"""The order of tools in `prove`: closers, then repairs, then openers, then lemma tools."""

from enum import IntEnum

from .program import Program, get_called_name


class Stage(IntEnum):
    CLOSER = 0
    REPAIR = 1
    OPENER = 2
    LEMMA = 3
    UNKNOWN = 4


_STAGE_CALLS = {
    Stage.CLOSER: "goal.close(",
    Stage.REPAIR: "goal.failures(",
    Stage.OPENER: "goal.split(",
    Stage.LEMMA: "goal.lemma(",
}


def get_stage(program: Program, expression: str) -> Stage:
    """Returns the latest stage whose `goal` call occurs in the function that `expression` calls."""
    name = get_called_name(expression)
    if name not in program.functions:
        return Stage.UNKNOWN
    source = program.get_function_source(name)
    stages = [stage for stage, call in _STAGE_CALLS.items() if call in source]
    return max(stages, default=Stage.UNKNOWN)


def insert_in_stage(program: Program, name: str, source: str, *, first: bool = False) -> Program:
    """Adds the tool `name` as the last of its stage, or as the first if `first` is set."""
    stage = get_stage(Program(source), name)
    latest_preceding_stage = stage - 1 if first else stage
    position = 0
    for index, expression in enumerate(program.call_chain):
        if get_stage(program, expression) <= latest_preceding_stage:
            position = index + 1
    return program.with_tool(name, source, position)
