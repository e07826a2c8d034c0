"""The interface between a generation and the strategy that produces its children."""

from dataclasses import dataclass, field
from typing import Protocol

from ...sessions.recorder import Recorder
from ...sessions.session import Session
from ..coevolution.archive import ScoredAgent
from ..evaluation.archiving import Archiver
from ..evaluation.scoring import BenchmarkScorer
from .search import SearchContext


@dataclass(frozen=True)
class StrategyContext(SearchContext):
    """Adds what a strategy needs to score, archive and record the children of a generation."""

    scorer: BenchmarkScorer
    archiver: Archiver
    session: Session
    recorder: Recorder


@dataclass(frozen=True)
class Candidates:
    """The agents that compete to be a generation's champion, scored on the current benchmark."""

    children: list[ScoredAgent]
    roots: list[ScoredAgent] = field(default_factory=list)
    """The archived agents that the generation's searches started from."""


class SearchStrategy(Protocol):
    async def generate_children(self, generation: int) -> Candidates:
        """Draft, evaluate and archive the children of `generation`.

        A resumed session calls it again for an interrupted generation, so it must sample only from
        the branch's named random streams, and return the same agents.
        """
