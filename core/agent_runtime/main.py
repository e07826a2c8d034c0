"""Runs one workspace's `solve` or `improve`, and reports its result or its failure."""

import importlib
import os
import random
import signal
import sys
import traceback
from typing import Any

from . import search
from .channel import HostChannel, ModelError, OutOfBudgetError
from .editor import Editor
from .runtime import Runtime
from .task import Task

_MAX_TRACEBACK_FRAMES = 5
_MAX_FAILURE_LENGTH = 4000


class _CpuLimitError(BaseException):
    """Not an `Exception`, so that an agent's own handlers do not catch it."""


_FAILURE_REASONS: dict[type[BaseException], str] = {
    OutOfBudgetError: "budget",
    _CpuLimitError: "time",
    MemoryError: "memory",
    ModelError: "model",
}


def _raise_cpu_limit(*_: object) -> None:
    raise _CpuLimitError


def _run_solve(channel: HostChannel, request: dict[str, Any]) -> dict[str, Any]:
    if request["smoke"] and os.path.exists("improve.py"):  # noqa: PTH110
        _ = importlib.import_module("improve").improve
    task = Task(channel, request["statement"])
    answer = importlib.import_module("agent").solve(task, Runtime(channel, task))
    return {"call": "answer", "answer": answer}


def _run_improve(channel: HostChannel, request: dict[str, Any]) -> dict[str, Any]:
    editor = Editor(channel, request)
    intent = importlib.import_module("improve").improve(editor)
    return {"call": "child", "files": editor.files, "intent": str(intent or "")}


def _format_error(error: BaseException, workspace_directory: str) -> str:
    """`error` and the innermost frames of the workspace's own code."""
    if isinstance(error, OutOfBudgetError):
        return "The budget is spent"
    if isinstance(error, SyntaxError):
        return f"SyntaxError: {error}\n"
    frames = traceback.extract_tb(error.__traceback__)
    workspace_frames = [frame for frame in frames if frame.filename.startswith(workspace_directory)]
    lines = traceback.format_exception_only(error)
    lines += traceback.format_list(workspace_frames[-_MAX_TRACEBACK_FRAMES:])
    return "".join(lines)


def _build_failure_message(error: BaseException, workspace_directory: str) -> dict[str, Any]:
    text = _format_error(error, workspace_directory).replace(workspace_directory + "/", "")
    text = text[:_MAX_FAILURE_LENGTH].encode(errors="replace").decode()
    return {
        "call": "failure",
        "reason": _FAILURE_REASONS.get(type(error), "exception"),
        "text": text.removeprefix(f"{ModelError.__module__}."),
    }


def _send_final_message(channel: HostChannel, message: dict[str, Any]) -> None:
    sys.settrace(None)
    profile = {"runs": channel.call_counts, "spent": channel.heartbeats_by_function}
    channel.send_message(message | profile)


def main(descriptor: int) -> None:
    workspace_directory = os.getcwd()  # noqa: PTH109
    channel = HostChannel(descriptor, workspace_directory)
    channel.send_message({"call": "ready"})
    request = channel.receive_message()
    channel.remaining_budget = request["left"]
    random.seed(request["seed"])
    sys.path.insert(0, workspace_directory)
    sys.modules["leanevo_search"] = search  # The name by which agents import `Move` and `Rule`.
    signal.signal(signal.SIGXCPU, _raise_cpu_limit)
    run_entry_point = {"solve": _run_solve, "improve": _run_improve}[request["entry"]]
    try:
        sys.settrace(channel.count_call)
        _send_final_message(channel, run_entry_point(channel, request))
    except BaseException as error:
        sys.settrace(None)
        _send_final_message(channel, _build_failure_message(error, workspace_directory))
