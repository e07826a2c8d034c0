"""The two lines above every view: the branch's status, and a tab for each view."""

from collections.abc import Sequence

from rich.text import Text
from textual import events
from textual.widget import Widget

from ...core.reports.snapshot import Snapshot
from .messages import ShowView
from .render import Span, format_line, join_lines

_STATE_MARKERS = {
    "running": ("▶", "bold green"),
    "paused": ("‖", "bold yellow"),
    "finished": ("✓", "bold"),
    "failed": ("✗", "bold red"),
    "interrupted": ("✗", "bold red"),
}
_TAB_ROW = 1


def _format_status(snapshot: Snapshot) -> Text:
    marker, style = _STATE_MARKERS.get(snapshot.state, ("■", "bold yellow"))
    generation = snapshot.generations[-1].number if snapshot.generations else 0
    return format_line(
        (f" {snapshot.session.name[:24]}/{snapshot.branch[:24]}  ", "bold"),
        (f"{marker} {snapshot.state}", style),
        f"  generation {generation}/{snapshot.settings.generations}  champion ",
        (snapshot.champion_id or "–", "bold yellow"),
        ("" if snapshot.settings.sandbox else "  no sandbox", "bold red"),
    )


class Header(Widget):
    def __init__(self, view_titles: Sequence[str]) -> None:
        super().__init__()
        self._view_titles = view_titles
        self._tab_labels = [f" {number} {title} " for number, title in enumerate(view_titles, 1)]
        self._text = Text()

    def show_status(self, snapshot: Snapshot, view_index: int) -> None:
        tabs: list[Span] = list(self._tab_labels)
        tabs[view_index] = (self._tab_labels[view_index], "bold reverse")
        text = join_lines([_format_status(snapshot), format_line(*tabs)])
        if text != self._text:
            self._text = text
            self.refresh()

    def render(self) -> Text:
        return self._text

    def on_click(self, event: events.Click) -> None:
        if event.y != _TAB_ROW:
            return
        end_column = 0
        for title, label in zip(self._view_titles, self._tab_labels, strict=True):
            end_column += len(label)
            if event.x < end_column:
                self.post_message(ShowView(title))
                return
