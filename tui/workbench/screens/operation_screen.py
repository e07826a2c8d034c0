"""The base of screens that keep an operation open, with Lean processes apart from the engine's."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Protocol, cast

from textual import work
from textual.notifications import SeverityLevel
from textual.screen import Screen

from ...errors import EXPECTED_ERRORS


class ScreenHost(Protocol):
    """What these screens use of the workbench."""

    @property
    def session_directory(self) -> Path: ...

    @property
    def branch(self) -> str: ...

    @property
    def sandbox(self) -> bool: ...

    def show_notification(
        self, text: str, severity: SeverityLevel = ..., timeout: float = ...
    ) -> None: ...

    def select_node(self, node_key: str, agent_id: str) -> None: ...

    def pick_task(self, title: str, agent_id: str, on_chosen: Callable[[str], None]) -> None: ...


class OperationScreen(Screen[None]):
    def __init__(self) -> None:
        super().__init__()
        self._leave_requested = asyncio.Event()

    @property
    def host(self) -> ScreenHost:
        return cast(ScreenHost, self.app)

    def on_mount(self) -> None:
        self._run_operation()

    async def open_operation(self, resources: AsyncExitStack) -> None:
        """Open the screen's operation on `resources`, which is closed when the user leaves."""
        raise NotImplementedError

    async def run_reporting_errors(self, job: Awaitable[object]) -> bool:
        """Return whether `job` succeeded. An expected error is shown as a notification."""
        try:
            await job
        except EXPECTED_ERRORS as error:
            self.host.show_notification(str(error), "error")
            return False
        return True

    def action_leave(self) -> None:
        self._leave_requested.set()

    @work(group="operation")
    async def _run_operation(self) -> None:
        await self.run_reporting_errors(self._keep_operation_open())
        self.dismiss()

    async def _keep_operation_open(self) -> None:
        async with AsyncExitStack() as resources:
            try:
                await self.open_operation(resources)
                self.refresh_bindings()
                await self._leave_requested.wait()
            finally:
                workers = self.workers.cancel_group(self, "default")
                await asyncio.gather(*(worker.wait() for worker in workers), return_exceptions=True)
