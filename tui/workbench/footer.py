"""The active key bindings, on one line.

Textual's own footer mounts a widget for each binding whenever the focus moves, which takes longer
than rendering a whole view.
"""

from typing import NamedTuple

from rich.text import Text
from textual import events
from textual.widget import Widget

from .render import Span, format_line


class _KeyHint(NamedTuple):
    key: str
    key_display: str
    description: str


class Footer(Widget):
    def __init__(self) -> None:
        super().__init__()
        self._hints: list[_KeyHint] = []

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, self._update_hints, immediate=True)

    def _update_hints(self, _: object) -> None:
        hints_by_action: dict[str, _KeyHint] = {}
        for active_binding in self.screen.active_bindings.values():
            binding = active_binding.binding
            if binding.show or binding.action == "command_palette":
                hint = _KeyHint(binding.key, self.app.get_key_display(binding), binding.description)
                hints_by_action.setdefault(binding.action, hint)
        hints = list(hints_by_action.values())
        if hints != self._hints:
            self._hints = hints
            self.refresh()

    def render(self) -> Text:
        spans: list[Span] = []
        for hint in self._hints:
            spans += [(f" {hint.key_display}", "bold yellow"), f" {hint.description}"]
        return format_line(*spans)

    def on_click(self, event: events.Click) -> None:
        end_column = 0
        for hint in self._hints:
            end_column += len(hint.key_display) + len(hint.description) + 2
            if event.x < end_column:
                self.app.simulate_key(hint.key)
                return
