"""Decides whether a command may take over the terminal."""

import sys


def can_open_workbench(as_json: bool) -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty() and not as_json
