"""The single account of a search's costs. A heartbeat and a token each count as 1."""

import heapq
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

SETUP_CHARGE = 50
"""Charged once for each Lean context that a search uses."""


def compute_makespan(costs: Iterable[float], lanes: int) -> float:
    """Returns the end time of the last job, if each in order takes the first lane that is free."""
    end_times = [0.0] * lanes
    for cost in costs:
        heapq.heapreplace(end_times, end_times[0] + cost)
    return max(end_times)


@dataclass(frozen=True)
class Ledger:
    cap: int
    lane_count: int
    """The number of jobs that count as running concurrently."""
    costs: Mapping[str, int] = field(default_factory=dict)
    """By purpose: `planning`, `draft`, `smoke`, `setup` and `check`."""
    elapsed: float = 0.0
    """Simulated from the costs and `lanes`, so that the machine's load changes no plan."""

    @property
    def spent(self) -> int:
        return sum(self.costs.values())

    @property
    def remaining(self) -> int:
        return self.cap - self.spent

    def with_charges(self, purpose: str, *costs: int) -> Self:
        """Returns the ledger after concurrent jobs with these `costs`."""
        totals = {**self.costs, purpose: self.costs.get(purpose, 0) + sum(costs)}
        elapsed = self.elapsed + compute_makespan(costs, self.lane_count)
        return replace(self, costs=totals, elapsed=elapsed)
