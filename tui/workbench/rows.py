"""A list and a text panel that render only their visible lines, however many they have."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from .render import format_plain


class Panel(ScrollView, can_focus=True):
    """A titled panel that renders Rich text line by line, and never interprets markup."""

    def __init__(self, title: str = "", id: str | None = None) -> None:
        super().__init__(id=id, classes="panel")
        self._title_text: str | None = None
        self.set_title(title)

    def set_title(self, title: str) -> None:
        if title != self._title_text:
            self._title_text = title
            self.border_title = format_plain(title)

    def _render_strip(self, text: Text, style: Style | None = None) -> Strip:
        console = self.app.console
        base_style = self.rich_style + style
        strip = Strip(text.render(console)).apply_style(base_style + console.get_style(text.style))
        return strip.adjust_cell_length(self.scrollable_content_region.width, base_style)


class Rows(Panel):
    """A list with a cursor, and optionally a fixed header line."""

    COMPONENT_CLASSES = {"rows--cursor"}
    BINDINGS = [
        Binding("up,k", "move_cursor(-1)", "Up", show=False),
        Binding("down,j", "move_cursor(1)", "Down", show=False),
        Binding("pageup", "move_page(-1)", "Page up", show=False),
        Binding("pagedown", "move_page(1)", "Page down", show=False),
        Binding("home,g", "move_cursor(-1000000000)", "First", show=False),
        Binding("end,G", "move_cursor(1000000000)", "Last", show=False),
        Binding("enter", "choose_item", "Open", show=False),
    ]

    @dataclass
    class Moved(Message):
        """The user moved the cursor."""

        rows: Rows
        item: Any

        @property
        def control(self) -> Rows:
            return self.rows

    class Chosen(Moved):
        """The user pressed Enter on a row, or double-clicked it."""

    def __init__(self, title: str = "", id: str | None = None, header: str = "") -> None:
        super().__init__(title, id)
        self.items: Sequence[Any] = []
        self.cursor = 0
        self.header: Text | None = format_plain(header, "dim") if header else None
        self._format_row: Callable[[Any], Text] = format_plain
        self._placeholder = ""

    @property
    def current_item(self) -> Any:
        """The item under the cursor, or None if there are no items."""
        return self.items[self.cursor] if self.items else None

    @property
    def _header_height(self) -> int:
        return 0 if self.header is None else 1

    def show_items(
        self, items: Sequence[Any], format_row: Callable[[Any], Text], placeholder: str = ""
    ) -> None:
        """Replace the items. The cursor keeps its index. `placeholder` stands for an empty list."""
        self.items, self._format_row, self._placeholder = items, format_row, placeholder
        self.virtual_size = Size(1, len(items) + self._header_height)
        self.set_cursor(self.cursor)
        self.refresh()

    def set_cursor(self, index: int) -> None:
        """Move the cursor to `index`, clamped to the items, without posting `Moved`."""
        index = max(0, min(index, len(self.items) - 1))
        if index == self.cursor:
            return
        previous_index, self.cursor = self.cursor, index
        self._scroll_to_cursor()
        self.refresh_line(previous_index + self._header_height)
        self.refresh_line(index + self._header_height)

    def move_cursor_to_match(self, predicate: Callable[[Any], bool]) -> None:
        """Move the cursor to the first item that satisfies `predicate`, if there is one."""
        for index, item in enumerate(self.items):
            if predicate(item):
                self.set_cursor(index)
                return

    def _scroll_to_cursor(self) -> None:
        region = Region(0, self.cursor, 1, 1 + self._header_height)
        self.scroll_to_region(region, animate=False, force=True, immediate=True)

    def _get_index_at(self, y: int) -> int:
        return y - self._header_height + round(self.scroll_y)

    def on_resize(self) -> None:
        self._scroll_to_cursor()

    def _render_placeholder_line(self, index: int) -> Strip:
        width = max(1, self.scrollable_content_region.width - 1)
        lines = format_plain(self._placeholder, "dim").wrap(self.app.console, width)
        return self._render_strip(Text(" ") + lines[index] if index < len(lines) else Text())

    def render_line(self, y: int) -> Strip:
        if self.header is not None and y == 0:
            return self._render_strip(Text(" ") + self.header)
        index = self._get_index_at(y)
        if not self.items:
            return self._render_placeholder_line(index)
        if index >= len(self.items):
            return self._render_strip(Text())
        row = self._format_row(self.items[index])
        if index != self.cursor:
            return self._render_strip(Text(" ") + row)
        return self._render_strip(Text("▸") + row, self.get_component_rich_style("rows--cursor"))

    def action_move_cursor(self, offset: int) -> None:
        self.set_cursor(self.cursor + offset)
        if self.items:
            self.post_message(self.Moved(self, self.current_item))

    def action_move_page(self, direction: int) -> None:
        page_height = max(1, self.size.height - 1 - self._header_height)
        self.action_move_cursor(direction * page_height)

    def action_choose_item(self) -> None:
        if self.items:
            self.post_message(self.Chosen(self, self.current_item))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if not offset or offset.y < self._header_height:
            return
        index = self._get_index_at(offset.y)
        if index < len(self.items):
            self.action_move_cursor(index - self.cursor)
            if event.chain > 1:
                self.action_choose_item()


class Document(Panel):
    """Text that wraps and scrolls."""

    def __init__(self, title: str = "", id: str | None = None) -> None:
        super().__init__(title, id)
        self.text = Text()
        self._wrapped_lines: list[Text] = []
        self._wrap_width = 0

    def show_text(self, text: Text, line_index: int | None = 0) -> None:
        """Replace the text, and scroll to its line `line_index`. None keeps the scroll position."""
        if text == self.text and line_index is None:
            return
        self.text = text
        wrapped_index = self._wrap_text(line_index or 0)
        if line_index is not None:
            y = max(0, wrapped_index - self.size.height // 3)
            self.scroll_to(y=y, animate=False, immediate=True, force=True)

    def _wrap_text(self, line_index: int = 0) -> int:
        """Wrap the text, and return the index of the first wrapped line of line `line_index`."""
        self._wrap_width = self.size.width or self._wrap_width
        width = max(10, self._wrap_width - 1)
        wrapped_index = 0
        self._wrapped_lines = []
        for index, text_line in enumerate(self.text.split("\n", allow_blank=True)):
            if index == line_index:
                wrapped_index = len(self._wrapped_lines)
            text_line.expand_tabs(4)
            if text_line.cell_len > width:
                self._wrapped_lines += text_line.wrap(self.app.console, width)
            else:
                self._wrapped_lines.append(text_line)
        self.virtual_size = Size(1, len(self._wrapped_lines))
        self.refresh()
        return wrapped_index

    def on_resize(self) -> None:
        if self.size.width not in (0, self._wrap_width):
            self._wrap_text()

    def render_line(self, y: int) -> Strip:
        index = y + round(self.scroll_y)
        lines = self._wrapped_lines
        return self._render_strip(lines[index] if index < len(lines) else Text())
