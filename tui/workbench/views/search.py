"""One search: its drafts, its running checks, its budget, and the menu of each decision."""

import time

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical

from ....core.reports.lineage import Node, build_tree, find_gains_and_losses
from ....core.reports.searches import SearchProgress, get_search_progress
from ....core.reports.snapshot import Snapshot
from ....sessions.records import Plan, SearchRecord
from ...summary import format_amount
from .. import panels, render
from ..messages import ChooseAttempt
from ..render import format_bar, format_count, format_line, format_plain
from ..rows import Document, Rows
from ..selection import Selection
from .view import View

_VALUE_EXPLANATIONS = {
    "speculative": "Q is the gain still to come, in points of solve rate, less its cost.",
    "sequential": "A parent's value is q / (1 + its children).",
}


def _format_root_row(snapshot: Snapshot, search: SearchRecord) -> Text:
    earlier_benchmarks = [
        benchmark for benchmark in snapshot.benchmarks if benchmark.generation < search.generation
    ]
    task_ids = earlier_benchmarks[-1].tasks
    outcomes = snapshot.get_outcomes(search.root)
    rate = sum(outcomes.get(task_id) == "solved" for task_id in task_ids) / len(task_ids)
    return format_line(f"● {search.root} {rate:4.0%}", (" the root, on this benchmark", "dim"))


def _format_draft_row(snapshot: Snapshot, progress: SearchProgress, node: Node) -> Text:
    search = progress.search
    if search is None:
        return panels.NodeFormatter(snapshot).format_row(node)
    if node.draft is None:
        return _format_root_row(snapshot, search)
    if node.is_rejected or node.agent_id in snapshot.members:
        return panels.NodeFormatter(snapshot).format_row(node)
    checked_count = len(progress.checked_tasks.get(node.agent_id, []))
    task_count = len(snapshot.benchmarks[0].tasks)
    gained, lost = find_gains_and_losses(snapshot, node.agent_id, search.root)
    return format_line(
        panels.format_tree_guides(node),
        (f"◌ {node.agent_id[:6]}", "cyan"),
        f" {format_bar(checked_count / task_count, 5)} {checked_count}/{task_count}",
        (f" +{len(gained)}" if gained else "", "green"),
        (f" −{len(lost)}" if lost else "", "red"),
        (f" {node.draft.intent}", "dim"),
    )


def _format_search_budget(snapshot: Snapshot, progress: SearchProgress) -> list[Text]:
    settings, search = snapshot.settings, progress.search
    draft_count = len(progress.drafts)
    if search is None:
        children = f"Children {len(progress.accepted_ids)} of {settings.children}"
        return [format_plain(f"{children}, tries {draft_count} of {settings.tries}")]
    remaining = search.cap - sum(progress.costs.values())
    _, draft_limit = settings.search_limits
    summary = (
        f"{format_bar(remaining / search.cap, 5)} {format_count(remaining)} of "
        f"{format_count(search.cap)}, {draft_limit - draft_count} drafts left"
    )
    costs = [f"{purpose} {format_count(cost)}" for purpose, cost in progress.costs.items()]
    return [format_plain(summary), format_plain(", ".join(costs))]


def _format_session_budget(snapshot: Snapshot) -> Text:
    amounts = []
    for unit, spent in vars(snapshot.spent).items():
        cap = getattr(snapshot.caps, unit)
        if cap is not None:
            amounts.append(format_amount(cap - spent, unit))
    return format_plain(f"Budget left in the session: {', '.join(amounts) or 'no cap'}")


def _format_running_checks(snapshot: Snapshot) -> list[Text]:
    lines = []
    for evaluation in snapshot.running_evaluations:
        running_count = len(evaluation.running)
        pending_count = evaluation.total - evaluation.done - running_count
        counts = f"{evaluation.done} done, {running_count} running, {pending_count} pending"
        lines.append(render.format_heading(f"{evaluation.purpose} of {evaluation.agent}"))
        lines.append(format_plain(counts))
        for task_name, start_time in evaluation.running.items():
            lines.append(format_line((f"{time.time() - start_time:4.0f}s ", "dim"), task_name))
    return lines or [format_plain("No checks are running.", "dim")]


