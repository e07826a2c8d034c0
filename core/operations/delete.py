"""Deletes a session. `reports.edits.describe_unsaved_edits` has the text for a confirmation."""

from dataclasses import dataclass
from pathlib import Path

from ...sessions.session import Session


@dataclass(frozen=True)
class DeleteResult:
    directory: Path
    unsaved_edits: list[Path]
    """Manual edits that the session did not store. They stay on disk."""
    has_remaining_files: bool
    """Whether `directory` still holds files that leanevo did not create."""


def delete_session(session: Session) -> DeleteResult:
    """Close `session` and delete its files. Raises `SessionError` if an engine is running."""
    unsaved_edits = session.list_unsaved_edits()
    session.delete_files()
    has_remaining_files = any(session.directory.glob("*"))
    return DeleteResult(session.directory, unsaved_edits, has_remaining_files)
