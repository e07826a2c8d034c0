"""Modal dialogs. Each is dismissed with its result, or with None if the user cancels."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.text import Text
from textual import events, on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Button, Input, Label, Markdown, Static, TextArea

from ...errors import EXPECTED_ERRORS
from ..render import format_plain
from ..rows import Rows


class Dialog(ModalScreen[Any]):
    BINDINGS = [Binding("escape", "dismiss", "Cancel")]


class Question(Dialog):
    """Its result is the key of the chosen answer."""

    def __init__(self, question: str, **labels_by_key: str) -> None:
        super().__init__()
        self._question = question
        self._labels_by_key = labels_by_key

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield Static(format_plain(self._question))
            with Horizontal(classes="buttons"):
                for key, label in {**self._labels_by_key, "esc": "Cancel"}.items():
                    yield Button(format_plain(f"{label} ({key})"), id=key, compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.id if event.button.id in self._labels_by_key else None)

    def on_key(self, event: events.Key) -> None:
        if event.key in self._labels_by_key:
            event.stop()
            self.dismiss(event.key)


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    value: str = ""
    hint: str = ""


class Form(Dialog):
    """Its result is that of `submit`, which runs in a thread with the texts by field name.

    If `submit` raises an expected error, the form shows it and stays open.
    """

    def __init__(
        self, title: str, fields: Sequence[Field], submit: Callable[[dict[str, str]], object]
    ) -> None:
        super().__init__()
        self._dialog_title = title
        self._fields = fields
        self._submit = submit
        self._is_submitting = False

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as container:
            container.border_title = format_plain(self._dialog_title)
            for field in self._fields:
                with Horizontal(classes="field"):
                    yield Label(field.label)
                    yield Input(field.value, field.hint, id=field.name, compact=True)
            yield Static(id="form-status")
            with Horizontal(classes="buttons"):
                yield Button("OK (enter)", id="ok", variant="primary", compact=True)
                yield Button("Cancel (esc)", id="cancel", compact=True)

    @on(Button.Pressed, "#cancel")
    def _cancel_form(self) -> None:
        self.dismiss()

    @on(Button.Pressed, "#ok")
    @on(Input.Submitted)
    def _submit_form(self) -> None:
        if not self._is_submitting:
            self._is_submitting = True
            self._run_submit({str(field.id): field.value.strip() for field in self.query(Input)})

    @work
    async def _run_submit(self, texts: dict[str, str]) -> None:
        status_line = self.query_one("#form-status", Static)
        status_line.update(format_plain("Working…", "dim"))
        try:
            self.dismiss(await asyncio.to_thread(self._submit, texts))
        except EXPECTED_ERRORS as error:
            status_line.update(format_plain(str(error), "bold red"))
        self._is_submitting = False


class Picker(Dialog):
    """Its result is one of `items`, which the user filters by typing."""

    BINDINGS = [
        Binding("up", "move_cursor(-1)", show=False),
        Binding("down", "move_cursor(1)", show=False),
        Binding("pageup", "move_cursor(-10)", show=False),
        Binding("pagedown", "move_cursor(10)", show=False),
    ]

    def __init__(self, title: str, items: Sequence[Any], format_row: Callable[[Any], Text]) -> None:
        super().__init__()
        self._dialog_title = title
        self._items = items
        self._format_row = format_row

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog tall") as container:
            container.border_title = format_plain(self._dialog_title)
            yield Input(placeholder="Type to filter. Enter chooses, Esc cancels.", compact=True)
            yield Rows()

    def on_mount(self) -> None:
        self._filter_items()

    @on(Input.Changed)
    def _filter_items(self) -> None:
        words = self.query_one(Input).value.lower().split()
        matches = []
        for item in self._items:
            row_text = self._format_row(item).plain.lower() if words else ""
            if all(word in row_text for word in words):
                matches.append(item)
        self.query_one(Rows).show_items(matches, self._format_row, "Nothing matches.")

    def action_move_cursor(self, offset: int) -> None:
        self.query_one(Rows).action_move_cursor(offset)

    @on(Rows.Chosen)
    @on(Input.Submitted)
    def _choose_item(self) -> None:
        item = self.query_one(Rows).current_item
        if item is not None:
            self.dismiss(item)


class Prompt(Dialog):
    """Its result is a text of any number of lines."""

    BINDINGS = [
        Binding("enter", "submit_text", priority=True),
        Binding("ctrl+j,shift+enter", "insert_newline", priority=True),
    ]

    def __init__(self, title: str, text: str = "") -> None:
        super().__init__()
        self._dialog_title = title
        self._initial_text = text

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog tall") as container:
            container.border_title = format_plain(self._dialog_title)
            container.border_subtitle = "enter runs it · ctrl+j starts a new line · esc cancels"
            yield TextArea(format_plain(self._initial_text).plain, compact=True)

    def on_mount(self) -> None:
        self.query_one(TextArea).select_all()

    def action_insert_newline(self) -> None:
        self.query_one(TextArea).insert("\n")

    def action_submit_text(self) -> None:
        self.dismiss(self.query_one(TextArea).text)


class Help(Dialog):
    BINDINGS = [Binding("question_mark,q", "dismiss", "Close")]

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog tall") as container:
            container.border_title = "Help"
            container.border_subtitle = "↑↓ scroll · esc closes"
            yield Markdown(Path(__file__).with_name("help.md").read_text("utf-8"))
