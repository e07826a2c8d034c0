"""The progress of evolution on one screen: activity, plots, generations, errors and lineage."""

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.containers import Container, Horizontal

from ....core.reports.error_log import ErrorFilter, get_newest_row, list_errors
from ....core.reports.lineage import Node
from ....core.reports.snapshot import Snapshot
from ....sessions.records import Generation
from .. import render
from ..messages import OpenAttempt, ShowView
from ..panels import LineageTree, format_changes, format_error_row, format_placeholder
from ..render import format_line
from ..rows import Document, Rows
from ..selection import Selection
from .activity_text import format_activity
from .view import View
lazy from .curves import DIFFICULTY_SERIES, SCORE_SERIES, Curves

_MAX_ERROR_COUNT = 100
_SCANNED_STEP_COUNT = 5000


def _format_generation_row(generation: Generation) -> Text:
    scores = (
        f" {generation.rate:4.0%} {generation.normalised:4.2f} "
        f"{render.format_percent(generation.validation):>4} {generation.coefficient:4.2f}"
    )
    return format_line(f"{generation.number:>3} ", (generation.champion, "yellow"), scores)


class OverviewView(View):
    DEFAULT_FOCUS = "#tree"

    def __init__(self, snapshot: Snapshot, selection: Selection) -> None:
        super().__init__(snapshot, selection)
        self._plots: list[Curves] = []
        self._plot_cache_key: object = None
        self._diff_cache_key: object = None

    def compose(self) -> ComposeResult:
        yield Document(id="activity")
        with Horizontal(id="plots"):
            yield Container(id="scores", classes="panel")
            yield Container(id="difficulty", classes="panel")
        with Horizontal():
            yield Rows("Generations", "generations", header="gen champion   rate    q  val    c")
            yield Rows("Lean errors", "errors")
        with Horizontal():
            yield LineageTree("Lineage", "tree")
            yield Document("Diff", "diff")

    def on_mount(self) -> None:
        legend = format_line(
            ("● rate ", "cyan"), ("◆ normalised ", "magenta"), ("▲ validation", "green")
        )
        self.query_one("#scores").border_title = legend
        self.query_one("#difficulty").border_title = "Difficulty c"
        self.query_one("#activity").can_focus = False
        self.set_timer(0.05, self._mount_plots)  # After the first frame, since they import NumPy.

    async def _mount_plots(self) -> None:
        score_plot = Curves(SCORE_SERIES, baseline=0)
        difficulty_plot = Curves(DIFFICULTY_SERIES, baseline=1)
        await self.query_one("#scores").mount(score_plot)
        await self.query_one("#difficulty").mount(difficulty_plot)
        self._plots = [score_plot, difficulty_plot]
        self._draw_plots()

    def _draw_plots(self) -> None:
        for plot in self._plots:
            plot.show_generations(self.snapshot.generations, self.snapshot.settings.generations)

    def show_snapshot(self) -> None:
        snapshot = self.snapshot
        cache_key = (snapshot.revision, snapshot.settings.generations)
        if cache_key != self._plot_cache_key:
            self._plot_cache_key = cache_key
            self._draw_plots()
            self.query_one("#generations", Rows).show_items(
                snapshot.generations[::-1],
                _format_generation_row,
                format_placeholder(snapshot, "Scores"),
            )
        self.query_one(LineageTree).show_lineage(snapshot, self.selection.node_key)
        self._show_diff()
        self._show_activity()
        self._show_errors()

    def _show_diff(self) -> None:
        node: Node = self.query_one(LineageTree).current_item
        cache_key = (node.agent_id, node.parent_id)
        if cache_key != self._diff_cache_key:
            self._diff_cache_key = cache_key
            panel = self.query_one("#diff", Document)
            panel.set_title(f"{'Diff' if node.parent_id else 'Code'} of {node.agent_id}")
            panel.show_text(format_changes(self.snapshot, node.agent_id, node.parent_id))

    def _show_activity(self) -> None:
        lines = format_activity(self.snapshot)
        panel = self.query_one("#activity", Document)
        panel.styles.height = max(3, len(lines))
        panel.show_text(render.join_lines(lines), line_index=None)

    def _show_errors(self) -> None:
        snapshot = self.snapshot
        newest_row = get_newest_row(snapshot.session)
        errors = list_errors(
            snapshot.session,
            ErrorFilter(),
            after_row=newest_row - _SCANNED_STEP_COUNT,
            last_row=newest_row,
            limit=_MAX_ERROR_COUNT,
        )
        rows = self.query_one("#errors", Rows)
        rows.show_items(
            errors,
            lambda error: format_error_row(snapshot, error, rows.size.width),
            format_placeholder(snapshot, "Errors"),
        )

    @on(Rows.Moved, "#tree")
    def _select_node(self, event: Rows.Moved) -> None:
        self.selection.select_node(event.item.key, event.item.agent_id)
        self._show_diff()

    @on(Rows.Moved, "#generations")
    def _select_champion(self, event: Rows.Moved) -> None:
        self.selection.select_agent(event.item.champion)
        self.show_snapshot()

    @on(Rows.Chosen, "#tree, #generations")
    def _open_lineage(self) -> None:
        self.post_message(ShowView("Lineage"))

    @on(Rows.Chosen, "#errors")
    def _open_attempt(self, event: Rows.Chosen) -> None:
        self.post_message(OpenAttempt.from_error(event.item))
