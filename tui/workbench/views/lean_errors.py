"""Lean's errors as they arrive, filtered by kind and by a query."""

import asyncio

from rich.text import Text
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Input

from ....core.reports.error_log import (
    PAGE_SIZE,
    ErrorCount,
    ErrorCounter,
    ErrorFilter,
    ErrorRow,
    get_newest_row,
    list_errors,
)
from ....core.reports.snapshot import Snapshot
from ....sessions.session import Session
from .. import render
from ..messages import OpenAttempt
from ..panels import format_error_row, format_placeholder
from ..render import format_line, format_plain
from ..rows import Document, Rows
from ..selection import Selection
from .view import View

_MAX_ERROR_COUNT = 20_000
_PREFETCH_DISTANCE = 50
"""The next page is loaded when the cursor is this many rows from the end."""


def _format_kind_row(row: ErrorCount) -> Text:
    return format_line(
        f"{row.kind or 'all':<16}", (f"{render.format_count(row.error_count):>5}", "dim")
    )


class LeanErrorsView(View):
    DEFAULT_FOCUS = "#errors"
    BINDINGS = [
        Binding("slash", "focus_filter", "Filter"),
        Binding("escape", "focus_errors", show=False),
    ]

    def __init__(self, snapshot: Snapshot, selection: Selection) -> None:
        super().__init__(snapshot, selection)
        self._counter = ErrorCounter(snapshot.session)
        self._filter = ErrorFilter()
        self._errors: list[ErrorRow] = []
        self._last_scanned_row: int | None = None
        """The newest step that has been searched, or None while the first page is loading."""
        self._has_more_pages = True

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield Rows("Kinds", "kinds")
            yield Rows("Errors, newest first. Enter opens the attempt", "errors")
        yield Document(id="error")
        yield Input(placeholder="/ filters: agent:ID  task:NAME  any words", compact=True)

    def on_mount(self) -> None:
        self._load_page()

    def show_snapshot(self) -> None:
        self._show_kinds()
        self._load_new_errors()
        self._show_errors()

    def _show_kinds(self) -> None:
        counts = self._counter.count_by_kind()
        total = ErrorCount("", sum(row.error_count for row in counts))
        rows = self.query_one("#kinds", Rows)
        rows.show_items([total, *counts], _format_kind_row)
        rows.move_cursor_to_match(lambda row: row.kind == self._filter.kind)

    def _load_new_errors(self) -> None:
        session, scanned_row = self.snapshot.session, self._last_scanned_row
        newest_row = get_newest_row(session)
        if scanned_row is None or newest_row <= scanned_row:
            return
        if newest_row - scanned_row > _MAX_ERROR_COUNT:
            self._restart_search(self._filter)
            return
        new_errors = list_errors(session, self._filter, scanned_row, newest_row, _MAX_ERROR_COUNT)
        self._errors = (new_errors + self._errors)[:_MAX_ERROR_COUNT]
        self._last_scanned_row = newest_row
        if len(self._errors) == _MAX_ERROR_COUNT:
            self._has_more_pages = True

    def _get_placeholder(self) -> str:
        if self._last_scanned_row is None:
            return "Searching…"
        if self._filter != ErrorFilter():
            return "Nothing matches. Change the filter with /, or choose another kind."
        return format_placeholder(self.snapshot, "Errors")

    def _show_errors(self) -> None:
        rows = self.query_one("#errors", Rows)
        # On the first row the cursor follows new errors. On any other it stays with its error.
        pinned_error = rows.current_item if rows.cursor else None
        rows.show_items(
            self._errors,
            lambda error: format_error_row(self.snapshot, error, rows.size.width),
            self._get_placeholder(),
        )
        if pinned_error:
            rows.move_cursor_to_match(lambda error: error.row_id == pinned_error.row_id)
        self._show_error_detail()

    def _show_error_detail(self) -> None:
        error: ErrorRow | None = self.query_one("#errors", Rows).current_item
        title, parts = "", []
        if error:
            task_name = self.snapshot.get_task_name(error.task_id)
            title = f"{error.kind}: {error.agent_id} on {task_name}"
            parts = [format_plain(error.sent, "cyan"), format_plain(error.message)]
        panel = self.query_one(Document)
        panel.set_title(title)
        panel.show_text(render.join_lines(parts), line_index=None)

    def _restart_search(self, error_filter: ErrorFilter) -> None:
        self._filter = error_filter
        self._errors = []
        self._last_scanned_row = None
        self._has_more_pages = True
        self._show_errors()
        self._load_page()

    async def _read_page(self, last_row: int) -> list[ErrorRow]:
        """Query in a thread, since a rare word means a full scan. Cancellation interrupts it."""
        with Session(self.snapshot.session.directory) as session:
            query = asyncio.to_thread(list_errors, session, self._filter, 0, last_row)
            query_task = asyncio.create_task(query)
            try:
                return await asyncio.shield(query_task)
            finally:
                session.interrupt_query()
                await asyncio.gather(query_task, return_exceptions=True)

    @work(exclusive=True)
    async def _load_page(self) -> None:
        newest_row = get_newest_row(self.snapshot.session)
        page = await self._read_page(self._errors[-1].row_id - 1 if self._errors else newest_row)
        self._errors = self._errors + page
        self._has_more_pages = len(page) == PAGE_SIZE
        if self._last_scanned_row is None:
            self._last_scanned_row = newest_row
        self._show_errors()

    @on(Rows.Chosen, "#errors")
    def _open_attempt(self, event: Rows.Chosen) -> None:
        self.post_message(OpenAttempt.from_error(event.item))

    @on(Rows.Moved, "#errors")
    def _select_error(self, event: Rows.Moved) -> None:
        self.selection.select_agent(event.item.agent_id)
        self._show_error_detail()
        if self._has_more_pages and event.rows.cursor > len(self._errors) - _PREFETCH_DISTANCE:
            self._load_page()

    @on(Rows.Moved, "#kinds")
    def _filter_by_kind(self, event: Rows.Moved) -> None:
        self._restart_search(ErrorFilter(event.item.kind, self._filter.query))

    @on(Input.Changed)
    def _filter_by_query(self, event: Input.Changed) -> None:
        self._restart_search(ErrorFilter(self._filter.kind, event.value))

    def action_focus_filter(self) -> None:
        self.query_one(Input).focus()

    @on(Input.Submitted)
    def action_focus_errors(self) -> None:
        self.query_one("#errors").focus()
