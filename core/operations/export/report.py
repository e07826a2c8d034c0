"""Renders a branch as one HTML page, without scripts or external resources."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from ....sessions.records import Generation
from ....sessions.session import Session
from ...agents.workspace import Workspace
from ...reports.history import list_points
from ...reports.lineage import build_tree
from ...reports.snapshot import Snapshot
from ...reports.status import get_status
from ...reports.tools import list_tools

_PLOT_WIDTH = 400
_PLOT_HEIGHT = 180


@dataclass(frozen=True)
class _Plot:
    series: dict[str, list[tuple[float, float]]]
    """The SVG coordinates of the points, by field name."""
    x_ticks: list[tuple[int, float]]
    y_ticks: list[tuple[float, float]]
    """Each tick is its value and its SVG coordinate."""


def _build_plot(generations: Sequence[Generation], field_names: Sequence[str]) -> _Plot:
    points_by_field = {name: list_points(generations, name) for name in field_names}
    max_value = 1.0
    for points in points_by_field.values():
        max_value = max([max_value, *(value for _, value in points)])
    y_limit = math.ceil(max_value * 4) / 4
    x_limit = max(1, len(generations) - 1)

    def scale_x(number: int) -> float:
        return round(number / x_limit * _PLOT_WIDTH, 1)

    def scale_y(value: float) -> float:
        return round((1 - value / y_limit) * _PLOT_HEIGHT, 1)

    series = {}
    for name, points in points_by_field.items():
        series[name] = [(scale_x(number), scale_y(value)) for number, value in points]
    x_values = range(0, x_limit + 1, 1 + x_limit // 12)
    y_values = [y_limit * quarter / 4 for quarter in range(5)]
    return _Plot(
        series=series,
        x_ticks=[(number, scale_x(number)) for number in x_values],
        y_ticks=[(value, scale_y(value)) for value in y_values],
    )


def _group_results_by_split(snapshot: Snapshot, agent_id: str) -> dict[str, list[bool]]:
    """For each split, whether each attempted task was solved."""
    results = defaultdict(list)
    for task_id, outcome in snapshot.get_outcomes(agent_id, include_held_out=True).items():
        if task := snapshot.tasks.get(task_id):
            results[task.split].append(outcome == "solved")
    return dict(results)


def render_report(session: Session, branch: str, agent: Workspace) -> str:
    snapshot = Snapshot(session, branch)
    template_source = Path(__file__).with_name("report.html").read_text("utf-8")
    template: jinja2.Template = jinja2.Template(
        template_source, autoescape=True, undefined=jinja2.StrictUndefined
    )
    return template.render(
        status=get_status(session, branch),
        snapshot=snapshot,
        agent=agent,
        splits=_group_results_by_split(snapshot, agent.id),
        plots=[
            _build_plot(snapshot.generations, ["rate", "normalised", "validation"]),
            _build_plot(snapshot.generations, ["coefficient"]),
        ],
        tree=build_tree([snapshot.root_id], snapshot.lineage_drafts),
        tools=list_tools(snapshot, agent.id) if agent.id in snapshot.members else [],
        width=_PLOT_WIDTH,
        height=_PLOT_HEIGHT,
    )
