"""The retrieval state of one attempt."""

from collections import ChainMap

import msgspec

from ....trusted_lean.problem import Problem
from ....trusted_lean.verifier import GoalPath, Verifier
from ...agent_runtime.analysis import Premise, SimilarProof
from ..lean_analysis import request_analysis
from .earlier_proofs import EarlierProofs, EarlierTheorem, split_statement
from .pattern_index import PatternIndex, PatternLibrary
from .premise_ranking import PremiseRanker


class _GoalTarget(msgspec.Struct):
    target: str


class Retriever:
    def __init__(
        self, verifier: Verifier, library: PatternLibrary, problem: Problem, context_proofs: bool
    ) -> None:
        self._verifier = verifier
        self._library = library
        self._problem = problem
        self._context_proofs = context_proofs
        self._sources: tuple[EarlierProofs, PremiseRanker] | None = None

    async def _fetch_earlier_theorems(self) -> list[EarlierTheorem]:
        """Every read of an earlier proof goes through here, so `context_proofs` is checked once."""
        if not self._context_proofs:
            return []
        reply = await self._verifier.query_worker(self._problem, "earlier_proofs")
        return msgspec.json.decode(reply, type=list[EarlierTheorem] | None) or []

    async def load_sources(self) -> tuple[EarlierProofs, PremiseRanker]:
        if self._sources is None:
            imported = await self._library.load_imported_index(self._problem)
            local = await self._library.load_local_theorems(self._problem)
            known_names = ChainMap(PatternIndex([local]).short_names, imported.short_names)
            theorems = await self._fetch_earlier_theorems()
            earlier_proofs = EarlierProofs(theorems, self._problem.statement, known_names)
            task_name, _ = split_statement(self._problem.statement)
            ranker = PremiseRanker(imported, local, task_name, earlier_proofs.count_name_usage())
            self._sources = earlier_proofs, ranker
        return self._sources

    async def find_similar_proofs(self, path: GoalPath, count: int) -> list[SimilarProof]:
        earlier_proofs, _ = await self.load_sources()
        if not path or earlier_proofs.is_empty:
            return earlier_proofs.find_similar(None, count)
        reply = await self._verifier.query_worker(self._problem, "goal", path=path[::-1])
        goal = msgspec.json.decode(reply, type=_GoalTarget | None)
        return earlier_proofs.find_similar(goal.target if goal else None, count)

    async def fetch_goal_patterns(self, path: GoalPath) -> list[str]:
        reply = await request_analysis(self._verifier, self._problem, path, "goal_patterns")
        return msgspec.json.decode(reply, type=list[str] | None) or ["_"]

    async def rank_premises(self, path: GoalPath, count: int) -> list[Premise]:
        _, ranker = await self.load_sources()
        return ranker.rank_premises(await self.fetch_goal_patterns(path), count)
