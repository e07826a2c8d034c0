"""The requests that a view can post. The main screen or the app handles them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from textual.message import Message

from ...core.reports.error_log import ErrorRow


@dataclass
class ShowView(Message):
    title: str


@dataclass
class OpenSession(Message):
    directory: Path


@dataclass
class OpenAttempt(Message):
    """Open the stepper on one attempt."""

    agent_id: str
    task_id: str
    config_key: str = ""
    """Empty means the branch's attempt configuration."""
    step_number: int = 0

    @classmethod
    def from_error(cls, error: ErrorRow) -> Self:
        return cls(error.agent_id, error.task_id, error.config_key, error.step_number)


class ChooseAttempt(Message):
    """Ask for a task, and open the stepper on the selected agent's attempt at it."""
