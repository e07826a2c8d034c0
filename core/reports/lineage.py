"""The tree of a branch's agents and drafts, and the tasks on which two agents differ."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ...sessions.records import Draft
from .snapshot import Snapshot


@dataclass(frozen=True)
class Node:
    key: str
    """Unique in the tree: the agent id, or the stream name of a rejected draft."""
    agent_id: str
    """Empty for a draft that produced no workspace."""
    draft: Draft | None
    """None for a root."""
    has_next_sibling: tuple[bool, ...]
    """One flag for each level down to this node, so its length is the depth."""

    @property
    def parent_id(self) -> str | None:
        return self.draft.parent if self.draft else None

    @property
    def is_rejected(self) -> bool:
        return bool(self.draft and self.draft.refusal)


def build_tree(root_ids: Sequence[str], drafts: Sequence[Draft]) -> list[Node]:
    """The nodes in depth-first pre-order."""
    drafts_by_parent = defaultdict(list)
    for draft in drafts:
        drafts_by_parent[draft.parent].append(draft)
    nodes = []
    stack = [Node(root_id, root_id, None, ()) for root_id in reversed(root_ids)]
    while stack:
        node = stack.pop()
        nodes.append(node)
        children = [] if node.is_rejected else drafts_by_parent.pop(node.agent_id, [])
        for draft in reversed(children):
            key = draft.stream if draft.refusal else draft.child
            has_next_sibling = (*node.has_next_sibling, draft is not children[-1])
            stack.append(Node(key, draft.child, draft, has_next_sibling))
    return nodes


def find_gains_and_losses(
    snapshot: Snapshot, agent_id: str, other_id: str
) -> tuple[list[str], list[str]]:
    """Of the tasks that both attempted, those solved only by `agent_id`, and only by `other_id`."""
    other_outcomes = snapshot.get_outcomes(other_id)
    gained, lost = [], []
    for task_id, outcome in snapshot.get_outcomes(agent_id).items():
        if task_id not in other_outcomes or task_id not in snapshot.tasks:
            continue
        is_solved = outcome == "solved"
        is_solved_by_other = other_outcomes[task_id] == "solved"
        if is_solved and not is_solved_by_other:
            gained.append(task_id)
        elif is_solved_by_other and not is_solved:
            lost.append(task_id)
    return gained, lost
