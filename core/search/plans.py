"""The actions of a speculative search. Versions are given by their indices in its state."""

import math
from collections import Counter
from dataclasses import dataclass

from ..drafters.drafter import DraftMode
from .state import Check, SearchState


@dataclass(frozen=True)
class Draft:
    """Drafts a path of `depth` versions from each of `parents`."""

    parents: tuple[int, ...]
    depth: int
    mode: DraftMode = "improve"
    max_added_cost: float = math.inf
    """The heartbeats that a merge may add to each failed attempt."""


@dataclass(frozen=True)
class Verify:
    """Runs a bundle of checks."""

    checks: tuple[Check, ...]


@dataclass(frozen=True)
class Accept:
    """Ends the search with its best complete version."""


Plan = Draft | Verify | Accept

_MODE_LABELS = {"scout": "a scout", "gather": "a gathering"}


def format_plan(plan: Plan, state: SearchState) -> str:
    """Returns the label under which `plan` is stored and shown."""

    def get_short_id(version: int) -> str:
        return state.versions[version].workspace.id[:6]

    if isinstance(plan, Accept):
        return f"ACCEPT {get_short_id(state.best_version)}"
    if isinstance(plan, Draft):
        description = _MODE_LABELS.get(plan.mode, f"{plan.depth} deep")
        return f"DRAFT {description} from {' and '.join(map(get_short_id, plan.parents))}"
    check_counts = Counter(check.version for check in plan.checks)
    descriptions = []
    for version, count in sorted(check_counts.items()):
        prefix = "the last " if count == len(state.list_missing_checks(version)) else ""
        descriptions.append(f"{prefix}{count} of {get_short_id(version)}")
    return f"VERIFY {', '.join(descriptions)}"
