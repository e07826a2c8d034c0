"""The first argument of `solve(task, runtime)`."""

from functools import cached_property

from .channel import HostChannel


class Task:
    def __init__(self, channel: HostChannel, statement: str) -> None:
        self._channel = channel
        self.statement = statement
        """The `theorem` up to, and without, its `:=`."""

    @cached_property
    def context(self) -> str:
        """The source before the statement, without the proofs of its theorems."""
        return str(self._channel.call_host("context"))
