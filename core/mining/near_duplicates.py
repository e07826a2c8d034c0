"""Finds theorems that differ only in a type, and the families of files that share them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import networkx as nx

_INTERCHANGEABLE_WORDS = [
    ("list", "array", "vector", "subarray"),
    ("length", "size"),
    ("nat", "int", "uint", "usize", "isize"),
    ("string", "slice"),
    ("char", "bool", "prop", "pred"),
    ("min", "max"),
    ("left", "right"),
    ("inl", "inr"),
    ("two", "three", "four", "five", "six", "seven", "eight", "nine"),
    ("rcc", "rco", "roc", "roo", "ric", "rio", "rci", "roi", "rii"),
]
"""Words in which near-duplicates differ. Each is replaced by the first of its group."""
_REPLACEMENTS = {word: group[0] for group in _INTERCHANGEABLE_WORDS for word in group}
_WORD = re.compile(r"[UI]Size|UInt|[A-Z]?[a-z]+|[^\w\s]|(?<!\w)\d+")
_NUMERAL_ABOVE_ONE = re.compile(r"\b(?:[2-9]|\d\d+)\b")
_MIN_SHARED_CLUSTERS = 3


@dataclass(frozen=True)
class Candidate:
    """A mined theorem that may become a task."""

    module: str
    name: str
    shape: str
    """The statement's structure, as `Miner.lean` prints it."""
    is_context_checked: bool = True


def _normalize_words(text: str) -> tuple[str, ...]:
    words = [word.lower() for word in _WORD.findall(_NUMERAL_ABOVE_ONE.sub("2", text))]
    return tuple(_REPLACEMENTS.get(word, word) for word in words)


def compute_similarity_keys(candidate: Candidate) -> tuple[tuple[str, ...], ...]:
    """Return keys for the name's last component and the shape. Near-duplicates share either."""
    short_name = candidate.name.rpartition(".")[2]
    name_key = ("name", *_normalize_words(short_name))
    shape_key = ("shape", *_normalize_words(candidate.shape))
    return name_key, shape_key


def _find_components[T](items: Sequence[T], edges: Iterable[tuple[int, int]]) -> list[list[T]]:
    """Return the connected components, in the order of `items`. `edges` joins their indexes."""
    graph: nx.Graph[int] = nx.Graph()
    graph.add_nodes_from(range(len(items)))
    graph.add_edges_from(edges)
    components = sorted(sorted(component) for component in nx.connected_components(graph))
    return [[items[index] for index in component] for component in components]


def cluster_near_duplicates(candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    first_indexes: dict[tuple[str, ...], int] = {}
    edges = []
    for index, candidate in enumerate(candidates):
        for key in compute_similarity_keys(candidate):
            edges.append((index, first_indexes.setdefault(key, index)))
    return _find_components(candidates, edges)


def find_module_families(clusters: Sequence[Sequence[Candidate]]) -> list[list[str]]:
    """Group the modules that share `_MIN_SHARED_CLUSTERS` clusters, directly or transitively."""
    modules = sorted({candidate.module for cluster in clusters for candidate in cluster})
    module_indexes = {module: index for index, module in enumerate(modules)}
    shared_counts: Counter[tuple[int, int]] = Counter()
    for cluster in clusters:
        indexes = sorted({module_indexes[candidate.module] for candidate in cluster})
        shared_counts.update(combinations(indexes, 2))
    edges = [pair for pair, count in shared_counts.items() if count >= _MIN_SHARED_CLUSTERS]
    return _find_components(modules, edges)
