"""Reads a proof context, written as a graph, a tree or a table, into one form."""

from collections.abc import Iterator
from typing import Any

import msgspec

MAX_ITEMS = 2000


class MalformedError(Exception):
    """The proof context has none of the three forms."""


class Item(msgspec.Struct):
    """Agents may give an item further keys, which are ignored."""

    id: str | int = ""
    kind: str = "item"
    label: str = ""
    status: str = ""
    solved: bool = False
    lean_statement: str | None = None
    proof_body: str | None = None
    lemmas: str = ""
    parent: str | int | None = None
    depends_on: list[str | int] = []
    children: list[Any] = []


class Graph(msgspec.Struct):
    root: str | None
    items: list[Item]
    edges: list[tuple[str, str]]
    """From an item to one that it depends on."""


def _parse_item(raw: object, default_id: str) -> Item:
    try:
        item = msgspec.convert(raw, Item)
    except msgspec.ValidationError as error:
        raise MalformedError(f"item {default_id}: {error}") from error
    item.id = str(item.id) or default_id
    return item


def _parse_edge(raw: object) -> tuple[str, str]:
    match raw:
        case [start, end] | {"from": start, "to": end} | {"source": start, "target": end}:
            if isinstance(start, str | int) and isinstance(end, str | int):
                return str(start), str(end)
    raise MalformedError("an edge is neither a pair of ids nor has `from` and `to`")


def _parse_items(raw: object) -> Iterator[Item]:
    if not isinstance(raw, dict | list):
        raise MalformedError("the items are neither a list nor a mapping")
    for key, entry in raw.items() if isinstance(raw, dict) else enumerate(raw):
        yield _parse_item(entry, str(key))


def _split_context(raw: object) -> tuple[object, list[Item], object]:
    """Return the root's id if one is named, the top-level items, and the explicit edges."""
    match raw:
        case list():
            return None, list(_parse_items(raw)), []
        case {"nodes": raw_entries} | {"items": raw_entries} | {"rows": raw_entries}:
            assert isinstance(raw, dict)
            return raw.get("root"), list(_parse_items(raw_entries)), raw.get("edges", [])
        case {"root": dict(raw_root)} | ({"children": _} as raw_root):
            item = _parse_item(raw_root, "root")
            return item.id, [item], []
    raise MalformedError("it is not a graph (`nodes`), a tree (`children`) or a table (rows)")


def parse_proof_graph(raw: object) -> Graph:
    root, items, raw_entries = _split_context(raw)
    if not isinstance(raw_entries, list):
        raise MalformedError("the edges are not a list")
    edges = [_parse_edge(edge) for edge in raw_entries]
    for item in items:  # A work list, so that deep nesting needs no recursion.
        if len(items) > MAX_ITEMS:
            raise MalformedError(f"it has over {MAX_ITEMS} items")
        child_ids = [str(child) for child in item.depends_on]
        for index, child in enumerate(item.children):
            if not isinstance(child, str | int):
                items.append(_parse_item(child, f"{item.id}.{index}"[-200:]))
                child = items[-1].id
            child_ids.append(str(child))
        edges += [(str(item.id), child) for child in child_ids]
        if item.parent is not None:
            edges.append((str(item.parent), str(item.id)))
    if root is None:
        root = next((item.id for item in items if "root" in (item.kind, item.id)), None)
    return Graph(None if root is None else str(root), items, list(dict.fromkeys(edges)))