def _format_menu(plan: Plan | None, strategy: str) -> Text:
    lines = [format_plain(f" {'value':>6} chance plan", "dim")]
    for index, option in enumerate(plan.menu if plan else []):
        text = f"{option.value:6.2f} {option.chance:6.0%} {option.label}"
        is_chosen = plan and index == 0 and option.label == plan.choice
        lines.append(
            format_plain(f"→{text}", "bold green") if is_chosen else format_plain(f" {text}")
        )
    note = _VALUE_EXPLANATIONS.get(strategy, "") if plan else "Nothing is decided yet."
    return render.join_lines([*lines, format_plain(f"\n{note}", "dim")])


class SearchView(View):
    """It has a page for each search or, if the strategy records none, for each generation."""

    BINDINGS = [
        Binding("left_square_bracket", "move_page(-1)", "Earlier", key_display="["),
        Binding("right_square_bracket", "move_page(1)", "Later", key_display="]"),
    ]

    def __init__(self, snapshot: Snapshot, selection: Selection) -> None:
        super().__init__(snapshot, selection)
        self._pinned_page: int | None = None
        """Counted from 1. None follows the latest page."""
        self._shows_draft = False
        """Whether the menu panel shows the selected draft instead."""

    def compose(self) -> ComposeResult:
        with Horizontal():
            with Vertical():
                yield Rows(id="drafts")
                yield Rows("Decisions", "plans")
            with Vertical():
                yield Document("Checks and budget", "checks")
                yield Document("Menu", "menu")

    @property
    def _page_count(self) -> int:
        recent_generations = [draft.generation for draft in self.snapshot.drafts[-20:]]
        return len(self.snapshot.searches) or max(recent_generations, default=1)

    def show_snapshot(self) -> None:
        snapshot = self.snapshot
        page = self._pinned_page or self._page_count
        search = snapshot.searches[page - 1] if snapshot.searches else None
        progress = get_search_progress(snapshot, search.generation if search else page, search)
        self._show_drafts(progress, f"Search {search.name}" if search else f"Generation {page}")
        self._show_plans(progress.plans)
        if not self._shows_draft:
            self._show_menu()
        lines = _format_search_budget(snapshot, progress)
        lines.append(_format_session_budget(snapshot))
        lines += _format_running_checks(snapshot)
        self.query_one("#checks", Document).show_text(render.join_lines(lines), line_index=None)

    def _show_drafts(self, progress: SearchProgress, title: str) -> None:
        rows = self.query_one("#drafts", Rows)
        rows.set_title(f"{title} ({self.snapshot.settings.search})")
        rows.show_items(
            build_tree(progress.root_ids, progress.drafts),
            lambda node: _format_draft_row(self.snapshot, progress, node),
            panels.format_placeholder(self.snapshot, "Drafts"),
        )

    def _show_plans(self, plans: list[Plan]) -> None:
        rows = self.query_one("#plans", Rows)
        was_on_last_row = rows.cursor >= len(rows.items) - 1
        rows.show_items(plans, lambda plan: format_line(f"{plan.number + 1:>3} {plan.choice}"))
        if was_on_last_row:
            rows.set_cursor(len(plans) - 1)

    @on(Rows.Moved, "#plans")
    def _show_menu(self) -> None:
        self._shows_draft = False
        plan = self.query_one("#plans", Rows).current_item
        panel = self.query_one("#menu", Document)
        panel.set_title("Menu")
        panel.show_text(_format_menu(plan, self.snapshot.settings.search), line_index=None)

    @on(Rows.Chosen, "#drafts")
    def _choose_attempt(self) -> None:
        self.post_message(ChooseAttempt())

    @on(Rows.Moved, "#drafts")
    def _select_node(self, event: Rows.Moved) -> None:
        node: Node = event.item
        self.selection.select_node(node.key, node.agent_id)
        if node.draft is None:
            self._show_menu()
            return
        self._shows_draft = True
        changes = panels.format_changes(self.snapshot, node.agent_id, node.parent_id)
        panel = self.query_one("#menu", Document)
        panel.set_title(node.agent_id or "Rejected draft")
        panel.show_text(render.join_lines([*panels.format_draft(node.draft), changes]))

    def action_move_page(self, offset: int) -> None:
        page = max(1, (self._pinned_page or self._page_count) + offset)
        self._pinned_page = page if page < self._page_count else None
        self._shows_draft = False
        self.show_snapshot()
