"""The workbench: holds the open session, and routes keys and messages to screens and controls."""

import gc
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NoReturn

from textual import on, work
from textual.app import App, SystemCommand
from textual.filter import LineFilter
from textual.notifications import SeverityLevel
from textual.screen import Screen

from ...core.agents.workspace import Workspace
from ...core.reports.snapshot import Snapshot
from ...sessions.session import Session
from ..errors import EXPECTED_ERRORS
from ..text import escape_control_characters
from . import messages
from .controls import EngineControls
from .main_screen import PALETTE_ACTIONS, MainScreen
from .no_color import ContrastFilter
from .notifications import show_notification
from .selection import Selection
from .views import VIEWS
lazy from . import forms
lazy from .screens.dialogs import Help
lazy from .screens.editing import Editing
lazy from .screens.stepper import Stepper
lazy from .screens.task_picker import create_task_picker

_CONTRAST_FILTER = ContrastFilter()
_GC_THRESHOLD = 50_000
"""A frame allocates thousands of objects, and the default would collect several times in each."""
_BUILTIN_COMMAND_TITLES = ("Theme", "Quit", "Screenshot")


class Workbench(App[str]):
    """Its result is a message to print after it exits."""

    CSS_PATH = "app.tcss"
    TITLE = "leanevo"

    def __init__(
        self,
        session_directory: Path,
        branch: str | None = None,
        sandbox: bool = True,
        on_started: Callable[[Workbench], None] | None = None,
    ) -> None:
        """A `branch` of None is the main branch. `on_started` runs once the first view is shown."""
        super().__init__()
        self.sandbox = sandbox
        self.snapshot = Snapshot(Session(session_directory), branch)
        self.selection = Selection(self.snapshot)
        self._on_started = on_started
        self._main_screen = MainScreen(self.snapshot, self.selection)
        self._controls = EngineControls(self._main_screen, sandbox)

    @property
    def session_directory(self) -> Path:
        return self.snapshot.session.directory

    @property
    def branch(self) -> str:
        return self.snapshot.branch

    def run_to_end(self) -> NoReturn:
        """Run the app, and exit the process with its return code."""
        gc.set_threshold(_GC_THRESHOLD)
        if exit_message := self.run():
            print(escape_control_characters(exit_message), file=sys.stderr)
        sys.exit(self.return_code)

    def get_default_screen(self) -> Screen[None]:
        return self._main_screen

    def get_line_filters(self) -> Sequence[LineFilter]:
        filters = super().get_line_filters()
        return [_CONTRAST_FILTER, *filters] if self.no_color else filters

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        if screen is self._main_screen:
            for action, title, description in PALETTE_ACTIONS:
                yield SystemCommand(title, description, partial(self.run_action, action))
            for index, view in enumerate(VIEWS):
                show_view = partial(self._main_screen.action_show_view, index)
                yield SystemCommand(f"View: {view.title}", f"Key {index + 1}", show_view)
        for command in super().get_system_commands(screen):
            if command.title in _BUILTIN_COMMAND_TITLES:
                yield command

    def on_unmount(self) -> None:
        self.snapshot.session.close()

    def show_notification(
        self, text: str, severity: SeverityLevel = "information", timeout: float | None = None
    ) -> None:
        show_notification(self, text, severity, timeout)

    def select_node(self, node_key: str, agent_id: str) -> None:
        self.selection.select_node(node_key, agent_id)

    async def open_session(self, directory: Path, branch: str | None = None) -> None:
        """Show `branch` of the session in `directory`, or report why it cannot be opened."""
        try:
            snapshot = Snapshot(Session(directory), branch)
        except EXPECTED_ERRORS as error:
            self.show_notification(str(error), "error")
            return
        previous_session = self.snapshot.session
        self.snapshot, self.selection = snapshot, Selection(snapshot)
        await self._main_screen.replace_snapshot(snapshot, self.selection)
        previous_session.close()

    def pick_task(self, title: str, agent_id: str, on_chosen: Callable[[str], None]) -> None:
        """Ask for a task, and call `on_chosen` with its id unless the user cancels."""
        picker = create_task_picker(title, self.snapshot, agent_id)
        self.push_screen(picker, lambda task_id: on_chosen(task_id) if task_id else None)

    def open_stepper(
        self, agent: str | Workspace, task_id: str, config_key: str = "", step_number: int = 0
    ) -> None:
        """Open the stepper. An empty `config_key` means the branch's attempt configuration."""
        workspace = self.snapshot.load_workspace(agent) if isinstance(agent, str) else agent
        self.push_screen(Stepper(workspace, task_id, config_key, step_number))

    @on(MainScreen.Started)
    def _run_start_callback(self) -> None:
        if self._on_started:
            self._on_started(self)

    @on(messages.OpenSession)
    async def _open_requested_session(self, message: messages.OpenSession) -> None:
        await self.open_session(message.directory)

    @on(messages.OpenAttempt)
    def _open_requested_attempt(self, message: messages.OpenAttempt) -> None:
        self.open_stepper(
            message.agent_id, message.task_id, message.config_key, message.step_number
        )

    @on(messages.ChooseAttempt)
    def action_step(self) -> None:
        agent_id = self.selection.agent_id
        self.pick_task(
            f"Step through {agent_id} on", agent_id, partial(self.open_stepper, agent_id)
        )

    def action_edit(self, task_id: str | None = None) -> None:
        self.push_screen(Editing(self.snapshot.load_workspace(self.selection.agent_id), task_id))

    def action_help(self) -> None:
        self.push_screen(Help())

    @work
    async def action_toggle_pause(self) -> None:
        await self._controls.toggle_pause(self.snapshot)

    @work
    async def action_advance(self) -> None:
        await self._controls.advance_branch(self.snapshot)

    @work
    async def action_stop(self) -> None:
        await self._controls.stop_engine(self.snapshot)

    @work
    async def action_edit_budget(self) -> None:
        await self._controls.edit_budget(self.snapshot)

    @work
    async def action_fork(self) -> None:
        form = forms.create_fork_form(self.snapshot, self.selection.agent_id, self.sandbox)
        if fork := await self.push_screen_wait(form):
            await self.open_session(self.session_directory, fork.branch)
            self.show_notification(
                f"You are on the new branch {fork.branch}. Press b to switch branches."
            )
            if not fork.running:
                await self._controls.resume_branch(self.snapshot)

    @work
    async def action_new_session(self) -> None:
        if directory := await self.push_screen_wait(forms.create_session_form(self.sandbox)):
            await self.open_session(directory)

    async def action_next_branch(self) -> None:
        names = self.snapshot.list_branch_names()
        if len(names) == 1:
            self.show_notification("This is the only branch. Press f to fork one.")
            return
        next_index = (names.index(self.branch) + 1) % len(names)
        await self.open_session(self.session_directory, names[next_index])

    async def action_quit(self) -> None:
        self.run_worker(self._controls.quit_workbench(self.snapshot), group="quit", exclusive=True)
