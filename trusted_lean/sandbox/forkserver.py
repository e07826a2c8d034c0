"""A warm, bare interpreter that forks one confined process for each agent run.

Commands arrive as JSON datagrams on standard input. `{"start": n, …}` comes with a socket, which
becomes the child's only channel to the engine; `{"end": n}` kills and reaps that child.
"""

import gc
import importlib
import json
import os
import signal
import socket
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import linux

STDLIB = Path(sysconfig.get_path("stdlib"))
# These need system libraries, which no agent can open, or are too slow to load for every run.
PRELOADED_MODULES = (
    "collections", "dataclasses", "decimal", "difflib", "functools", "hashlib", "heapq",
    "itertools", "math", "random", "re", "resource", "string", "textwrap", "typing", "unicodedata",
    "zlib",
)  # fmt: skip


def _run_child(
    command: dict[str, Any],
    channel: int,
    call_filter: bytes | None,
    entry_point: Callable[[int], None],
) -> None:
    linux.die_with_parent(command["parent"])
    os.dup2(1, 0)
    os.chdir(command["directory"])
    linux.restrict_resources(command["memory"], command["cpu_seconds"])
    if call_filter is not None:
        linux.restrict_files(read=[str(STDLIB), command["directory"]])
        linux.restrict_system_calls(call_filter)
    entry_point(channel)


def main() -> None:
    config = json.loads(sys.argv[1])
    linux.die_with_parent(config["parent"])
    entry_point = importlib.import_module(config["module"]).main
    for name in PRELOADED_MODULES:
        importlib.import_module(name)
    sys.path[:] = [path for path in sys.path if Path(path).is_relative_to(STDLIB)]
    sys.argv[1:] = []
    os.environ.clear()
    os.dup2(1, 2)
    call_filter = None
    if config["confine"]:
        # Installed packages lie below the standard library, and leanevo's task lists among them.
        readable_paths = [
            str(path) for path in STDLIB.iterdir() if not path.name.endswith("-packages")
        ]
        linux.restrict_files(read=[*readable_paths, config["workspaces"]], list_only=[str(STDLIB)])
        call_filter = linux.build_seccomp_filter(native=False)
    command_socket = socket.socket(fileno=0)
    children: dict[int, int] = {}
    gc.freeze()
    while True:
        message, descriptors, _, _ = socket.recv_fds(command_socket, 65536, 1)
        command = json.loads(message) | {"parent": os.getpid()}
        if "end" in command:
            child = children.pop(command["end"])
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
        elif child := os.fork():
            children[command["start"]] = child
            os.close(descriptors[0])
        else:
            try:
                _run_child(command, descriptors[0], call_filter, entry_point)
            finally:
                os._exit(0)


if __name__ == "__main__":
    main()
