"""Turns selected files of a library into indexes of tasks."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...trusted_lean.errors import InvalidTaskError
from ...trusted_lean.options import VerifierOptions
from ...trusted_lean.pool import Pool
from ...trusted_lean.problem import Source
from ...trusted_lean.process import LaunchConfig
from ...trusted_lean.programs import ensure_programs
from ...trusted_lean.toolchain import Notify
from ...trusted_lean.verifier import Verifier
from ..concurrency import run_concurrently
from ..tasks import library
from ..tasks.library import Index, IndexedFile, TaskLocation
from ..tasks.task import Split
from .near_duplicates import Candidate
from .theorems import compute_level, list_theorems

type _Locations = dict[Candidate, TaskLocation]


@dataclass(frozen=True)
class ModuleGroup:
    """Modules of which none imports another, and the imports that serve them all."""

    modules: list[str]
    imports: list[str]


@dataclass(frozen=True)
class Miner:
    launch: LaunchConfig
    options: VerifierOptions
    get_path: Callable[[str], Path]
    get_domain: Callable[[str], str]
    assign_splits: Callable[[list[Candidate]], dict[Candidate, Split]]
    """A candidate that it omits does not become a task."""
    notify: Notify

    def mine_groups(self, groups: Sequence[ModuleGroup]) -> list[Index]:
        """Return one index for each group."""
        programs = self.launch.programs
        directory = ensure_programs(programs.toolchain, self.notify, ("Miner",)).directory
        launch = replace(self.launch, programs=replace(programs, directory=directory))
        return asyncio.run(self._build_indexes(Pool(launch, "Miner", self.options.workers), groups))

    async def _build_indexes(self, pool: Pool, groups: Sequence[ModuleGroup]) -> list[Index]:
        try:
            group_locations = [await self._locate_in_group(pool, group) for group in groups]
        finally:
            await pool.close()
        candidates = [candidate for locations in group_locations for candidate in locations]
        splits = self.assign_splits(candidates)
        self.notify(f"Finding the levels of {len(splits)} theorems.")
        indexes = []
        async with Verifier(self.launch, self.options) as verifier:
            for group, locations in zip(groups, group_locations, strict=True):
                indexes.append(await self._build_index(verifier, group, locations, splits))
        return indexes

    async def _locate_in_group(self, pool: Pool, group: ModuleGroup) -> _Locations:
        header = library.build_header(group.imports)
        requests = (self._locate_in_module(pool, module, header) for module in group.modules)
        locations: _Locations = {}
        for module_locations in await run_concurrently(requests):
            locations |= module_locations
        return locations

    async def _locate_in_module(self, pool: Pool, module: str, header: str) -> _Locations:
        body = library.read_module_body(self.get_path(module))
        try:
            return await list_theorems(pool, module, header, body)
        except InvalidTaskError as error:
            self.notify(f"{module} cannot be mined: {error}")
            return {}

    async def _build_index(
        self,
        verifier: Verifier,
        group: ModuleGroup,
        locations: _Locations,
        splits: Mapping[Candidate, Split],
    ) -> Index:
        header = library.build_header(group.imports)
        file_locations: dict[tuple[str, Split, bool], list[TaskLocation]] = defaultdict(list)
        for candidate, location in locations.items():
            if candidate in splits:
                key = (candidate.module, splits[candidate], candidate.is_context_checked)
                file_locations[key].append(location)

        async def index_file(module: str, split: Split, is_checked: bool) -> IndexedFile:
            body = library.read_module_body(self.get_path(module))
            source = Source(header + body, is_checked)
            tasks = file_locations[module, split, is_checked]
            for location in tasks:
                problem = library.build_problem(source, len(header), location)
                reference = body[slice(*location.proof)]
                location.level = await compute_level(verifier, problem, reference)
            digest = library.compute_body_digest(body)
            return IndexedFile(module, digest, self.get_domain(module), split, tasks, is_checked)

        files = await run_concurrently(index_file(*key) for key in file_locations)
        return Index(self.launch.programs.toolchain.version, group.imports, files)
