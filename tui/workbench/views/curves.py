"""Plots of a branch's scores and difficulty by generation."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from textual_plot import HiResMode, PlotWidget

from ....core.reports.history import list_points
from ....sessions.records import Generation


class Series(NamedTuple):
    field_name: str
    """A field of `Generation`."""
    marker: str
    colour: str


SCORE_SERIES = (
    Series("rate", "●", "cyan"),
    Series("normalised", "◆", "magenta"),
    Series("validation", "▲", "green"),
)
DIFFICULTY_SERIES = (Series("coefficient", "●", "yellow"),)
_MAX_MARKER_COUNT = 40


class Curves(PlotWidget, can_focus=False):
    def __init__(self, series: Sequence[Series], baseline: float) -> None:
        """The y axis starts at `baseline`, unless a coefficient is lower."""
        super().__init__(allow_pan_and_zoom=False)
        self._series = series
        self._baseline = baseline
        self._generations: Sequence[Generation] = []
        self._generation_limit = 1

    def on_mount(self) -> None:
        self.margin_top = 0
        self.margin_bottom = 1
        self.margin_left = 5
        self.show_generations(self._generations, self._generation_limit)

    def show_generations(self, generations: Sequence[Generation], generation_limit: int) -> None:
        self._generations, self._generation_limit = generations, generation_limit
        self.clear()
        max_value = self._baseline + 0.25
        for field_name, marker, colour in self._series:
            if points := list_points(generations, field_name):
                x, y = zip(*points, strict=True)
                stride = 1 + len(points) // _MAX_MARKER_COUNT
                self.plot(x, y, line_style=colour, hires_mode=HiResMode.BRAILLE)
                self.scatter(x[::stride], y[::stride], marker=marker, marker_style=colour)
                max_value = max(max_value, *y)
        x_max = max(generation_limit, len(generations) - 1, 1)
        self.set_xlimits(0, x_max * 1.01)
        self.set_xticks(range(0, x_max + 1, 1 + x_max // 7))
        y_min = min([self._baseline, *(generation.coefficient for generation in generations)])
        y_max = math.ceil(max_value * 4) / 4
        self.set_ylimits(y_min, y_max + 0.01)
        self.set_yticks([round(y_min, 2), y_max])
