"""The lines at the top of the Overview: the spend, the engine's activity, and the branches."""

import time

from rich.text import Text

from ....core.reports.branch_comparison import compare_at_equal_spend
from ....core.reports.branch_state import get_forecast_text
from ....core.reports.snapshot import Snapshot
from ....sessions.activity import Evaluation
from ...summary import format_amount, format_branch_summary
from .. import render
from ..render import Span, format_line, format_plain

_MAX_BRANCH_COUNT = 4
_STATE_HINTS = {
    "finished": "Press n for one more, or $ to set more.",
    "capped": "Press $ to raise it.",
}


def _format_usage(used: float, cap: float | None, unit: str) -> str:
    def format_value(value: float) -> str:
        return f"${value:.3g}" if unit == "usd" else render.format_count(value)

    suffix = "" if unit == "usd" else f" {unit}"
    if cap is None:
        return f"{format_value(used)}{suffix}, no cap"
    bar = render.format_bar(used / (cap or 1), 8)
    return f"{bar} {format_value(used)} of {format_value(cap)}{suffix}"


def _format_resources(snapshot: Snapshot) -> Text:
    spans: list[Span] = [("Spent ", "bold")]
    for unit, used in vars(snapshot.spent).items():
        cap = getattr(snapshot.caps, unit)
        if used or cap is not None or unit == "heartbeats":
            spans.append(f"{_format_usage(used, cap, unit)}   ")
    seconds_left = snapshot.estimate_seconds_left(snapshot.settings.generations)
    if seconds_left is not None and snapshot.state == "running":
        spans += [("Left ", "bold"), f"about {render.format_duration(seconds_left)}   "]
    if snapshot.activity.memory:
        spans += [("Memory ", "bold"), f"{snapshot.activity.memory / 1e9:.1f} GB   "]
    if invalid_count := sum(1 for task in snapshot.tasks.values() if task.problem):
        spans.append((f"{invalid_count} tasks set aside", "yellow"))
    return format_line(*spans)


def _format_evaluation(evaluation: Evaluation) -> Text:
    bar = render.format_bar(evaluation.done / evaluation.total, 8)
    return format_line(
        ("Now   ", "bold"),
        f"{bar} {evaluation.purpose} of ",
        (evaluation.agent, "cyan"),
        f" {evaluation.done}/{evaluation.total}, {evaluation.solved} solved",
    )


def _format_workers(snapshot: Snapshot) -> Text:
    activity = snapshot.activity
    start_times: dict[str, float] = {}
    for evaluation in activity.evaluations:
        start_times |= evaluation.running
    now = time.time()
    labels = []
    for task_id in activity.workers:
        task_name = snapshot.get_task_name(task_id)
        elapsed_seconds = max(0, now - start_times.get(task_name, now))
        labels.append(f"{task_name[-22:]} {elapsed_seconds:.0f}s")
    labels += ["idle"] * (activity.width - len(labels))
    numbered_labels = [f"{number}: {label}" for number, label in enumerate(labels, 1)]
    return format_line(("Lean  ", "bold"), "   ".join(numbered_labels))


def _format_state(snapshot: Snapshot) -> Text:
    """The line for a branch that is not evaluating an agent."""
    if snapshot.state == "running":
        forecast = get_forecast_text(snapshot.session, snapshot.branch)
        return format_plain("Now   ", "bold") + format_plain(f"Drafting. {forecast}")
    hint = _STATE_HINTS.get(snapshot.state, "Press space to resume.")
    style = "red" if snapshot.state in ("failed", "interrupted") else ""
    return format_plain(f"{snapshot.reason} ".lstrip(), style) + format_plain(hint, "bold")


def format_activity(snapshot: Snapshot) -> list[Text]:
    lines = [_format_resources(snapshot)]
    if evaluations := snapshot.running_evaluations:
        lines += [_format_evaluation(evaluations[0]), _format_workers(snapshot)]
    else:
        lines.append(_format_state(snapshot))
    if summaries := compare_at_equal_spend(snapshot.session):
        spend = format_amount(summaries[0].spend, summaries[0].unit)
        lines.append(format_plain(f"Branches after {spend} each", "bold"))
        for summary in summaries[:_MAX_BRANCH_COUNT]:
            lines.append(format_plain(format_branch_summary(summary)))
    return lines
