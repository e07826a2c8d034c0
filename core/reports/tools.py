"""The functions that a lineage evolved: the versions of each, and its usage."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from ...sessions.records import Attempt
from ..agents.workspace import diff_files
from ..drafters.synthesis.program import Program
from .snapshot import Snapshot

type _FunctionKey = tuple[str, str]
"""A file name and a function name."""


class ToolVersion(NamedTuple):
    agent_id: str
    source: str
    """Empty if this agent removed the function."""


@dataclass
class Tool:
    file_name: str
    name: str
    versions: list[ToolVersion] = field(default_factory=list)
    """One for each ancestor that added, changed or removed it, oldest first."""
    run_count: int = 0
    solve_count: int = 0
    """Solved attempts in which it ran."""
    proof_count: int = 0
    """Solved attempts whose proof contains something that it sent to Lean."""
    heartbeats: int = 0

    @property
    def key(self) -> str:
        return f"{self.file_name}:{self.name}"

    @property
    def is_removed(self) -> bool:
        return not self.versions[-1].source

    def diff_sources(self, old_source: str, new_source: str) -> str:
        """The unified diff between two versions, without its two header lines."""
        diff = diff_files({self.file_name: old_source}, {self.file_name: new_source})
        return diff.split("\n", 2)[-1]


@lru_cache(maxsize=512)
def _parse_function_sources(module_source: str) -> dict[str, str]:
    program = Program(module_source)
    return {name: program.get_function_source(name) for name in program.functions}


def _collect_function_sources(files: Mapping[str, str]) -> dict[_FunctionKey, str]:
    sources = {}
    for file_name, text in files.items():
        if file_name.endswith(".py"):
            for name, source in _parse_function_sources(text).items():
                sources[file_name, name] = source
    return sources


def _add_usage(snapshot: Snapshot, agent_id: str, tools_by_name: Mapping[str, Tool]) -> None:
    """Add the agent's attempts on train and validation tasks to the counts of each tool."""
    task_ids = snapshot.get_outcomes(agent_id).keys() & snapshot.tasks.keys()
    attempts = snapshot.session.list_records(Attempt, agent=agent_id, terms=snapshot.config_key)
    for attempt in attempts:
        if attempt.task not in task_ids:
            continue
        for name, usage in attempt.tools.items():
            if tool := tools_by_name.get(name):
                tool.run_count += usage.runs
                tool.solve_count += attempt.solved
                tool.proof_count += usage.in_proof
                tool.heartbeats += usage.heartbeats


def list_tools(snapshot: Snapshot, agent_id: str) -> list[Tool]:
    """The agent's functions, most used first, and then those that its ancestors removed."""
    tools: dict[_FunctionKey, Tool] = {}
    sources: dict[_FunctionKey, str] = {}
    for ancestor_id in snapshot.get_ancestry(agent_id):
        parent_sources = sources
        sources = _collect_function_sources(snapshot.load_workspace(ancestor_id).files)
        for key in parent_sources | sources:
            if parent_sources.get(key) != sources.get(key):
                tool = tools.setdefault(key, Tool(*key))
                tool.versions.append(ToolVersion(ancestor_id, sources.get(key, "")))
    _add_usage(snapshot, agent_id, {name: tools[file_name, name] for file_name, name in sources})
    return sorted(
        tools.values(), key=lambda tool: (tool.is_removed, -tool.proof_count, -tool.run_count)
    )
