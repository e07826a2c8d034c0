"""The argument of `improve(editor)`: a copy of the workspace, and the parent's results."""

from typing import Any

from .channel import HostChannel, ModelError, OutOfBudgetError


class EditError(Exception):
    """An edit does not apply."""


class Editor:
    EditError = EditError
    ModelError = ModelError
    OutOfBudgetError = OutOfBudgetError

    def __init__(self, channel: HostChannel, request: dict[str, Any]) -> None:
        self._channel = channel
        self.files: dict[str, str] = request["files"]
        """The child's files by path. The engine validates them when `improve` returns."""
        self.failures: list[dict[str, Any]] = request["failures"]
        """The parent's failed attempts on benchmark tasks."""
        self.lineage: list[dict[str, Any]] = request["lineage"]
        """Each ancestor's intent and score, oldest first, and those of the parent's children."""
        self.note: str = request["note"]
        """The researcher's instructions, if any."""
        self.seed: int = request["seed"]
        """A random seed that differs between a parent's drafts."""
        self.manual: str = request["manual"]
        """The documentation of the runtime that `solve` receives."""

    def read(self, path: str) -> str:
        """Raises `EditError` if there is no file at `path`."""
        if path not in self.files:
            raise EditError(f"there is no {path}; the files are {', '.join(self.files)}")
        return self.files[path]

    def write(self, path: str, text: str) -> None:
        self.files[path] = text

    def replace(self, path: str, old: str, new: str) -> None:
        """Raises `EditError` unless `old` occurs exactly once in the file at `path`."""
        text = self.read(path)
        match_count = text.count(old)
        if not old or match_count != 1:
            raise EditError(f"the text to replace occurs {match_count} times in {path}, not once")
        self.files[path] = text.replace(old, new)

    def delete(self, path: str) -> None:
        """Raises `EditError` if there is no file at `path`."""
        self.read(path)
        del self.files[path]

    def smoke(self) -> str:
        """The reason why the current files fail the smoke test, or empty if they pass."""
        return str(self._channel.call_host("smoke", files=self.files))

    def ask(self, prompt: str | list[dict[str, str]], sample: int = 0) -> str:
        """The model's reply. Raises `ModelError` if that is unusable."""
        return self._channel.ask_model(prompt, sample)
