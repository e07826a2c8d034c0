"""The list of named sessions, from which one is opened, started or deleted."""

import time
from pathlib import Path

from rich.text import Text
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding

from ....core.operations.delete import delete_session
from ....core.reports.edits import describe_unsaved_edits
from ....core.reports.session_list import SessionRow, list_sessions
from ....core.reports.snapshot import Snapshot
from ....sessions.directories import get_sessions_directory
from ....sessions.session import Session
from ...errors import EXPECTED_ERRORS
from ..messages import OpenSession
from ..notifications import run_in_thread, show_notification
from ..render import format_line
from ..rows import Rows
from ..screens.dialogs import Question
from ..selection import Selection
from .view import View

_POLL_INTERVAL_SECONDS = 2
_MIN_LISTING_INTERVAL_SECONDS = 1


class SessionsView(View):
    BINDINGS = [
        Binding("a", "app.new_session", "New"),
        Binding("d,delete", "delete_session", "Delete"),
    ]

    def __init__(self, snapshot: Snapshot, selection: Selection) -> None:
        super().__init__(snapshot, selection)
        self._last_listing_time = 0.0

    def compose(self) -> ComposeResult:
        header = f"  {'session':<28} {'state':<12} generation agents"
        yield Rows(f"Sessions in {get_sessions_directory()}. Enter opens one", header=header)

    def on_mount(self) -> None:
        # Other sessions change without any write to the open one.
        self.set_interval(_POLL_INTERVAL_SECONDS, self.show_snapshot)

    def show_snapshot(self) -> None:
        elapsed_seconds = time.monotonic() - self._last_listing_time
        if self.display and elapsed_seconds > _MIN_LISTING_INTERVAL_SECONDS:
            self._show_sessions()

    def _show_sessions(self) -> None:
        self._last_listing_time = time.monotonic()
        rows = self.query_one(Rows)
        if rows.current_item:
            cursor_directory = rows.current_item.directory
        else:
            cursor_directory = str(self.snapshot.session.directory)
        sessions = sorted(list_sessions(), key=lambda row: row.name)
        rows.show_items(
            sessions, self._format_row, "No session has a name yet. Press a to start one."
        )
        rows.move_cursor_to_match(lambda row: row.directory == cursor_directory)

    def _is_open(self, row: SessionRow) -> bool:
        return Path(row.directory) == self.snapshot.session.directory

    def _format_row(self, row: SessionRow) -> Text:
        text = f"{row.name:<28} {row.state:<12} {row.generation:>10} {row.agent_count:>6}"
        return format_line((f"● {text}", "bold") if self._is_open(row) else f"  {text}")

    @on(Rows.Chosen)
    def _open_session(self, event: Rows.Chosen) -> None:
        self.post_message(OpenSession(Path(event.item.directory)))

    @work
    async def action_delete_session(self) -> None:
        row: SessionRow | None = self.query_one(Rows).current_item
        if row is None:
            return
        if self._is_open(row):
            text = "This session is open. Open another, then delete this one."
            show_notification(self, text, "warning")
            return
        try:
            session = Session(Path(row.directory))
        except EXPECTED_ERRORS as error:
            show_notification(self, str(error), "error")
            return
        with session:
            question = f"Delete {row.name} and all its branches permanently?"
            prompt = f"{question}\n{describe_unsaved_edits(session)}".strip()
            if await self.app.push_screen_wait(Question(prompt, y="Delete")):
                await run_in_thread(self, lambda: delete_session(session))
        self._show_sessions()
