"""Validates the proof context that an agent returns. It never changes the verdict."""

from collections import Counter
from collections.abc import Awaitable, Callable

import msgspec

from .problem import Submission
from .proof_graph import Graph, Item, MalformedError, parse_proof_graph
from .results import Outcome, Result

_RECORD_KINDS = frozenset({"attempt", "diagnostic"})
_SOLVED_STATUSES = frozenset({"solved", "proved", "verified"})

Check = Callable[[Submission], Awaitable[Result]]


class Node(msgspec.Struct, omit_defaults=True):
    id: str
    kind: str
    label: str
    verified: bool = False
    downgraded: bool = False
    """It was marked solved, and Lean did not verify it."""
    feedback: str = ""


class Report(msgspec.Struct, omit_defaults=True):
    problems: list[str] = []
    """Empty if the context is valid."""
    root: str | None = None
    nodes: list[Node] = []
    edges: list[tuple[str, str]] = []


def list_structural_problems(graph: Graph) -> list[str]:
    id_counts = Counter(str(item.id) for item in graph.items)
    problems = [
        f"the id {id!r} is used {count} times" for id, count in id_counts.items() if count > 1
    ]
    if graph.root not in id_counts:
        problems.append("there is no root")
    if not any(
        item.id != graph.root and item.kind.lower() not in _RECORD_KINDS for item in graph.items
    ):
        problems.append("there is no mathematical item besides the root")
    unknown_ids = dict.fromkeys(end for edge in graph.edges for end in edge if end not in id_counts)
    return problems + [f"an edge points to {id!r}, which is no item" for id in unknown_ids]


def _format_theorem(statement: str) -> str:
    """Return a `theorem` head for `statement`, which may be one already or only a proposition."""
    statement = statement.strip().removesuffix(":=").rstrip()
    keyword, _, rest = statement.partition(" ")
    return f"theorem {rest}" if keyword in ("theorem", "lemma") else f"theorem item : {statement}"


async def _verify_item(item: Item, is_root: bool, solved: bool, check: Check) -> Node:
    label = item.label or item.lean_statement or ""
    node = Node(str(item.id), item.kind, label[:500])
    if is_root:
        node.verified, node.feedback = solved, "" if solved else "the task was not solved"
    elif item.lean_statement and item.proof_body:
        result = await check(
            Submission(item.proof_body, item.lemmas, _format_theorem(item.lean_statement))
        )
        node.verified, node.feedback = result.outcome is Outcome.SOLVED, result.headline
    if (item.solved or item.status.lower() in _SOLVED_STATUSES) and not node.verified:
        node.downgraded = True
        node.feedback = node.feedback or "it has no `lean_statement` and `proof_body`"
    return node


async def validate_proof_context(raw_context: object, solved: bool, check: Check) -> Report:
    """The root's evidence is the verdict on the task, `solved`. Other items are checked alone."""
    try:
        graph = parse_proof_graph(raw_context)
    except MalformedError as error:
        return Report([str(error)])
    nodes = [await _verify_item(item, item.id == graph.root, solved, check) for item in graph.items]
    problems = list_structural_problems(graph)
    problems += [
        f"{node.id!r} is marked solved without evidence" for node in nodes if node.downgraded
    ]
    return Report(problems[:50], graph.root, nodes, graph.edges)
