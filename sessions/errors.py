"""Errors whose message is written for the user."""

import errno
import sqlite3

STORAGE_ERRORS = (OSError, sqlite3.Error)
_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class SessionError(Exception):
    """A session cannot be opened or changed as asked. The message names the cause and the fix."""


def explain_storage_error(error: Exception) -> str:
    """Return the cause of one of `STORAGE_ERRORS`, and what the user can do about it."""
    sqlite_error_name = getattr(error, "sqlite_errorname", "")
    if sqlite_error_name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return f"The session's file is damaged ({error}), and is left as it is. Restore a copy."
    is_disk_full = getattr(error, "errno", 0) in _DISK_FULL_ERRNOS
    if is_disk_full or sqlite_error_name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return (
            f"The disk is full or failing ({error}). Nothing stored is lost: free disk space, "
            "then run the command again."
        )
    return f"A file cannot be read or written: {error}. Check the disk and its permissions."
