"""The dialog that asks for one of an agent's train and validation tasks."""

from rich.text import Text

from ....core.reports.snapshot import Snapshot
from ..render import format_line, get_outcome_marker
from .dialogs import Picker


def create_task_picker(title: str, snapshot: Snapshot, agent_id: str) -> Picker:
    """A picker of task ids: the current benchmark, then the other tasks that the agent tried."""
    outcomes = snapshot.get_outcomes(agent_id)
    candidate_ids = dict.fromkeys([*snapshot.benchmarks[-1].tasks, *outcomes])
    task_ids = [task_id for task_id in candidate_ids if task_id in snapshot.tasks]

    def format_row(task_id: str) -> Text:
        task = snapshot.tasks[task_id]
        outcome = outcomes.get(task_id, "not tried")
        marker, style = get_outcome_marker(outcome)
        return format_line((f"{marker} {outcome:<14}", style), f"L{task.level} {task.name}")

    return Picker(title, task_ids, format_row)
