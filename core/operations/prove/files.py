"""Fills the holes of a Lean file, and gives the result as a diff or writes it to the file."""

import asyncio
import difflib
import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ....sessions.directories import locate_session
from ....trusted_lean import project
from ....trusted_lean.errors import InvalidTaskError
from ....trusted_lean.problem import split_header
from ....trusted_lean.toolchain import Notify
from ....trusted_lean.verifier import prepare_launch
from ... import atomic, branches, lean_file
from ...agents.seeds import load_evolved_agent
from ...agents.workspace import Workspace
from ...config.settings import Settings
from ...engine.services import open_runner
from ...errors import InputError, ServiceError
from ..attach import open_branch
from .filling import HoleFiller, HoleReport

_CORE_HEADER_NAMES = frozenset({"module", "prelude", "Init", "Std", "Lean"})
_LINE_PATTERN = re.compile(r"[^\n]*\n|[^\n]+")
"""Unlike `str.splitlines`, and like `patch`, it ends a line only at a line feed."""


@dataclass(frozen=True)
class ProveResult:
    path: Path
    original_text: str
    filled_text: str
    holes: list[HoleReport]

    @property
    def closed_count(self) -> int:
        return sum(hole.proof is not None for hole in self.holes)

    def format_diff(self) -> str:
        """A unified diff that `patch` accepts."""
        original_lines = _LINE_PATTERN.findall(self.original_text)
        filled_lines = _LINE_PATTERN.findall(self.filled_text)
        file_name = str(self.path)
        diff_lines = []
        for line in difflib.unified_diff(original_lines, filled_lines, file_name, file_name):
            diff_lines.append(line)
            if not line.endswith("\n"):
                diff_lines.append("\n\\ No newline at end of file\n")
        return "".join(diff_lines)

    def write_file(self) -> None:
        """Atomically write `filled_text`, following symbolic links.

        Raises `InputError` if the file is read-only, and `ServiceError` if it has changed."""
        if self.filled_text == self.original_text:
            return
        resolved_path = self.path.resolve()
        if not os.access(resolved_path, os.W_OK):
            raise InputError(f"{self.path} is read-only. Make it writable, or apply the diff.")
        if lean_file.read_lean_file(resolved_path) != self.original_text:
            raise ServiceError(f"{self.path} has changed, so it is left alone. Prove it again.")
        atomic.overwrite_file(resolved_path, self.filled_text.encode())


def resolve_prover_agent(
    agent_name: str | None, session_name: str | None, branch: str | None
) -> Workspace | None:
    """The agent `agent_name`. It defaults to the session's best, or to None without a session."""
    if session_name:
        session, branch = open_branch(locate_session(session_name), branch)
        with session:
            return branches.resolve_agent(session, branch, agent_name or "best")
    if not agent_name:
        return None
    if agent := branches.resolve_standalone_agent(agent_name):
        return agent
    raise InputError(f"There is no agent {agent_name!r}. Name a directory, or also pass --session.")


def _load_default_agent(text: str, libraries: Sequence[Path]) -> Workspace:
    """The Mathlib agent if `text` imports from a project that has Mathlib, or else the core one."""
    header_items = split_header(text)[0]
    root_names = {item.split()[-1].partition(".")[0] for item in header_items}
    imports_project = not root_names <= _CORE_HEADER_NAMES
    has_mathlib = any((library / "Mathlib").is_dir() for library in libraries)
    return load_evolved_agent("mathlib" if imports_project and has_mathlib else "core")


def prove_file(
    path: Path,
    agent: Workspace | None,
    values: Mapping[str, Any],
    notify: Notify,
    show_progress: Callable[[HoleFiller], AbstractContextManager[object]],
) -> ProveResult:
    """Try `agent`, by default a shipped one, on each hole of `path`. The file is not written.

    The project is the one that contains `path`, unless the settings `values` name another.
    Raises `InputError` if the file does not compile."""
    settings = Settings.from_values(values)
    original_text = lean_file.read_lean_file(path)
    if not settings.project and (enclosing_project := project.find_enclosing_project(path)):
        settings = settings.model_copy(update={"project": str(enclosing_project)})
    launch = prepare_launch(replace(settings.verifier_options, options_file=str(path)), notify)
    if agent is None:
        source_text = lean_file.normalise_source(original_text)
        agent = _load_default_agent(source_text, launch.programs.project.libraries)

    async def fill_file() -> ProveResult:
        async with open_runner(launch, settings, notify) as runner:
            filler = HoleFiller(runner, agent, settings)
            with show_progress(filler):
                filled_text, reports = await filler.fill_holes(original_text)
        return ProveResult(path, original_text, filled_text, reports)

    try:
        return asyncio.run(fill_file())
    except InvalidTaskError as error:
        cause = str(error).removeprefix("the context, ").partition("\n")[0]
        raise InputError(f"{path} does not compile: {cause}. Correct it first.") from error
