"""The screen that steps through one attempt, recorded or live."""

from collections.abc import Awaitable
from contextlib import AsyncExitStack

from rich.text import Text
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.widgets import Static

from ....core.agents.workspace import Workspace
from ....core.operations.step import ALL_STEPS, EDITABLE_CALLS, AttemptStepper, open_stepper
from ....sessions.records import Step
from .. import render
from ..footer import Footer
from ..render import format_line, format_plain
from ..rows import Document, Rows
from . import step_text
from .dialogs import Help, Prompt
from .operation_screen import OperationScreen


class Stepper(OperationScreen):
    BINDINGS = [
        Binding("left", "move_by(-1)", "Back", priority=True),
        Binding("right", "move_by(1)", "Step", priority=True),
        Binding("n", "find_next_error", "Error"),
        Binding("c", "run_to_end", "Continue"),
        Binding("e", "change_step", "Change"),
        Binding("t", "try_tactic", "Try"),
        Binding("l", "rerun_live", "Live", show=False),
        Binding("question_mark", "show_help", "Help"),
        Binding("escape,q", "leave", "Close"),
    ]

    def __init__(
        self, agent: Workspace, task_id: str, config_key: str = "", step_index: int = 0
    ) -> None:
        super().__init__()
        self._agent = agent
        self._task_id = task_id
        self._config_key = config_key
        self._step_index = step_index
        self._open_stepper: AttemptStepper | None = None

    @property
    def _stepper(self) -> AttemptStepper:
        assert self._open_stepper, "check_action disables the actions until Lean has started"
        return self._open_stepper

    @property
    def _current_step(self) -> Step | None:
        """None on the last row, which shows the verdict."""
        steps = self._stepper.steps
        return steps[self._step_index] if self._step_index < len(steps) else None

    def compose(self) -> ComposeResult:
        yield Static(format_plain(" Starting Lean…"), classes="bar")
        with Horizontal():
            with Vertical(id="left"):
                yield Rows("Steps", "steps")
                yield Document("Goal", "goal")
            yield Document("Step", "step")
        yield Document("Agent", "code")
        yield Footer()

    async def open_operation(self, resources: AsyncExitStack) -> None:
        host = self.host
        self._open_stepper = await resources.enter_async_context(
            open_stepper(
                host.session_directory,
                host.branch,
                host.sandbox,
                self._agent,
                self._task_id,
                self._config_key,
            )
        )
        self._go_to_step(self._step_index)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self._open_stepper is not None or action == "leave"

    @work(exclusive=True)
    async def _go_to_step(
        self, index: int, preparation: Awaitable[int | None] | None = None
    ) -> None:
        """`preparation` runs first. If it returns an index, that replaces `index`."""
        stepper = self._stepper
        if stepper.is_live and (preparation or index >= len(stepper.steps)):
            self.query_one("#step", Document).set_title("Running…")
        await self.run_reporting_errors(self._run_and_show_step(index, preparation))

    async def _run_and_show_step(
        self, index: int, preparation: Awaitable[int | None] | None
    ) -> None:
        """Show the step from its record at once, and again when Lean has returned its detail."""
        stepper = self._stepper
        prepared_index = await preparation if preparation else None
        target_index = max(0, index if prepared_index is None else prepared_index)
        await stepper.run_to_step(target_index + 1)
        self._step_index = min(target_index, len(stepper.steps))
        self._show_step_list()
        self._show_title_bar()
        self._show_recorded_step()
        detail = await stepper.get_step_detail(self._step_index)
        target_line_index = detail.goal.rpartition("⊢")[0].count("\n")
        self.query_one("#goal", Document).show_text(
            render.format_code(detail.goal, ".lean"), target_line_index
        )
        if step := self._current_step:
            self.query_one("#step", Document).show_text(step_text.format_step(step, detail))

    def _show_step_list(self) -> None:
        stepper = self._stepper
        last_row = ("    ⚑ verdict", "bold") if stepper.verdict else ("    … → runs on", "dim")

        def format_row(step: Step | None) -> Text:
            if step is None:
                return format_line(last_row)
            return step_text.format_step_row(step, step.number in stepper.changes)

        rows = self.query_one(Rows)
        rows.show_items([*stepper.steps, None], format_row)
        rows.set_cursor(self._step_index)

    def _show_title_bar(self) -> None:
        stepper = self._stepper
        steps_so_far = stepper.steps[: self._step_index + 1]
        cost = f"{sum(step.heartbeats for step in steps_so_far):,} heartbeats"
        if tokens := sum(step.tokens for step in steps_so_far):
            cost += f", {tokens:,} tokens"
        mode = ("live, not scored", "cyan") if stepper.is_live else ("recorded", "dim")
        title = (f" {self._agent.id} on {stepper.task.name}", "bold")
        notice = (" Held out, counted:" if stepper.is_held_out else "", "bold yellow")
        self.query_one(".bar", Static).update(format_line(notice, title, "  ", mode, f"  {cost}"))

    def _show_recorded_step(self) -> None:
        step = self._current_step
        panel = self.query_one("#step", Document)
        if step:
            cost = f"{step.tokens:,} tokens" if step.tokens else f"{step.heartbeats:,} heartbeats"
            panel.set_title(f"Step {step.number + 1}: {step.call}, {cost}")
            panel.show_text(step_text.format_step(step, None))
        elif verdict := self._stepper.verdict:
            panel.set_title("Verdict")
            panel.show_text(step_text.format_verdict(verdict))
        self._show_source(step.place if step else "")

    def _show_source(self, location: str) -> None:
        """`location` is `file:line:function`, or empty after the agent has returned."""
        file_name, _, rest = location.partition(":")
        line_number = rest.partition(":")[0]
        if file_name in self._agent.files and line_number.isdecimal():
            title = f"{file_name}:{line_number}"
            marked_index = int(line_number) - 1
        else:
            file_name = "agent.py"
            title = "`solve` has returned"
            marked_index = -1
        source_lines = render.format_code(self._agent.files[file_name], file_name).split("\n")
        rows = []
        for index, source_line in enumerate(source_lines):
            rows.append(
                format_plain("▶" if index == marked_index else " ", "bold yellow") + source_line
            )
        panel = self.query_one("#code", Document)
        panel.set_title(title)
        panel.show_text(render.join_lines(rows), max(0, marked_index))

    @on(Rows.Moved)
    def _follow_cursor(self, event: Rows.Moved) -> None:
        self._go_to_step(event.rows.cursor)

    def action_move_by(self, offset: int) -> None:
        self._go_to_step(self._step_index + offset)

    def action_run_to_end(self) -> None:
        self._go_to_step(ALL_STEPS)

    def action_find_next_error(self) -> None:
        self._go_to_step(0, self._stepper.find_next_error(self._step_index))

    def action_rerun_live(self) -> None:
        self._go_to_step(0, self._stepper.rerun_from_step())

    def action_show_help(self) -> None:
        self.app.push_screen(Help())

    def action_change_step(self) -> None:
        step = self._current_step
        if not step or step.call not in EDITABLE_CALLS:
            self.host.show_notification(
                "Go to a step that sends a tactic, a proof or a prompt to change it."
            )
            return

        def apply_change(text: str | None) -> None:
            if text is not None:
                self._go_to_step(step.number, self._stepper.rerun_from_step(step.number, text))

        if step.call == "ask":
            prompt = Prompt("Change the model's reply, and go on live", step.answer)
        else:
            prompt = Prompt("Change what is sent to Lean, and go on live", step.sent)
        self.app.push_screen(prompt, apply_change)

    def action_try_tactic(self) -> None:
        def start_tactic(tactics: str | None) -> None:
            if tactics:
                job = self.run_reporting_errors(self._show_tactic_result(tactics))
                self.run_worker(job, exclusive=True)

        self.app.push_screen(Prompt("Try a tactic on this goal"), start_tactic)

    async def _show_tactic_result(self, tactics: str) -> None:
        detail = await self._stepper.get_step_detail(self._step_index, tactics)
        remark = "" if detail.goals_left else "No goals are left. Only the judge gives a verdict."
        panel = self.query_one("#step", Document)
        panel.set_title("Your tactic, apart from the attempt")
        panel.show_text(
            render.join_lines(step_text.format_lean_result(tactics, "", detail, remark))
        )
