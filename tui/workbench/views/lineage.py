"""The tree of agents, and the selected agent's score, intent, and diff or code."""

import msgspec
from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal

from ....core.reports.agent_comparison import AgentComparison, compare_agents
from ....core.reports.lineage import Node, find_gains_and_losses
from ....core.reports.snapshot import Snapshot
from ....sessions.records import Member
from ...summary import format_paired_comparison
from .. import render
from ..messages import ChooseAttempt
from ..notifications import show_notification
from ..panels import LineageTree, format_changes, format_draft
from ..render import format_heading, format_line, format_plain
from ..rows import Document, Rows
from ..selection import Selection
from .view import View

_SIGNIFICANCE_LEVEL = 0.05


def _format_score(snapshot: Snapshot, member: Member) -> Text:
    coefficient = snapshot.benchmarks[member.benchmark].coefficient
    score = f"{member.rate:.3f}"
    if member.bonus:
        score = f"({score} + {member.score - member.rate:.3f} for lemmas)"
    return format_plain(
        f"Solves {member.solved} of {member.total} on benchmark v{member.benchmark}: "
        f"q = {score} × {coefficient:.2f} = {snapshot.compute_normalised_score(member):.3f}"
    )


def _format_significance(comparison: AgentComparison) -> Text:
    if comparison.p >= _SIGNIFICANCE_LEVEL:
        answer = "Not shown"
    else:
        answer = "Yes" if comparison.difference.value > 0 else "No, worse"
    difference = format_paired_comparison(msgspec.to_builtins(comparison))
    detail = f": {difference}, on {comparison.task_count} tasks, none held out"
    return format_plain(f"Really better? {answer}", "bold") + format_plain(detail)


def _format_comparison(snapshot: Snapshot, agent_id: str, base_id: str) -> list[Text]:
    comparison = compare_agents(snapshot, agent_id, base_id)
    lines = [_format_significance(comparison)] if comparison else []
    gained, lost = find_gains_and_losses(snapshot, agent_id, base_id)
    for label, task_ids, colour in (("Gained", gained, "green"), ("Lost", lost, "red")):
        title = format_line(
            (f"{label} {len(task_ids)}", f"bold {colour}"), ": " if task_ids else ""
        )
        lines.append(title + format_plain(", ".join(map(snapshot.get_task_name, task_ids)), colour))
    return lines


class LineageView(View):
    BINDINGS = [Binding("c", "toggle_code", "Code"), Binding("m", "toggle_mark", "Compare")]

    def __init__(self, snapshot: Snapshot, selection: Selection) -> None:
        super().__init__(snapshot, selection)
        self._marked_id: str | None = None
        """The agent with which the others are compared, instead of with their parents."""
        self._shows_code = False
        self._panel_cache_key: object = None

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield LineageTree("♛ best  ★ champion  ✎ edited  ✗ rejected", "tree")
            yield Document(id="agent")

    def show_snapshot(self) -> None:
        self.query_one(LineageTree).show_lineage(self.snapshot, self.selection.node_key)
        self._show_agent()

    def _show_agent(self) -> None:
        node: Node = self.query_one(LineageTree).current_item
        is_archived = node.agent_id in self.snapshot.members
        cache_key = (node.key, self._marked_id, self._shows_code, is_archived)
        if cache_key != self._panel_cache_key:
            self._panel_cache_key = cache_key
            panel = self.query_one(Document)
            panel.set_title(node.agent_id or "Rejected draft")
            panel.show_text(self._format_node(node))

    def _format_node(self, node: Node) -> Text:
        snapshot = self.snapshot
        base_id = self._marked_id or node.parent_id
        if base_id == node.agent_id:
            base_id = None
        parts = [] if node.draft else [format_plain("The root of this branch.")]
        if member := snapshot.members.get(node.agent_id):
            parts.append(_format_score(snapshot, member))
        if base_id and node.agent_id:
            parts += _format_comparison(snapshot, node.agent_id, base_id)
        if node.draft:
            parts += format_draft(node.draft)
        diff_base_id = None if self._shows_code else base_id
        parts.append(format_heading(f"Diff against {diff_base_id}" if diff_base_id else "Code"))
        parts.append(format_changes(snapshot, node.agent_id, diff_base_id))
        return render.join_lines(parts)

    @on(Rows.Chosen)
    def _choose_attempt(self) -> None:
        self.post_message(ChooseAttempt())

    @on(Rows.Moved)
    def _select_node(self, event: Rows.Moved) -> None:
        self.selection.select_node(event.item.key, event.item.agent_id)
        self._show_agent()

    def action_toggle_code(self) -> None:
        self._shows_code = not self._shows_code
        self._show_agent()

    def action_toggle_mark(self) -> None:
        agent_id = self.query_one(LineageTree).current_item.agent_id
        if agent_id and agent_id != self._marked_id:
            self._marked_id = agent_id
            text = f"Other agents are now compared with {agent_id}. Press m on it again to undo."
        else:
            self._marked_id = None
            text = "Agents are compared with their parents."
        show_notification(self, text)
        self._show_agent()
