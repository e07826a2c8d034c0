"""Compares two agents on the train and validation tasks that both have attempted."""

import msgspec

from .. import statistics
from .snapshot import Snapshot


class AgentComparison(msgspec.Struct, frozen=True):
    """The fields of a `PairedComparison`, and the number of tasks that it covers."""

    difference: statistics.Estimate
    ratio: statistics.Estimate | None
    p: float
    task_count: int = msgspec.field(name="tasks")


def compare_agents(snapshot: Snapshot, agent_id: str, other_id: str) -> AgentComparison | None:
    """The paired test that `compare` uses, or None if the agents have no task in common."""
    outcomes = snapshot.get_outcomes(agent_id)
    other_outcomes = snapshot.get_outcomes(other_id)
    task_ids = sorted(outcomes.keys() & other_outcomes.keys() & snapshot.tasks.keys())
    if not task_ids:
        return None
    paired = statistics.compare_paired(
        [outcomes[task_id] == "solved" for task_id in task_ids],
        [other_outcomes[task_id] == "solved" for task_id in task_ids],
        [snapshot.tasks[task_id].origin for task_id in task_ids],
    )
    return AgentComparison(paired.difference, paired.ratio, paired.p, len(task_ids))
