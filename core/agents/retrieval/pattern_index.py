"""Indexes the theorems in a task's scope by the patterns of their conclusions."""

import asyncio
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from ....trusted_lean.problem import Problem
from ....trusted_lean.verifier import Verifier
from ..lean_analysis import request_analysis
from .patterns import collect_constants

_MAX_CACHED_INDEXES = 48
_EXCLUDED_MODULE_PREFIXES = ("Lean.", "Init.Grind.", "Init.Omega.", "Std.Tactic.", "Std.Sat.")
"""The internals of tactics."""
_GENERATED_NAMES = frozenset(["inj", "injEq", "sizeOf_spec", "congr_simp", "eq", "eq_def"])


class TheoremPattern(msgspec.Struct, array_like=True, frozen=True, gc=False):
    name: str
    is_simp: bool
    hypothesis_count: int
    hypotheses: str
    """The pattern of each hypothesis, followed by its own variable."""
    left: str
    """The left side of an equation or equivalence, or any other conclusion without its `¬`."""
    right: str
    """Empty unless the conclusion is an equation or an equivalence."""
    side_type: str
    """Empty unless the conclusion is an equation."""

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def conclusion(self) -> str:
        if self.side_type:
            return f"{self.side_type}{self.left}{self.right} Eq/3"
        return f"{self.left}{self.right} Iff/2" if self.right else self.left


class IndexEntry(NamedTuple):
    theorem: TheoremPattern
    use: str
    """`rewrite`, `rewrite_reverse` or `apply`."""
    pattern: str


class TheoremGroup:
    """The theorems of one module. Every index that contains the module shares them."""

    def __init__(self, theorems: Iterable[TheoremPattern]) -> None:
        self.theorems = [item for item in theorems if item.short_name not in _GENERATED_NAMES]
        self.frequencies: Counter[str] = Counter()
        """For each constant, the number of theorems whose conclusion contains it."""
        self.entries: list[tuple[IndexEntry, tuple[str, ...]]] = []
        """Each entry with its constants."""
        for theorem in self.theorems:
            self.frequencies.update(collect_constants(theorem.conclusion))
            patterns = {"apply": theorem.conclusion}
            if theorem.right:
                patterns |= {"rewrite": theorem.left, "rewrite_reverse": theorem.right}
            for use, pattern in patterns.items():
                if constants := collect_constants(pattern):
                    self.entries.append((IndexEntry(theorem, use, pattern), (*sorted(constants),)))


class PatternIndex:
    def __init__(self, groups: Sequence[TheoremGroup]) -> None:
        self._frequencies: Counter[str] = Counter()
        self.by_short_name: dict[str, list[TheoremPattern]] = defaultdict(list)
        for group in groups:
            self._frequencies.update(group.frequencies)
            for theorem in group.theorems:
                self.by_short_name[theorem.short_name].append(theorem)
        self._theorem_count = sum(len(group.theorems) for group in groups)
        self.by_rarest_constant: dict[str, list[IndexEntry]] = defaultdict(list)
        """A pattern matches only a goal that contains its rarest constant."""
        get_frequency = self._frequencies.__getitem__
        for group in groups:
            for entry, constants in group.entries:
                self.by_rarest_constant[min(constants, key=get_frequency)].append(entry)

    def compute_idf(self, constant: str) -> float:
        """The inverse document frequency of `constant`."""
        return math.log((self._theorem_count + 2) / (self._frequencies[constant] + 2))

    def is_unknown(self, constant: str) -> bool:
        """Whether no conclusion contains `constant`, which is not a numeral."""
        return constant not in self._frequencies and not constant[0].isdecimal()

    @cached_property
    def short_names(self) -> dict[str, None]:
        """The last component of the name of each theorem, and of each constant in a conclusion."""
        constant_names = (token.rpartition("/")[0] for token in self._frequencies)
        constant_short_names = [name.rpartition(".")[2] for name in constant_names]
        return dict.fromkeys([*self.by_short_name, *constant_short_names])


class PatternLibrary:
    """Loads each module's theorems once, and keeps an index for each recent list of imports."""

    def __init__(self, verifier: Verifier) -> None:
        self._verifier = verifier
        self._groups: dict[tuple[str, int], TheoremGroup] = {}
        self._indexes: dict[tuple[str, ...], PatternIndex] = {}
        self._lock = asyncio.Lock()

    async def _fetch_rows[T](
        self,
        problem: Problem,
        analysis: str,
        rows_type: type[list[T]],
        scope: str,
        **arguments: Any,
    ) -> list[T]:
        """The rows of `analysis`, or none on a Lean version without analyses.

        Raises `InfrastructureError` if the worker fails, since a partial index is wrong.
        """
        reply = await request_analysis(
            self._verifier, problem, (), analysis, scope, requires_reply=True, **arguments
        )
        return [] if reply == b"null" else msgspec.json.decode(reply, type=rows_type)

    async def _load_group(self, problem: Problem, module: str, constant_count: int) -> TheoremGroup:
        key = (module, constant_count)
        if key not in self._groups:
            scope = f"module {module} {constant_count}"
            theorems = await self._fetch_rows(
                problem, "module_patterns", list[TheoremPattern], scope, module=module
            )
            self._groups[key] = TheoremGroup(
                item for item in theorems if ".Internal." not in item.name
            )
            await asyncio.sleep(0)  # A cached reply does not yield to the event loop.
        return self._groups[key]

    async def load_imported_index(self, problem: Problem) -> PatternIndex:
        imports = problem.source.imports
        async with self._lock:
            if imports not in self._indexes:
                scope = "imports " + " ".join(imports)
                modules = await self._fetch_rows(problem, "modules", list[tuple[str, int]], scope)
                groups = [
                    await self._load_group(problem, module, constant_count)
                    for module, constant_count in modules
                    if constant_count and not module.startswith(_EXCLUDED_MODULE_PREFIXES)
                ]
                if len(self._indexes) >= _MAX_CACHED_INDEXES:
                    del self._indexes[next(iter(self._indexes))]
                self._indexes[imports] = await asyncio.to_thread(PatternIndex, groups)
            return self._indexes[imports]

    async def load_local_theorems(self, problem: Problem) -> TheoremGroup:
        """The theorems that the task's file names, the latest to be declared or used first."""
        theorems = await self._fetch_rows(problem, "local_patterns", list[TheoremPattern], "")
        context = problem.context
        theorems = [item for item in theorems if item.short_name in context]
        theorems.sort(key=lambda item: (-context.rfind(item.short_name + " "), item.name))
        return TheoremGroup(theorems)
