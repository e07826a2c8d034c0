"""Selects the files to mine, such that one list of imports serves them all and includes none."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import networkx as nx

from ...trusted_lean.problem import split_header

_THEOREM = re.compile(r"^(?:@\[.*\] *)?(?:public |protected )*(?:theorem|lemma) ", re.MULTILINE)
"""Only estimates a file's weight. `Miner.lean` finds the theorems."""


def read_import_graph(
    modules: Iterable[str], find_path: Callable[[str], Path | None]
) -> tuple[nx.DiGraph[str], dict[str, int]]:
    """Return the graph from each module to its imports, and each one's estimated theorem count."""
    graph: nx.DiGraph[str] = nx.DiGraph()
    theorem_counts: dict[str, int] = {}
    queue = list(modules)
    for module in queue:
        if module in theorem_counts or not (path := find_path(module)):
            continue
        text = path.read_text("utf-8-sig")
        theorem_counts[module] = len(_THEOREM.findall(text))
        header_items, _ = split_header(text)
        imports = [item.split()[-1] for item in header_items if "import" in item]
        graph.add_node(module)
        graph.add_edges_from((module, name) for name in imports)
        queue += imports
    return graph, theorem_counts


def list_modules(root: Path, package: str, suffix: str) -> list[str]:
    """Return the modules under `package`, and itself, that have a `suffix` file in `root`."""
    directory = root.joinpath(*package.split("."))
    paths = sorted(directory.rglob(f"*{suffix}"))
    paths += directory.parent.glob(directory.name + suffix)
    return [".".join(path.relative_to(root).with_suffix("").parts) for path in paths]


def find_heaviest_antichain(graph: nx.DiGraph[str], weights: Mapping[str, int]) -> list[str]:
    """Return the heaviest subset of `weights` in which no module transitively imports another.

    By Dilworth's theorem it is what a minimum cut leaves of the bipartite reachability graph.
    """
    flow: nx.DiGraph[tuple[str, str]] = nx.DiGraph()
    source, sink = ("", "source"), ("", "sink")
    for module, weight in weights.items():
        flow.add_edge(source, (module, "importer"), capacity=weight)
        flow.add_edge((module, "imported"), sink, capacity=weight)
        for dependency in sorted(nx.descendants(graph, module) & weights.keys()):
            flow.add_edge((module, "importer"), (dependency, "imported"))
    _, (source_side, sink_side) = nx.minimum_cut(flow, source, sink)
    return sorted(
        module
        for module in weights
        if (module, "importer") in source_side and (module, "imported") in sink_side
    )


def compute_shared_imports(
    graph: nx.DiGraph[str], modules: Sequence[str], extra_imports: Sequence[str]
) -> list[str]:
    """Return the imports of `modules` and `extra_imports`, without those that others imply."""
    required = set(extra_imports)
    for module in modules:
        required.update(graph.successors(module))
    implied: set[str] = set()
    for module in required:
        implied |= nx.descendants(graph, module)
    return sorted(required - implied)
