"""Compares a session's branches at the spend that all of them have reached."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...sessions.records import Generation
from ...sessions.session import Session
from .. import branches


@dataclass(frozen=True)
class BranchSummary:
    branch: str
    unit: str
    spend: float
    """The same for every branch, and counted from the end of its generation 0."""
    generation: int
    normalised: float
    validation: float | None
    """With `normalised`, the best that a champion reached within `spend`."""


def _choose_unit(histories: Sequence[Sequence[Generation]]) -> str:
    for unit in ("usd", "tokens"):
        if all(getattr(history[-1], unit) for history in histories):
            return unit
    return "heartbeats"


def _compute_spend(first: Generation, last: Generation, unit: str) -> float:
    return float(getattr(last, unit) - getattr(first, unit))


def _summarise_branch(history: Sequence[Generation], unit: str, spend: float) -> BranchSummary:
    first = history[0]
    reached = [item for item in history if _compute_spend(first, item, unit) <= spend]
    validation_rates = [item.validation for item in reached if item.validation is not None]
    return BranchSummary(
        branch=first.branch,
        unit=unit,
        spend=spend,
        generation=reached[-1].number,
        normalised=max(item.normalised for item in reached),
        validation=max(validation_rates, default=None),
    )


def compare_at_equal_spend(session: Session) -> list[BranchSummary]:
    """A summary of each branch that has a generation, or none if fewer than two have one.

    The unit is dollars if every branch spent some, otherwise tokens, otherwise heartbeats.
    """
    histories = []
    for branch in branches.list_branch_names(session):
        if history := session.list_records(Generation, branch=branch):
            histories.append(history)
    if len(histories) < 2:
        return []
    unit = _choose_unit(histories)
    spend = min(_compute_spend(history[0], history[-1], unit) for history in histories)
    return [_summarise_branch(history, unit, spend) for history in histories]
