"""Confines itself, then executes a native program. Its one argument is a JSON object."""

import json
import os
import struct
import sys
lazy import socket

from . import linux


def _confine_process(read: list[str], execute: list[str]) -> None:
    linux.restrict_files(read, execute)
    linux.restrict_system_calls(linux.build_seccomp_filter(native=True))


def _confine_with_grant(
    read: list[str], execute: list[str], write: list[str], grant_socket: int
) -> None:
    """Sends the seccomp listener to the engine, and keeps no copy of it."""
    with socket.socket(fileno=grant_socket) as engine:
        linux.restrict_files(read, execute, write=write)
        program = linux.build_seccomp_filter(native=True, grant_socket=grant_socket)
        listener = linux.restrict_system_calls(program, create_listener=True)
        rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", listener))
        engine.sendmsg([b"\0"], [rights])
        os.close(listener)


def main() -> None:
    config = json.loads(sys.argv[1])
    program = config["command"][0]
    linux.die_with_parent(config["parent"])
    linux.restrict_resources(config["memory"])
    if config["confine"]:
        read, execute = (
            [*config["read"], *linux.list_library_paths()],
            [program, *linux.list_loaders()],
        )
        if grant := config["grant"]:
            _confine_with_grant(read, execute + grant["execute"], grant["write"], grant["socket"])
        else:
            _confine_process(read, execute)
    os.execve(program, config["command"], config["environment"])


if __name__ == "__main__":
    main()
