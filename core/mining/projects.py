"""Mines a library of a Lake project, and caches the index by the contents of its files."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from random import Random

import msgspec

from ...trusted_lean.cache_directory import Notify, get_cache_directory, hold_lock
from ...trusted_lean.fingerprint import Fingerprint
from ...trusted_lean.options import VerifierOptions
from ...trusted_lean.problem import compute_digest, split_header
from ...trusted_lean.verifier import prepare_launch
from ..tasks import library
from ..tasks.library import Index
from ..tasks.task import Split, Task
from .files import compute_shared_imports, find_heaviest_antichain, list_modules, read_import_graph
from .miner import Miner, ModuleGroup
from .near_duplicates import Candidate
from .splits import MAX_TASKS_PER_FILE, assign_splits_by_share

MAX_TASK_COUNT = 600
_MAX_GROUP_COUNT = 4
"""Each group needs separate Lean processes."""
_MAX_MODULES_CONSIDERED = 400
_MAX_MODULES_PER_GROUP = 60


def _group_module_files(headers: Mapping[str, list[str]]) -> list[ModuleGroup]:
    """Group the `module` files among `headers`, which maps module names to header items.

    They keep their import modifiers, and share a header only with files that have the same
    `prelude` and `import all` items.
    """
    modules_by_key: dict[frozenset[str], list[str]] = {}
    for module, items in headers.items():
        if "module" in items:
            key = frozenset(item for item in items if item == "prelude" or "import all " in item)
            modules_by_key.setdefault(key, []).append(module)
    groups = []
    for key, modules in modules_by_key.items():
        imports = {item for module in modules for item in headers[module]} - {"module", "prelude"}
        keywords = ["module", "prelude"] if "prelude" in key else ["module"]
        groups.append(ModuleGroup(modules, keywords + sorted(imports)))
    return groups


def _select_groups(
    modules: list[str], find_path: Callable[[str], Path | None], random: Random
) -> list[ModuleGroup]:
    graph, theorem_counts = read_import_graph(modules, find_path)
    eligible = [module for module in modules if theorem_counts.get(module)]
    considered = sorted(random.sample(eligible, min(len(eligible), _MAX_MODULES_CONSIDERED)))
    weights = {module: min(theorem_counts[module], MAX_TASKS_PER_FILE) for module in considered}
    groups: list[ModuleGroup] = []
    total_weight = 0
    while weights and len(groups) < _MAX_GROUP_COUNT and total_weight < MAX_TASK_COUNT:
        antichain = find_heaviest_antichain(graph, weights)
        heaviest_first = sorted(antichain, key=lambda module: -weights[module])
        headers = {}
        for module in sorted(heaviest_first[:_MAX_MODULES_PER_GROUP]):
            total_weight += weights.pop(module)
            if path := find_path(module):
                headers[module], _ = split_header(path.read_text("utf-8-sig"))
        if plain_files := [module for module, items in headers.items() if "module" not in items]:
            groups.append(ModuleGroup(plain_files, compute_shared_imports(graph, plain_files, ())))
        groups += _group_module_files(headers)
    return groups


def mine_project_library(name: str, options: VerifierOptions, notify: Notify) -> list[Task]:
    """Return the tasks of the library or module prefix `name` of the project in `options`."""

    def get_domain(module: str) -> str:
        return module.rpartition(".")[0].removeprefix(f"{name}.") or name

    def assign_splits(candidates: list[Candidate]) -> dict[Candidate, Split]:
        return assign_splits_by_share(candidates, MAX_TASK_COUNT, Random(name))

    launch = prepare_launch(options, notify)
    project = launch.programs.project
    modules = []
    for build_directory in project.libraries:
        modules += list_modules(build_directory, name, ".trace")
    if project.lake:
        # Raises if the build is out of date.
        project.lake.set_up_file(Path(os.devnull), filter(project.find_source, modules))
    groups = _select_groups(modules, project.find_source, Random(name))
    selected = [module for group in groups for module in group.modules]
    paths = {module: path for module in selected if (path := project.find_source(module))}
    bodies = map(library.read_module_body, paths.values())
    cache_key = compute_digest(Fingerprint(launch.programs).value, name, repr(groups), *bodies)
    index_path = get_cache_directory() / "mined" / f"{cache_key[:32]}.json"
    with hold_lock("mining", notify, "mining a library"):
        try:
            indexes = msgspec.json.decode(index_path.read_bytes(), type=list[Index])
        except FileNotFoundError, ValueError:  # A truncated or corrupt index is mined again.
            notify(f"Mining {len(paths)} files of {name}. This happens once.")
            miner = Miner(launch, options, paths.__getitem__, get_domain, assign_splits, notify)
            indexes = miner.mine_groups(groups)
            index_path.parent.mkdir(exist_ok=True)
            index_path.write_bytes(msgspec.json.encode(indexes))
    return [task for index in indexes for task in library.build_tasks(index, paths.__getitem__)]
