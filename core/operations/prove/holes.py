"""Finds each `sorry` of a file, and builds a problem for each of its goals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from ....trusted_lean import results
from ....trusted_lean.errors import InfrastructureError
from ....trusted_lean.problem import Problem, Source
from ....trusted_lean.verifier import Verifier
from ...lean_syntax import mask_comments

Span = tuple[int, int]
_BINDER_COMMANDS = ("variable", "universe", "include", "omit")
_SORRY_BODY_PATTERN = re.compile(r"\s*:=\s*(?:by\s+)?sorry")


class _Command(msgspec.Struct):
    """A Lean command as `Sorries.lean` reports it. Spans are UTF-8 byte offsets."""

    span: Span
    sorries: list[Span]
    prefixes: list[Span]
    """The commands that are scoped to it by `in`, such as `open List in`."""
    holes: list[results.Hole]
    name: Span | None = None
    statement: Span | None = None


@dataclass(frozen=True)
class Hole:
    """A `sorry`. Spans are character offsets in the file."""

    span: Span
    command_span: Span
    goals: dict[Problem, results.Hole]
    """A `sorry` after `<;>` has several goals."""


@dataclass(frozen=True)
class _HoleBuilder:
    """Builds the holes of one command."""

    command: _Command
    source: Source
    source_bytes: bytes

    def build_holes(self) -> list[Hole]:
        command_span = self._convert_to_characters(self.command.span)
        holes = []
        for byte_span in sorted(set(self.command.sorries)):
            goals = [goal for goal in self.command.holes if goal.span == byte_span]
            goals_by_problem = {self._build_problem(goal, command_span[0]): goal for goal in goals}
            span = self._convert_to_characters(byte_span)
            holes.append(Hole(span, command_span, goals_by_problem))
        return holes

    def _get_text(self, byte_span: Span) -> str:
        start, end = byte_span
        return self.source_bytes[start:end].decode()

    def _convert_to_characters(self, byte_span: Span) -> Span:
        start, end = byte_span
        return len(self._get_text((0, start))), len(self._get_text((0, end)))

    def _find_unproved_statement(self) -> str | None:
        """The command's statement, if its entire proof is one `sorry`."""
        statement_span = self.command.statement
        if statement_span is None:
            return None
        body = self._get_text((statement_span[1], self.command.span[1]))
        if not _SORRY_BODY_PATTERN.fullmatch(mask_comments(body)):
            return None
        return self._get_text(statement_span)

    def _build_problem(self, goal: results.Hole, command_offset: int) -> Problem:
        """A `sorry` that is an entire proof keeps its statement. Any other goal binds all its
        variables itself, and gets a name that keeps the theorem's namespace open."""
        prefixes = [self._get_text(span) for span in self.command.prefixes]
        if (statement := self._find_unproved_statement()) is not None:
            return self._declare_theorem(statement, prefixes, command_offset)
        declaration_name = self._get_text(self.command.name) if self.command.name else ""
        namespace, separator, _ = declaration_name.rpartition(".")
        universes = f".{{{', '.join(goal.universes)}}}" if goal.universes else ""
        statement = f"{namespace}{separator}leanevo_hole{universes}{goal.signature}"
        prefixes = [prefix for prefix in prefixes if not prefix.startswith(_BINDER_COMMANDS)]
        return self._declare_theorem(statement, prefixes, command_offset)

    def _declare_theorem(
        self, statement: str, prefixes: Sequence[str], command_offset: int
    ) -> Problem:
        """The problem whose context is the text before `command_offset`, and then `prefixes`."""
        # A goal may name private declarations, which a statement in a `public section` cannot.
        keyword = "private theorem" if self.source.is_module else "theorem"
        declaration = f"{keyword} {statement}"
        if not prefixes:
            return Problem(self.source, command_offset, declaration)
        header = self.source.text[:command_offset] + "\n".join(prefixes)
        return Problem.from_header(header, declaration)


async def find_holes(verifier: Verifier, text: str) -> list[Hole]:
    """The holes of `text`, in order. Raises `InvalidTaskError` if `text` does not compile."""
    source = Source(text)
    response = await verifier.query_worker(Problem(source, 0, ""), "sorries", source.id)
    commands = msgspec.json.decode(response, type=list[_Command] | None)
    if commands is None:
        raise InfrastructureError("Lean ended while it read the file. Try it with plain `lean`.")
    source_bytes = text.encode()
    holes = []
    for command in commands:
        holes += _HoleBuilder(command, source, source_bytes).build_holes()
    return holes
