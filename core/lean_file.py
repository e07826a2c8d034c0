"""Reads a user's Lean file."""

from pathlib import Path

from .errors import InputError

MAX_FILE_BYTES = 2 * 2**20


def read_lean_file(path: Path) -> str:
    """Return the text with its byte order mark and line ends unchanged.

    Raises `InputError` if the file is unreadable, over `MAX_FILE_BYTES`, or not text that Lean
    accepts.
    """
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} is over {MAX_FILE_BYTES >> 20} MB. Split it.")
    if data.count(b"\r") > data.count(b"\r\n"):
        raise InputError(f"{path} has lines that end in CR alone, which Lean refuses. Use LF.")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def normalise_source(text: str) -> str:
    """Return `text` as Lean reads it: without a byte order mark, and with LF line ends."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")
