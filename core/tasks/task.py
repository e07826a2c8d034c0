"""A theorem to prove, with what evolution needs to know about it."""

from dataclasses import dataclass
from typing import Literal

from ...trusted_lean.problem import Problem

Split = Literal["train", "validation", "held-out"]
SPLITS: tuple[Split, ...] = ("train", "validation", "held-out")


@dataclass(frozen=True)
class Task:
    name: str
    problem: Problem
    split: Split
    level: int
    domain: str
    origin: str = ""
    """The file or module that declares it."""
    reference: str = ""
    """A known proof. Kept for train tasks only, and never shown to an agent."""

    @property
    def id(self) -> str:
        """A hash of the context and the statement, independent of `name`."""
        return self.problem.id[:16]
