"""Turns the commands that Lean found in a file into problems."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...trusted_lean.problem import Problem, Source
from ...trusted_lean.reader import Segment
from ..tasks.statements import THEOREM_KEYWORDS, build_standalone_problem, format_theorem


@dataclass(frozen=True)
class FileTheorem:
    declaration: Segment
    command: tuple[Segment, ...]
    """Its whole top-level command: any prefixes, then `declaration` or its `mutual` block."""


def list_theorems(segments: Sequence[Segment]) -> list[FileTheorem]:
    """Return the theorems that precede any `#exit`, in order."""
    commands: list[list[Segment]] = [[]]
    is_in_mutual = False
    for segment in segments:
        if segment.keyword == "#exit":
            break
        commands[-1].append(segment)
        if segment.keyword in ("mutual", "end"):
            is_in_mutual = segment.keyword == "mutual"
        if not (is_in_mutual or segment.is_prefix):
            commands.append([])
    theorems = []
    for command in map(tuple, commands):
        for segment in command:
            if segment.keyword in THEOREM_KEYWORDS:
                theorems.append(FileTheorem(segment, command))
    return theorems


def format_statement(text: str, declaration: Segment, default_name: str, is_module: bool) -> str:
    """Return the `theorem` for a declaration of `text`, without attributes or proof.

    In a `module` file, visibility decides which names and bodies the statement sees, so it stays.
    """
    signature = text[declaration.keyword_stop : declaration.value_start]
    statement = format_theorem(declaration.keyword, signature, default_name)
    visibility = "private" if declaration.keyword == "example" else declaration.visibility
    return f"{visibility} {statement}" if is_module and visibility else statement


def _detach_prefixes(text: str, theorem: FileTheorem) -> tuple[str, int]:
    """Return the theorem's leading prefixes as separate commands, and the offset after them.

    A wrapper such as `#guard_msgs in` sets no scope, and is dropped.
    """
    pieces: list[str] = []
    for segment, following in zip(theorem.command, theorem.command[1:], strict=False):
        if not segment.is_prefix:
            return "".join(pieces), segment.start
        if not segment.keyword.startswith("#"):
            pieces.append(text[segment.start : segment.stop - len("in")])
            pieces.append(text[segment.stop : following.start])
    return "".join(pieces), theorem.command[-1].start


def _expand_prefixes(text: str, theorems: Sequence[FileTheorem]) -> tuple[Source, dict[int, int]]:
    """Rewrite each `A in B` of `theorems` as `section A B end`, as Lean's own macro does.

    A problem can only start between two commands, and one source for all of them is elaborated
    once. Returns that source, and the offset of each `B` in it by the old offset of its `A`.
    """
    pieces: list[str] = []
    offsets = {}
    old_position = new_position = 0
    for theorem in theorems:
        start, stop = theorem.command[0].start, theorem.command[-1].stop
        if start in offsets:
            continue
        prefixes, body_start = _detach_prefixes(text, theorem)
        line_start = text.rfind("\n", 0, body_start) + 1
        indentation = text[line_start:body_start] if text[line_start:body_start].isspace() else ""
        before = f"{text[old_position:start]}section {prefixes.rstrip()}\n{indentation}"
        after = f"{text[body_start:stop]}\nend\n"
        offsets[start] = new_position + len(before)
        pieces += [before, after]
        old_position, new_position = stop, new_position + len(before) + len(after)
    return Source("".join(pieces)), offsets


def build_problems(text: str, theorems: Sequence[FileTheorem]) -> list[Problem]:
    """Return a problem for each of `theorems`, in the state just before its command."""
    source = Source(text)
    prefixed = [theorem for theorem in theorems if theorem.command[0].is_prefix]
    expanded_source, expanded_offsets = _expand_prefixes(text, prefixed)
    problems = []
    for number, theorem in enumerate(theorems, 1):
        declaration, first = theorem.declaration, theorem.command[0]
        statement = format_statement(text, declaration, f"example_{number}", source.is_module)
        if len(theorems) == 1 or (first.is_prefix and len(prefixed) == 1):
            context = text[: first.start] + _detach_prefixes(text, theorem)[0]
            documentation = text[declaration.start : declaration.documentation_stop]
            problems.append(build_standalone_problem(context, documentation, statement))
        elif first.is_prefix:
            problems.append(Problem(expanded_source, expanded_offsets[first.start], statement))
        else:
            problems.append(Problem(source, first.start, statement))
    return problems
