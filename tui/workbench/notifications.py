"""Shows notifications, including the errors of background operations."""

import asyncio
from collections.abc import Callable

from textual.dom import DOMNode
from textual.notifications import SeverityLevel

from ..errors import EXPECTED_ERRORS
from ..text import escape_control_characters


def show_notification(
    node: DOMNode, text: str, severity: SeverityLevel = "information", timeout: float | None = None
) -> None:
    """Show `text` literally, in the app of `node`. By default an error stays longer."""
    timeout = timeout or (10 if severity == "error" else 4)
    message = escape_control_characters(text)
    node.app.notify(message, severity=severity, markup=False, timeout=timeout)


async def run_in_thread(node: DOMNode, operation: Callable[[], object]) -> None:
    """Run `operation` without blocking the screen, and show an expected error as a notification."""
    try:
        await asyncio.to_thread(operation)
    except EXPECTED_ERRORS as error:
        show_notification(node, str(error), "error")
