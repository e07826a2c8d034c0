"""The user's commands to the engine. Each calls an operation in a thread, and reports its error."""

from collections.abc import Callable

from ...core.reports.snapshot import Snapshot
from ...sessions.session import Session
from .main_screen import MainScreen
from .notifications import run_in_thread, show_notification
lazy from ...core.operations import control
lazy from . import forms
lazy from .screens.dialogs import Question

_BUDGET_EXHAUSTED_STATES = ("finished", "capped")


class EngineControls:
    """Its methods wait for dialogs, so they must run in a Textual worker."""

    def __init__(self, screen: MainScreen, sandbox: bool) -> None:
        self._screen = screen
        self._sandbox = sandbox

    async def _run_operation(
        self, snapshot: Snapshot, operation: Callable[[Session], None]
    ) -> None:
        def run_with_new_connection() -> None:
            with Session(snapshot.session.directory) as session:
                operation(session)

        await run_in_thread(self._screen, run_with_new_connection)
        self._screen.poll_store()

    async def resume_branch(self, snapshot: Snapshot) -> None:
        await self._run_operation(
            snapshot, lambda session: control.resume_branch(session, snapshot.branch, self._sandbox)
        )

    async def toggle_pause(self, snapshot: Snapshot) -> None:
        """Pause or resume the branch. If its budget is exhausted, ask for a new one."""
        if snapshot.state == "running":
            await self._run_operation(
                snapshot, lambda session: control.pause_branch(session, snapshot.branch)
            )
        elif snapshot.state in _BUDGET_EXHAUSTED_STATES:
            await self.edit_budget(snapshot)
        else:
            show_notification(self._screen, "Resuming…")
            await self.resume_branch(snapshot)

    async def advance_branch(self, snapshot: Snapshot) -> None:
        show_notification(self._screen, "Running one generation…")
        await self._run_operation(
            snapshot,
            lambda session: control.advance_branch(session, snapshot.branch, self._sandbox),
        )

    async def stop_engine(self, snapshot: Snapshot) -> None:
        await self._run_operation(snapshot, lambda session: control.stop_branches(session, None))

    async def edit_budget(self, snapshot: Snapshot) -> None:
        """Show the budget form, and resume a branch that had exhausted its budget."""
        was_exhausted = snapshot.state in _BUDGET_EXHAUSTED_STATES
        is_saved = await self._screen.app.push_screen_wait(forms.create_budget_form(snapshot))
        if is_saved and was_exhausted:
            await self.resume_branch(snapshot)

    async def quit_workbench(self, snapshot: Snapshot) -> None:
        """Exit the app. If an engine is running, first ask whether to stop it."""
        app, session = self._screen.app, snapshot.session
        if not session.has_engine:
            app.exit()
            return
        question = Question("The engine is running.", l="Leave it running", s="Stop it")
        match await app.push_screen_wait(question):
            case "s":
                await self.stop_engine(snapshot)
                app.exit()
            case "l":
                app.exit(
                    f"The engine keeps running. `leanevo tui {session.directory}` attaches again."
                )
