"""The grid of agents by tasks, the mastery of each level, and the reason for each swap."""

from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

from rich.text import Text
from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding

from ....core.reports.snapshot import Snapshot
from ....sessions.records import Member, Swap
from .. import render
from ..messages import OpenAttempt
from ..panels import format_placeholder
from ..render import format_line, format_plain
from ..rows import Document, Rows
from ..selection import Selection
from .view import View

_LABEL_WIDTH = 16
"""The width of the agent id and the rate that precede the first task of a grid row."""


class _SwapRow(NamedTuple):
    generation: int
    swap: Swap


class BenchmarkView(View):
    BINDINGS = [
        Binding("left,h", "move_column(-1)", "Task", key_display="←→", priority=True),
        Binding("right,l", "move_column(1)", show=False, priority=True),
    ]

    def __init__(self, snapshot: Snapshot, selection: Selection) -> None:
        super().__init__(snapshot, selection)
        self._revision = -1
        self._view_width = 0
        self._task_ids: list[str] = []
        """The task of each column: current ones by level, then retired ones by level."""
        self._column = 0
        self._outcomes_by_agent: dict[str, dict[str, str]] = {}

    def compose(self) -> ComposeResult:
        yield Rows("■ solved  · rejected  ○ out of budget  ! crashed. Enter steps through", "grid")
        yield Document(id="task")
        yield Rows("Swaps, newest first", "swaps")

    @property
    def _grid(self) -> Rows:
        return self.query_one("#grid", Rows)

    @property
    def _visible_columns(self) -> range:
        column_count = len(self._task_ids)
        width = max(1, self._view_width - _LABEL_WIDTH - 3)
        start = max(0, min(self._column - width // 2, column_count - width))
        return range(start, min(start + width, column_count))

    def show_snapshot(self) -> None:
        snapshot = self.snapshot
        if self._revision != snapshot.revision:
            self._revision = snapshot.revision
            self._outcomes_by_agent = {}
            self._task_ids = self._list_task_ids()
            self._show_swaps()
        members = list(reversed(snapshot.members.values()))
        self._grid.show_items(
            members, self._format_grid_row, format_placeholder(snapshot, "Agents")
        )
        self._grid.move_cursor_to_match(lambda member: member.agent == self.selection.agent_id)
        self._show_task()

    def _list_task_ids(self) -> list[str]:
        snapshot = self.snapshot
        task_ids = []
        for benchmark in snapshot.benchmarks:
            task_ids += benchmark.tasks
        current_ids = set(snapshot.benchmarks[-1].tasks)
        return sorted(
            dict.fromkeys(task_ids),
            key=lambda task_id: (task_id not in current_ids, snapshot.tasks[task_id].level),
        )

    def _show_swaps(self) -> None:
        settings = self.snapshot.settings
        rows = []
        for benchmark in self.snapshot.benchmarks:
            rows += [_SwapRow(benchmark.generation, swap) for swap in benchmark.swaps]
        if settings.kappa:
            placeholder = f"No task is swapped until a champion solves {settings.gamma:.0%}."
        else:
            placeholder = "This benchmark is fixed (kappa = 0)."
        self.query_one("#swaps", Rows).show_items(rows[::-1], self._format_swap_row, placeholder)

    def _get_outcomes(self, agent_id: str) -> dict[str, str]:
        if agent_id not in self._outcomes_by_agent:
            self._outcomes_by_agent[agent_id] = self.snapshot.get_outcomes(agent_id)
        return self._outcomes_by_agent[agent_id]

    def _highlight_column(self, row: Text, style: str) -> None:
        offset = _LABEL_WIDTH + self._column - self._visible_columns.start
        row.stylize(style, offset, offset + 1)

    def _format_grid_row(self, member: Member) -> Text:
        outcomes = self._get_outcomes(member.agent)
        visible_outcomes = [outcomes.get(self._task_ids[index]) for index in self._visible_columns]
        row = Text(f"{member.agent} {member.rate:4.0%} ", end="")
        # One span for each run of equal outcomes renders much faster than one for each cell.
        for outcome, run in groupby(visible_outcomes):
            marker, style = render.get_outcome_marker(outcome)
            row.append(marker * len(list(run)), style)
        if member is self._grid.current_item:
            self._highlight_column(row, "reverse")
        return row

    def _format_swap_row(self, row: _SwapRow) -> Text:
        retired_name = self.snapshot.get_task_name(row.swap.retired)
        added_name = self.snapshot.get_task_name(row.swap.added)
        names = (f"{retired_name} → {added_name}", "dim")
        return format_line(f"g{row.generation:<3}", row.swap.reason, ": ", names)

    def _format_mastery(self, member: Member) -> Text:
        outcomes = self._get_outcomes(member.agent)
        results_by_level = defaultdict(list)
        for task_id in self.snapshot.benchmarks[member.benchmark].tasks:
            level = self.snapshot.tasks[task_id].level
            results_by_level[level].append(outcomes[task_id] == "solved")
        parts = []
        for level, results in sorted(results_by_level.items()):
            bar = render.format_bar(sum(results) / len(results), 5)
            parts.append(f"L{level} {bar} {sum(results)}/{len(results)}")
        return format_plain(f"Mastery of {member.agent}: ", "bold") + format_plain("  ".join(parts))

    def _show_grid_header(self) -> None:
        tasks = [self.snapshot.tasks[self._task_ids[index]] for index in self._visible_columns]
        levels = "".join(str(task.level) for task in tasks)
        header = format_plain(f"{'agent':<10} rate {levels}", "dim")
        self._highlight_column(header, "not dim reverse")
        self._grid.header = header
        self._grid.refresh()

    def _show_task(self) -> None:
        self._view_width = self.size.width or self._view_width
        self._show_grid_header()
        task = self.snapshot.tasks[self._task_ids[self._column]]
        suffix = "" if task.id in self.snapshot.benchmarks[-1].tasks else ", retired"
        member = self._grid.current_item
        parts = [self._format_mastery(member)] if member else []
        parts.append(render.format_code(task.statement, ".lean"))
        panel = self.query_one(Document)
        panel.set_title(f"{task.name} (L{task.level}, {task.domain}{suffix})")
        panel.show_text(render.join_lines(parts), line_index=None)

    def _select_column(self, column: int) -> None:
        self._column = max(0, min(column, len(self._task_ids) - 1))
        self._show_task()

    def action_move_column(self, offset: int) -> None:
        self._select_column(self._column + offset)

    def on_resize(self) -> None:
        if self._task_ids and self.size.width not in (0, self._view_width):
            self._show_task()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self._grid)
        if event.widget is self._grid and offset and offset.x > _LABEL_WIDTH:
            self._select_column(self._visible_columns.start + offset.x - _LABEL_WIDTH - 1)

    @on(Rows.Chosen, "#grid")
    def _open_attempt(self, event: Rows.Chosen) -> None:
        self.post_message(OpenAttempt(event.item.agent, self._task_ids[self._column]))

    @on(Rows.Moved, "#grid")
    def _select_agent(self, event: Rows.Moved) -> None:
        self.selection.select_agent(event.item.agent)
        self._show_task()

    @on(Rows.Moved, "#swaps")
    def _select_added_task(self, event: Rows.Moved) -> None:
        self._select_column(self._task_ids.index(event.item.swap.added))
