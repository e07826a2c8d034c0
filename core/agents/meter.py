"""The logical budget of one run. Neither load, cache nor worker count changes what it counts."""

from dataclasses import dataclass

from ...trusted_lean.results import Outcome
from .launcher import AgentStoppedError

CALL_CHARGE = 2
"""Heartbeats for each call to the runtime, in addition to those that Lean counts."""
SEARCH_CHARGE = 20
"""Heartbeats for each retrieval of theorems or proofs."""
INTERPRETER_STEPS_PER_HEARTBEAT = 200
"""The rate at which random testing is charged."""
EXPORTED_BYTES_PER_HEARTBEAT = 200
"""The rate at which the export of a goal's definitions is charged."""
CONFIRMATION_CHARGE = 50
"""Heartbeats for the kernel's evaluation of a counterexample, and for an export that fails."""
RECURSION_CHARGE = 8
"""Heartbeats for listing a goal's recursive calls."""
EDIT_CHARGE = 100
"""Heartbeats for each draft."""


@dataclass
class BudgetMeter:
    heartbeat_budget: int
    token_budget: int
    timeout_seconds: float
    """The timeout for Lean's total wall time. Pauses and model calls do not count."""
    seconds: float = 0.0
    heartbeats: int = 0
    tokens: int = 0
    is_exhausted: bool = False
    """Whether a charge has exceeded `heartbeat_budget`."""

    @property
    def remaining_budget(self) -> dict[str, int]:
        """In the form in which it is sent to the agent."""
        return {
            "heartbeats": self.heartbeat_budget - self.heartbeats,
            "tokens": max(0, self.token_budget - self.tokens),
        }

    def add_charge(self, heartbeats: int, tokens: int = 0) -> bool:
        """Whether `heartbeats` exceeded the remaining budget. The total is capped at the budget."""
        is_over_budget = self.heartbeats + heartbeats > self.heartbeat_budget
        self.heartbeats = min(self.heartbeats + heartbeats, self.heartbeat_budget)
        self.tokens += tokens
        self.is_exhausted |= is_over_budget
        return is_over_budget

    def admit_call(self) -> None:
        """Raises `AgentStoppedError` if the heartbeats are exhausted or the timeout has passed."""
        if self.is_exhausted:
            raise AgentStoppedError(Outcome.OUT_OF_BUDGET, "budget", "The agent's budget is spent")
        if self.seconds > self.timeout_seconds:
            raise AgentStoppedError(
                Outcome.OUT_OF_BUDGET, "time", f"It took over {self.timeout_seconds:g} s"
            )
