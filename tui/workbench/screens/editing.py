"""The screen for a manual edit of an agent, which shows the result of each save."""

from contextlib import AsyncExitStack

from textual import work
from textual.app import ComposeResult, SuspendNotSupported
from textual.binding import Binding
from textual.widgets import Static

from ....core.agents.workspace import Workspace
from ....core.operations.edit import ManualEdit, Trial, open_manual_edit
from ....sessions.manual_edits import RESULTS_FILE
from .. import render
from ..footer import Footer
from ..render import format_line, format_plain
from ..rows import Document
from .dialogs import Question
from .operation_screen import OperationScreen

_TRIAL_WORKER_NAME = "trial"
_PROGRESS_INTERVAL_SECONDS = 0.2
_NO_CHANGES_HINT = "Nothing has changed. Press e for the editor, or edit the directory above."


def _get_trial_style(trial: Trial) -> str:
    if trial.attempt is None:
        return "red"
    return "green" if trial.attempt.solved else ""


class Editing(OperationScreen):
    BINDINGS = [
        Binding("e", "open_editor", "Editor"),
        Binding("t", "choose_task", "Task"),
        Binding("k", "archive_child", "Keep as a child"),
        Binding("escape,q", "discard_edit", "Discard"),
    ]

    def __init__(self, agent: Workspace, task_id: str | None = None) -> None:
        super().__init__()
        self._agent = agent
        self._initial_task_id = task_id
        self.edit: ManualEdit | None = None
        """None until Lean has started."""

    def compose(self) -> ComposeResult:
        yield Static(format_plain(" Starting Lean…"), classes="bar")
        yield Document("Result", "result")
        yield Document("Diff", "diff")
        yield Footer()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self.edit is not None or action == "discard_edit"

    async def open_operation(self, resources: AsyncExitStack) -> None:
        host = self.host
        self.edit = edit = await resources.enter_async_context(
            open_manual_edit(
                host.session_directory,
                host.branch,
                host.sandbox,
                self._agent,
                self._initial_task_id,
            )
        )
        title = (f" Editing a copy of {self._agent.id}", "bold")
        self.query_one(".bar", Static).update(format_line(title, (f"  {edit.directory}", "dim")))
        self._watch_saves(edit)
        self.action_open_editor()

    @work
    async def _watch_saves(self, edit: ManualEdit) -> None:
        self._restart_trial(edit)
        async for _ in edit.watch_saves():
            self._restart_trial(edit)

    def _restart_trial(self, edit: ManualEdit) -> None:
        for worker in self.workers:
            if worker.node is self and worker.name == _TRIAL_WORKER_NAME:
                worker.cancel()
        self.run_worker(self.run_reporting_errors(self._show_trial(edit)), _TRIAL_WORKER_NAME)

    async def _show_trial(self, edit: ManualEdit) -> None:
        result_panel = self.query_one("#result", Document)
        result_panel.set_title(f"Trying it on {edit.task.name}…")
        trial = await edit.run_trial()
        result_panel.set_title(f"Result of the last save, also in {RESULTS_FILE}")
        result_panel.show_text(
            format_plain(trial.format_summary(edit.task), _get_trial_style(trial))
        )
        diff_text = (
            render.format_diff(trial.diff) if trial.diff else format_plain(_NO_CHANGES_HINT, "dim")
        )
        self.query_one("#diff", Document).show_text(diff_text)

    @work
    async def action_open_editor(self) -> None:
        """Trials run while the editor has the terminal, so drawing is suspended meanwhile."""
        assert self.edit
        try:
            with self.app.batch_update(), self.app.suspend():
                await self.run_reporting_errors(self.edit.open_editor())
        except SuspendNotSupported:
            await self.run_reporting_errors(self.edit.open_editor())
        self.app.refresh(layout=True)

    def action_choose_task(self) -> None:
        def switch_task(task_id: str) -> None:
            assert self.edit
            self.edit.select_task(task_id)
            self._restart_trial(self.edit)

        self.host.pick_task("Try each save on", self._agent.id, switch_task)

    @work
    async def action_archive_child(self) -> None:
        edit = self.edit
        assert edit
        result_panel = self.query_one("#result", Document)

        def show_progress() -> None:
            for evaluation in edit.get_progress():
                result_panel.set_title(f"Evaluating: {evaluation.done}/{evaluation.total}")

        timer = self.set_interval(_PROGRESS_INTERVAL_SECONDS, show_progress)
        is_archived = await self.run_reporting_errors(self._archive_and_select_child(edit))
        timer.stop()
        if is_archived:
            self.action_leave()

    async def _archive_and_select_child(self, edit: ManualEdit) -> None:
        member = await edit.archive_child()
        self.host.select_node(member.agent, member.agent)
        self.host.show_notification(
            f"Kept {member.agent}. It solves {member.solved} of {member.total}."
        )
        self._report_remaining_files(edit)

    @work
    async def action_discard_edit(self) -> None:
        edit = self.edit
        if edit and edit.has_changes():
            if not await self.app.push_screen_wait(Question("Discard your edit?", y="Discard")):
                return
            edit.discard_copy()
            self._report_remaining_files(edit)
        elif edit:  # A non-blocking editor may still have the copy open.
            self.host.show_notification(edit.recovery_message, timeout=15)
        self.action_leave()

    def _report_remaining_files(self, edit: ManualEdit) -> None:
        if edit.directory.exists():
            self.host.show_notification(f"Some files stay in {edit.directory}.", "warning")
