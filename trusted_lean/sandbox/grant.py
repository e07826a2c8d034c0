"""A revocable permission for one confined program to use child processes and temporary files.

The kernel suspends each system call that needs the permission until the engine resumes it through
a seccomp listener. Once the listener is closed those calls fail, and nothing can open it again.
"""

import asyncio
import fcntl
import os
import re
import select
import socket
import struct
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

_RECEIVE_NOTIFICATION, _SEND_RESPONSE = 0xC0502100, 0xC0182101
_NOTIFICATION_SIZE, _CONTINUE_FLAG = 80, 1
_DENIAL = re.compile(r"not permitted|not implemented|permission denied", re.IGNORECASE)


def may_need_grant(error: str, source_text: str) -> bool:
    """Whether the sandbox may have caused `error`. `try bv_decide` hides its denial."""
    return bool(_DENIAL.search(error)) or "bv_decide" in source_text


class SubprocessGrant:
    """Valid inside its `with` block. The program may run the system's programs and those in
    `program_directory`, which inherit its confinement, and write to one temporary directory."""

    def __init__(self, program_directory: Path) -> None:
        self._program_directory = program_directory
        self._loop = asyncio.get_running_loop()
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        directory = TemporaryDirectory(prefix="leanevo-", ignore_cleanup_errors=True)
        self.temporary_directory = self._cleanup.enter_context(directory)
        self._engine_socket, self.launcher_socket = socket.socketpair()
        self._cleanup.enter_context(self._engine_socket)
        self._cleanup.enter_context(self.launcher_socket)
        self._loop.add_reader(self._engine_socket, self._receive_listener)
        self._cleanup.callback(self._loop.remove_reader, self._engine_socket)
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def describe_for_launcher(self) -> dict[str, Any]:
        return {
            "socket": self.launcher_socket.fileno(),
            "execute": [str(self._program_directory), "/bin", "/usr/bin"],
            "write": [self.temporary_directory, os.devnull],
        }

    def _receive_listener(self) -> None:
        self._loop.remove_reader(self._engine_socket)
        _, (listener,), _, _ = socket.recv_fds(self._engine_socket, 1, 1)
        os.set_inheritable(listener, False)
        self._cleanup.callback(os.close, listener)
        self._loop.add_reader(listener, self._resume_call, listener)
        self._cleanup.callback(self._loop.remove_reader, listener)

    def _resume_call(self, listener: int) -> None:
        poller = select.poll()
        poller.register(listener, select.POLLIN)
        events = dict(poller.poll(0)).get(listener, 0)
        if events & select.POLLHUP:
            self._loop.remove_reader(listener)
        elif events & select.POLLIN:  # Receiving blocks when no call is pending.
            notification = bytearray(_NOTIFICATION_SIZE)
            with suppress(FileNotFoundError):  # The caller was interrupted or killed.
                fcntl.ioctl(listener, _RECEIVE_NOTIFICATION, notification)
                response = notification[:8] + struct.pack("qiI", 0, 0, _CONTINUE_FLAG)
                fcntl.ioctl(listener, _SEND_RESPONSE, response)
