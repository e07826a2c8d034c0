"""The functions that the selected agent's lineage evolved."""

from rich.text import Text
from textual import on
from textual.app import ComposeResult

from ....core.reports.snapshot import Snapshot
from ....core.reports.tools import Tool, list_tools
from .. import render
from ..render import format_heading, format_line, format_plain
from ..rows import Document, Rows
from ..selection import Selection
from .view import View


def _format_tool_row(snapshot: Snapshot, tool: Tool) -> Text:
    first_generation = snapshot.get_creation_generation(tool.versions[0].agent_id)
    edit_count = len(tool.versions) - 1
    label = f"{tool.name[:30]:<30} {f'g{first_generation}':>5} {edit_count:>5} "
    if tool.is_removed:
        last_generation = snapshot.get_creation_generation(tool.versions[-1].agent_id)
        return format_line((f"{label} removed in g{last_generation}", "dim"))
    usage = (
        f"{tool.run_count:>6} {tool.solve_count:>6} {tool.proof_count:>6} "
        f"{render.format_count(tool.heartbeats):>10}"
    )
    return format_line(label, (usage, "green" if tool.proof_count else ""))


def _format_tool_history(snapshot: Snapshot, tool: Tool) -> Text:
    summary = (
        f"It ran in {tool.solve_count} solves, and {tool.proof_count} proofs contain a tactic "
        "that it sent."
    )
    parts = [format_plain(summary, "dim")]
    previous_source = ""
    for agent_id, source in tool.versions:
        location = f"in {agent_id}, generation {snapshot.get_creation_generation(agent_id)}"
        if not source:
            parts.append(format_heading(f"Removed {location}"))
        elif previous_source:
            diff = tool.diff_sources(previous_source, source)
            parts += [format_heading(f"Changed {location}"), render.format_diff(diff)]
        else:
            parts += [
                format_heading(f"Appeared {location}"),
                render.format_code(source, tool.file_name),
            ]
        previous_source = source
    return render.join_lines(parts)


class ToolsView(View):
    def __init__(self, snapshot: Snapshot, selection: Selection) -> None:
        super().__init__(snapshot, selection)
        self._cache_key: object = None

    def compose(self) -> ComposeResult:
        header = f"{'function':<30} since edits   runs solves proofs heartbeats"
        yield Rows(id="tools", header=header)
        yield Document(id="history")

    def show_snapshot(self) -> None:
        agent_id = self.selection.agent_id
        cache_key = (agent_id, self.snapshot.revision)
        if cache_key == self._cache_key:
            return
        self._cache_key = cache_key
        rows = self.query_one(Rows)
        previous_tool = rows.current_item
        rows.set_title(f"Functions of {agent_id} and its ancestors")
        rows.show_items(
            list_tools(self.snapshot, agent_id),
            lambda tool: _format_tool_row(self.snapshot, tool),
            "This agent defines no functions.",
        )
        if previous_tool:
            rows.move_cursor_to_match(lambda tool: tool.key == previous_tool.key)
        self._show_history()

    @on(Rows.Moved)
    def _show_history(self) -> None:
        if tool := self.query_one(Rows).current_item:
            panel = self.query_one(Document)
            panel.set_title(tool.key)
            panel.show_text(_format_tool_history(self.snapshot, tool))
