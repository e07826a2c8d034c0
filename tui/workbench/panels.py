"""The rows and the panel contents that more than one view shows."""

from rich.text import Text

from ...core.reports.error_log import ErrorRow
from ...core.reports.lineage import Node, build_tree
from ...core.reports.snapshot import Snapshot
from ...sessions.records import Draft, Member
from . import render
from .render import Span, format_line, format_plain
from .rows import Rows

_MAX_GUIDE_DEPTH = 7
_MAX_TACTIC_WIDTH = 30
_MIN_WIDE_PANEL_WIDTH = 91


def format_tree_guides(node: Node) -> Span:
    """The lines left of a node. Of a deep one, the count of omitted levels and the last levels."""
    omitted_count = max(0, len(node.has_next_sibling) - _MAX_GUIDE_DEPTH)
    levels = node.has_next_sibling[omitted_count:]
    guides = f"+{omitted_count}" if omitted_count else ""
    guides += "".join("│" if has_next_sibling else " " for has_next_sibling in levels[:-1])
    if levels:
        guides += "├" if levels[-1] else "└"
    return guides, "dim"


class NodeFormatter:
    """Formats the nodes of a lineage as rows, with the champions at the time of its creation."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._champion_ids = snapshot.champion_ids
        self._best_id = snapshot.best_id

    def format_row(self, node: Node) -> Text:
        guides, draft = format_tree_guides(node), node.draft
        if draft and draft.refusal:
            return format_line(guides, (f"✗ {draft.refusal}: {draft.detail}", "dim"))
        if draft:
            note = f" {draft.intent}"
        else:
            note = " the root" if node.agent_id == self._snapshot.root_id else ""
        if member := self._snapshot.members.get(node.agent_id):
            style = "bold yellow" if member.agent in self._champion_ids else ""
            label = (f"{self._get_marker(member)} {member.agent}", style)
            q = self._snapshot.compute_normalised_score(member)
            detail = f" {member.rate:4.0%} q{q:.2f} g{member.generation}"
        else:
            label = (f"◌ {node.agent_id}", "cyan")
            detail = self._format_progress(node.agent_id)
        return format_line(guides, label, detail, (note, "dim"))

    def _get_marker(self, member: Member) -> str:
        if member.agent == self._best_id:
            return "♛"
        if member.agent in self._champion_ids:
            return "★"
        return "✎" if member.drafter == "hand" else "●"

    def _format_progress(self, agent_id: str) -> str:
        for evaluation in self._snapshot.activity.evaluations:
            if evaluation.agent == agent_id:
                bar = render.format_bar(evaluation.done / evaluation.total, 6)
                return f" {bar} {evaluation.done}/{evaluation.total}"
        return " waiting"


class LineageTree(Rows):
    """The lineage of a branch. Its items are `Node`s."""

    _revision = -1

    def show_lineage(self, snapshot: Snapshot, selected_key: str) -> None:
        nodes = self.items
        if self._revision != snapshot.revision:
            self._revision = snapshot.revision
            nodes = build_tree([snapshot.root_id], snapshot.lineage_drafts)
        self.show_items(nodes, NodeFormatter(snapshot).format_row)
        self.move_cursor_to_match(lambda node: node.key == selected_key)


def format_changes(snapshot: Snapshot, agent_id: str, base_id: str | None) -> Text:
    """The agent's diff against `base_id`, or its code if that is None or the agent itself."""
    if not agent_id:
        return format_plain("This draft produced no workspace.", "dim")
    if base_id is None or base_id == agent_id:
        return render.format_files(snapshot.load_workspace(agent_id).files)
    return render.format_diff(snapshot.diff_agents(base_id, agent_id))


def format_draft(draft: Draft) -> list[Text]:
    """The draft's intent, and why it was rejected if it was."""
    label = "Edited by hand" if draft.drafter == "hand" else f"Intent ({draft.drafter} drafter)"
    intent = draft.intent or "none stated"
    if draft.drafter == "synthesis" and "; " in intent:
        intent = "".join(f"\n- {edit}" for edit in intent.split("; "))
    parts = [format_plain(f"{label}: ", "bold") + format_plain(intent)]
    if draft.refusal:
        parts.append(
            format_plain(f"Rejected ({draft.refusal}): ", "bold red") + format_plain(draft.detail)
        )
    elif draft.detail:
        parts.append(format_plain(draft.detail, "yellow"))
    return parts


def format_error_row(snapshot: Snapshot, error: ErrorRow, panel_width: int) -> Text:
    """The tactic and Lean's message. A wide panel also gets the agent and the task."""
    location = ""
    if panel_width >= _MIN_WIDE_PANEL_WIDTH:
        task_name = snapshot.get_task_name(error.task_id)
        location = f"{error.agent_id[:6]} {task_name[-24:]:<24} "
    tactic = " ".join(error.sent.split())
    if len(tactic) > _MAX_TACTIC_WIDTH:
        tactic = tactic[: _MAX_TACTIC_WIDTH - 1] + "…"
    return format_line((location, "dim"), (tactic, "cyan"), " ", error.message)


def format_placeholder(snapshot: Snapshot, content_name: str) -> str:
    """The text of a panel that has no `content_name` yet."""
    hint = "Lean is starting." if snapshot.state == "running" else "Press space to run."
    return f"{content_name} will appear here. {hint}"
