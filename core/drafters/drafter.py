"""The interface of a drafter: its request and its result."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

from ..coevolution.archive import ScoredAgent
from ..tasks.task import Task
from .chooser import Chooser

DraftMode = Literal["improve", "scout", "gather"]
"""`improve` allows any edit. The synthesis drafter can also split that into two drafts: `scout`
runs new tools in isolation, and `gather` merges the tools that proved a task into the parent."""


@dataclass(frozen=True)
class DraftRequest:
    parent: ScoredAgent
    """If it is incomplete, each missing attempt is that of the nearest ancestor with one."""
    other_agents: list[ScoredAgent]
    """The archive's latest agents and the search's versions, oldest first."""
    tasks: Mapping[str, Task]
    intents: Mapping[str, str] = field(default_factory=dict)
    """The intents of the search's versions by agent id, since the session may not store them."""
    incomplete_versions: list[ScoredAgent] = field(default_factory=list)
    """The incomplete versions of earlier searches."""
    mode: DraftMode = "improve"
    max_added_cost: float = math.inf
    """The heartbeats that tools copied from other agents may add to each failed attempt."""


@dataclass(frozen=True)
class Proposal:
    files: Mapping[str, str] | None
    """The child's whole workspace, or None if the edit did not apply."""
    intent: str
    error_message: str = ""
    """The reason why the edit did not apply."""
    tokens: int = 0


class Drafter(Protocol):
    async def propose_child(self, request: DraftRequest, chooser: Chooser) -> Proposal:
        """Returns the same proposal for the same arguments.

        An invalid edit is returned as a proposal. Only an internal error, an exceeded cap or a
        failing model service raises.
        """
