"""Mines the embedded pool from the pinned toolchain, and writes `core/tasks/builtin.json`."""

from functools import partial
from pathlib import Path
from random import Random

import msgspec
import networkx as nx

from ...trusted_lean.options import VerifierOptions
from ...trusted_lean.verifier import prepare_launch
from ..tasks import library
from ..tasks.task import Split
from .files import compute_shared_imports, find_heaviest_antichain, list_modules, read_import_graph
from .miner import Miner, ModuleGroup
from .near_duplicates import Candidate
from .splits import MAX_TASKS_PER_FILE, Quota, assign_splits_by_quota

TACTIC_MODULES = (
    "Init.Grind",
    "Init.GrindInstances",
    "Init.Omega",
    "Init.Try",
    "Init.Guard",
    "Init.Data.Int.OfNat",
    "Init.SizeOfLemmas",
    "Init.Sym.Lemmas",
)
"""Modules that declare tactics, or the lemmas from which tactics build their proofs."""
QUOTAS: dict[Split, Quota] = {
    "train": Quota(task_count=600, domain_count=8),
    "validation": Quota(task_count=100, domain_count=5),
    "held-out": Quota(task_count=244, domain_count=7),
}
DOMAINS = {
    "machine integers": ("SInt", "UInt", "SignedBitVec"),
    "strings": ("String", "Char"),
    "ranges": ("Polymorphic", "Iterators"),
    "arrays": ("Array",),
    "vectors": ("Vector",),
    "lists": ("List",),
    "options and sums": ("Option", "Sum"),
    "numbers": ("Nat", "Int", "Dyadic", "Fin", "Rat"),
}
_MIN_THEOREM_COUNT = 8
_MAX_FILE_WEIGHT = 45
"""Large files consist mostly of near-duplicates."""


def get_domain(module: str) -> str:
    components = set(module.split("."))
    return next(domain for domain, words in DOMAINS.items() if components.intersection(words))


def select_modules(root: Path) -> ModuleGroup:
    modules = list_modules(root, "Init", ".lean")
    graph, theorem_counts = read_import_graph(modules, partial(library.get_module_path, root))
    tactic_dependencies = set(TACTIC_MODULES)
    for module in TACTIC_MODULES:
        tactic_dependencies |= nx.descendants(graph, module)
    weights = {}
    for module, count in theorem_counts.items():
        is_eligible = module.startswith("Init.Data.") and module not in tactic_dependencies
        if is_eligible and count >= _MIN_THEOREM_COUNT:
            weights[module] = min(count, _MAX_FILE_WEIGHT)
    selected = find_heaviest_antichain(graph, weights)
    return ModuleGroup(selected, compute_shared_imports(graph, selected, TACTIC_MODULES))


def assign_splits(candidates: list[Candidate]) -> dict[Candidate, Split]:
    random = Random("builtin")
    return assign_splits_by_quota(candidates, QUOTAS, MAX_TASKS_PER_FILE, get_domain, random)


def write_builtin_index() -> None:
    options = VerifierOptions()
    launch = prepare_launch(options, print)
    root = launch.programs.toolchain.library_source
    miner = Miner(
        launch=launch,
        options=options,
        get_path=partial(library.get_module_path, root),
        get_domain=get_domain,
        assign_splits=assign_splits,
        notify=print,
    )
    (index,) = miner.mine_groups([select_modules(root)])
    one_file_per_line = msgspec.json.encode(index).replace(b'{"module"', b'\n{"module"')
    library.INDEX.write_bytes(one_file_per_line + b"\n")


if __name__ == "__main__":
    write_builtin_index()
