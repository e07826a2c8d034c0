"""The workbench's views. To add one, subclass `view.View` in a new module and list it here."""

import pkgutil
from dataclasses import dataclass

from .view import View


@dataclass(frozen=True)
class ViewEntry:
    title: str
    class_path: str
    """`module:Class` in this package. It is imported on first use, to keep start-up quick."""

    def load_class(self) -> type[View]:
        view_class: type[View] = pkgutil.resolve_name(f"{__package__}.{self.class_path}")
        return view_class


VIEWS = (
    ViewEntry("Overview", "overview:OverviewView"),
    ViewEntry("Lineage", "lineage:LineageView"),
    ViewEntry("Tools", "tools:ToolsView"),
    ViewEntry("Search", "search:SearchView"),
    ViewEntry("Lean", "lean_errors:LeanErrorsView"),
    ViewEntry("Benchmark", "benchmark:BenchmarkView"),
    ViewEntry("Sessions", "sessions:SessionsView"),
)
"""In the order of their tabs and number keys."""
