"""The agent's end of its pipe to the engine."""

import json
import sys
from collections import Counter
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple


class OutOfBudgetError(Exception):
    """The attempt's heartbeats or tokens are spent. An answer may still be returned."""


class ModelError(Exception):
    """The model's reply is unusable. `kind` is `truncated`, `empty`, `refused` or `no_model`."""

    def __init__(self, kind: str, text: str) -> None:
        super().__init__(f"the model's reply is unusable: {kind}")
        self.kind = kind
        self.text = text


class StackFrame(NamedTuple):
    path: str
    """Relative to the workspace."""
    line_number: int
    function_name: str
    """For a lambda or a generator expression, that of the function that contains it."""


class HostChannel:
    def __init__(self, descriptor: int, workspace_directory: str) -> None:
        self._input = open(descriptor, "rb", closefd=False)  # noqa: SIM115
        self._output = open(descriptor, "wb", closefd=False)  # noqa: SIM115
        self._workspace_prefix = workspace_directory + "/"
        self.call_counts: Counter[str] = Counter()
        """How often each function of the workspace was called."""
        self.heartbeats_by_function: Counter[str] = Counter()
        """The heartbeats spent while each function of the workspace was on the stack."""
        self.remaining_budget: dict[str, int] = {}
        self.reserved_heartbeats = 0
        """The heartbeats that the running `run_within` calls withhold."""

    @property
    def heartbeats_left(self) -> int:
        return self.remaining_budget["heartbeats"] - self.reserved_heartbeats

    def run_within[T](self, heartbeats: int, work: Callable[[], T]) -> T | None:
        """The result of `work`, or None once it has spent about `heartbeats`.

        Raises `OutOfBudgetError` if an enclosing budget is spent too.
        """
        outer_reserve = self.reserved_heartbeats
        inner_reserve = self.remaining_budget["heartbeats"] - heartbeats
        self.reserved_heartbeats = max(outer_reserve, inner_reserve)
        try:
            return work()
        except OutOfBudgetError:
            if self.remaining_budget["heartbeats"] <= outer_reserve:
                raise
            return None
        finally:
            self.reserved_heartbeats = outer_reserve

    def send_message(self, message: dict[str, Any]) -> None:
        self._output.write(json.dumps(message).encode() + b"\n")
        self._output.flush()

    def receive_message(self) -> Any:
        return json.loads(self._input.readline())

    def count_call(self, frame: FrameType, event: str, argument: object) -> None:
        """A trace function for `sys.settrace`."""
        code = frame.f_code
        if code.co_filename.startswith(self._workspace_prefix) and code.co_name[0] != "<":
            self.call_counts[code.co_name] += 1

    def get_workspace_stack(self) -> list[StackFrame]:
        """The frames of the workspace's own code, innermost first."""
        stack = []
        frame: FrameType | None = sys._getframe()
        while frame:
            code = frame.f_code
            if code.co_filename.startswith(self._workspace_prefix):
                is_anonymous = code.co_name[0] == "<"
                name = code.co_qualname.partition(".<")[0] if is_anonymous else code.co_name
                path = code.co_filename.removeprefix(self._workspace_prefix)
                stack.append(StackFrame(path, frame.f_lineno, name))
            frame = frame.f_back
        return stack

    def call_host(self, name: str, /, **arguments: Any) -> Any:
        """The value of the call `name`. Raises `OutOfBudgetError` if it exhausts the budget."""
        if self.reserved_heartbeats and self.heartbeats_left <= 0:
            raise OutOfBudgetError
        heartbeats_before = self.remaining_budget["heartbeats"]
        stack = self.get_workspace_stack()
        call_site = ":".join(map(str, stack[0])) if stack else ""
        self.send_message({"call": name, "place": call_site, **arguments})
        reply = self.receive_message()
        self.remaining_budget = reply["left"]
        cost = heartbeats_before - self.remaining_budget["heartbeats"]
        for function_name in {frame.function_name for frame in stack}:
            self.heartbeats_by_function[function_name] += cost
        if reply["spent"]:
            raise OutOfBudgetError
        return reply["value"]

    def ask_model(self, prompt: str | list[dict[str, str]], sample: int = 0) -> str:
        """The text of the model's reply. Raises `ModelError` if that is unusable."""
        messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        reply = self.call_host("ask", messages=messages, sample=sample)
        if reply["problem"]:
            raise ModelError(reply["problem"], reply["text"])
        return str(reply["text"])
