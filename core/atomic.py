"""All-or-nothing writes of files and directories."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from .errors import InputError

STAGING_PREFIX = ".leanevo-partial-"


@contextmanager
def _raise_on_termination() -> Iterator[None]:
    """SIGTERM and SIGHUP raise `KeyboardInterrupt`, so that a write is rolled back."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for signal_number in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(signal_number) is signal.SIG_DFL:
                    stack.callback(signal.signal, signal_number, signal.SIG_DFL)
                    signal.signal(signal_number, signal.default_int_handler)
        yield


@contextmanager
def _create_staging_directory(parent: Path) -> Iterator[Path]:
    with _raise_on_termination(), tempfile.TemporaryDirectory("", STAGING_PREFIX, parent) as name:
        yield Path(name)


def _write_contents(file: BinaryIO, data: bytes) -> None:
    """`file` must be unbuffered, so that a failed write is not repeated on `close`."""
    file.seek(0)
    remaining = memoryview(data)
    while remaining:
        remaining = remaining[file.write(remaining) :]
    file.truncate()
    os.fsync(file.fileno())


def create_file(path: Path, data: bytes) -> None:
    """Raises `FileExistsError` if `path` exists, unless it already holds `data`."""
    if path.is_file() and path.read_bytes() == data:
        return
    with _create_staging_directory(path.parent) as staging_directory:
        staged_path = staging_directory / path.name
        with staged_path.open("wb", buffering=0) as file:
            _write_contents(file, data)
        if path.exists(follow_symlinks=False):
            raise FileExistsError(f"{path} exists")
        staged_path.rename(path)


def overwrite_file(path: Path, data: bytes) -> None:
    """Writes in place, which preserves hard links, owner, group, mode and extended attributes.

    An error or a signal restores the old contents. After SIGKILL or a power failure they are in
    `NAME.*.leanevo-backup`, beside the file or, if its directory is read-only, in TMPDIR.
    """
    with _raise_on_termination(), path.open("r+b", buffering=0) as file:
        original = file.readall()
        backup_directory = path.parent if os.access(path.parent, os.W_OK) else None
        descriptor, name = tempfile.mkstemp(
            ".leanevo-backup", f"{path.name[:50]}.", backup_directory
        )
        is_intact = True
        try:
            with os.fdopen(descriptor, "wb", buffering=0) as backup:
                _write_contents(backup, original)
            try:
                is_intact = False
                _write_contents(file, data)
                is_intact = True
            except BaseException:
                _write_contents(file, original)
                is_intact = True
                raise
        except OSError as error:
            if is_intact:
                raise
            raise OSError(f"{path} is incomplete ({error}); restore it from {name}") from error
        finally:
            if is_intact:
                Path(name).unlink()


def _require_empty_directory(path: Path) -> None:
    """A staging directory that a killed process left does not count."""
    if not path.exists():
        return
    entry_names = (entry.name for entry in path.iterdir()) if path.is_dir() else None
    if entry_names is None or not all(name.startswith(STAGING_PREFIX) for name in entry_names):
        raise InputError(f"{path} is not an empty directory. Name a new one.")


def _move_entries(source: Path, destination: Path, last_entry: str) -> None:
    with ExitStack() as rollback:
        for entry in sorted(source.iterdir(), key=lambda entry: entry.name == last_entry):
            target = destination / entry.name
            entry.rename(target)
            rollback.callback(shutil.move, target, entry)
        rollback.pop_all()


@contextmanager
def create_directory(path: Path, last_entry: str) -> Iterator[Path]:
    """Yields a directory whose contents appear at `path` only if the block completes.

    `path` must be missing or empty. An existing directory is filled and not replaced, with
    `last_entry` last, so the presence of that entry implies that the rest is there.
    """
    _require_empty_directory(path)
    path = path.resolve()
    ancestor = next(directory for directory in (path, *path.parents) if directory.exists())
    with _create_staging_directory(ancestor) as staging_directory:
        contents = staging_directory / "contents"
        contents.mkdir()
        yield contents
        _require_empty_directory(path)
        if path.exists():
            _move_entries(contents, path, last_entry)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            contents.rename(path)
