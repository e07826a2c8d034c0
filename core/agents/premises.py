"""Finds theorems in a task's scope, by the constants of a goal or by the words of a name."""

import asyncio
from collections.abc import Sequence

import msgspec

from ...trusted_lean.problem import Problem
from ...trusted_lean.verifier import Verifier
from .premise_index import (
    PremiseIndex,
    Theorem,
    extract_terms,
    split_name_words,
)
from .retrieval.pattern_index import PatternLibrary

_MAX_CACHED_TASKS = 1024
_MODULES_PER_PAGE = 500

_decode_theorem_rows = msgspec.json.Decoder(list[tuple[str, list[str], bool]] | None).decode


def _parse_theorems(reply: bytes, by_name: bool) -> list[Theorem]:
    """With `by_name`, a theorem's terms are the words of its name, and otherwise its constants."""
    return [
        Theorem(name, split_name_words(name) if by_name else extract_terms(constants), is_simp)
        for name, constants, is_simp in _decode_theorem_rows(reply) or []
    ]


def _build_index(pages: Sequence[bytes], by_name: bool) -> PremiseIndex:
    theorems = []
    for page in pages:
        theorems += _parse_theorems(page, by_name)
    return PremiseIndex(theorems)


class PremiseFinder:
    def __init__(self, verifier: Verifier) -> None:
        self._verifier = verifier
        self._indexes: dict[tuple[bool, tuple[str, ...]], PremiseIndex] = {}
        self._local_theorems: dict[tuple[bool, str], tuple[Theorem, ...]] = {}
        self._index_lock = asyncio.Lock()
        self.pattern_library = PatternLibrary(verifier)

    async def _fetch_imported_pages(self, problem: Problem) -> list[bytes]:
        cache_scope = "imports " + " ".join(problem.source.imports)
        pages: list[bytes] = []
        while b"null" not in pages:
            start = _MODULES_PER_PAGE * len(pages)
            page = await self._verifier.query_worker(
                problem,
                "imported_theorems",
                cache_scope,
                modules=[start, start + _MODULES_PER_PAGE],
            )
            pages.append(page)
        return pages

    async def _get_index(self, problem: Problem, by_name: bool) -> PremiseIndex:
        key = (by_name, problem.source.imports)
        async with self._index_lock:
            if key not in self._indexes:
                pages = await self._fetch_imported_pages(problem)
                self._indexes[key] = await asyncio.to_thread(_build_index, pages, by_name)
            return self._indexes[key]

    async def _get_local_theorems(self, problem: Problem, by_name: bool) -> tuple[Theorem, ...]:
        """The theorems of the task's own file, the latest to be declared or used first."""
        key = (by_name, problem.id)
        if key not in self._local_theorems:
            reply = await self._verifier.query_worker(problem, "local_theorems")
            context = problem.context

            def get_sort_key(theorem: Theorem) -> tuple[int, str]:
                short_name = theorem.name.rpartition(".")[2]
                return -context.rfind(short_name + " "), theorem.name

            theorems = sorted(_parse_theorems(reply, by_name), key=get_sort_key)
            if len(self._local_theorems) >= _MAX_CACHED_TASKS:
                del self._local_theorems[next(iter(self._local_theorems))]
            self._local_theorems[key] = tuple(theorems)
        return self._local_theorems[key]

    async def find_premises(
        self, problem: Problem, query: frozenset[str], count: int, by_name: bool, not_in_simp: bool
    ) -> list[str]:
        """The best `count` theorems for `query`, which holds name words if `by_name` is true and
        otherwise constants. With `not_in_simp`, `simp` lemmas are omitted."""
        index = await self._get_index(problem, by_name)
        local_theorems = await self._get_local_theorems(problem, by_name)
        return index.rank_theorems(query, local_theorems, count, not_in_simp)
