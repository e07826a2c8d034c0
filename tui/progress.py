"""Progress bars on standard error, drawn by a thread that only reads."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from ..core.reports.progress import ProgressPoller, ProgressUpdate
from ..sessions.activity import Evaluation
from ..sessions.records import Event
from ..sessions.session import Session
from .summary import format_generation
from .text import escape_control_characters
lazy from ..core.operations.prove.filling import HoleFiller

_REFRESH_INTERVAL_SECONDS = 0.25


@dataclass(frozen=True)
class _Bar:
    label: str
    completed: int
    total: int


@dataclass(frozen=True)
class _Frame:
    bars: Sequence[_Bar]
    new_lines: Sequence[str] = ()
    """Printed once, above the bars."""


def _draw_frame(progress: Progress, frame: _Frame) -> None:
    for line in frame.new_lines:
        progress.console.print(escape_control_characters(line))
    stale_ids = {task.description: task.id for task in progress.tasks}
    for bar in frame.bars:
        bar_id = stale_ids.pop(bar.label, None)
        if bar_id is None:
            bar_id = progress.add_task(bar.label)
        progress.update(bar_id, completed=bar.completed, total=bar.total)
    for bar_id in stale_ids.values():
        progress.remove_task(bar_id)
    progress.refresh()


@contextmanager
def _show_frames(build_frame: Callable[[], _Frame]) -> Iterator[None]:
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    progress = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=console,
        auto_refresh=False,
        transient=True,
        disable=not console.is_terminal,
    )
    stop_event = threading.Event()

    def draw_until_stopped() -> None:
        while not stop_event.wait(_REFRESH_INTERVAL_SECONDS):
            _draw_frame(progress, build_frame())

    thread = threading.Thread(target=draw_until_stopped, daemon=True)
    with progress:
        thread.start()
        try:
            yield
        finally:
            stop_event.set()
            thread.join()
        _draw_frame(progress, build_frame())


def show_evaluation_progress(
    get_evaluations: Callable[[], list[Evaluation]],
) -> AbstractContextManager[None]:
    def build_frame() -> _Frame:
        return _Frame([_Bar(item.agent, item.done, item.total) for item in get_evaluations()])

    return _show_frames(build_frame)


def show_hole_progress(filler: HoleFiller) -> AbstractContextManager[None]:
    return _show_frames(lambda: _Frame([_Bar("holes", filler.done_count, filler.total_count)]))


def _format_event(event: Event, branch: str, session_directory: Path) -> str:
    """Return the line to print for `event`, or an empty string."""
    data = event.data
    if event.kind == "retraction":
        restarts = "".join(
            f" Branch {name} resumes at generation {number}."
            for name, number in data["generations"].items()
        )
        return (
            f"{data['replies']} stored replies {data['reason']}, so they and {data['attempts']} "
            f"attempts are asked again.{restarts} The earlier state is in "
            f"{session_directory / data['backup']}."
        )
    if event.branch != branch:
        return ""
    if event.kind == "model_request" and data["temperature"] is None:
        return f"{data['model']} takes no temperature, so its calls use the provider's default."
    return str(data["text"]) if event.kind == "forecast" else ""


def _build_session_frame(update: ProgressUpdate, branch: str, session_directory: Path) -> _Frame:
    lines = []
    for event in update.new_events:
        if line := _format_event(event, branch, session_directory):
            lines.append(line)
    for generation in update.new_generations:
        lines.append(format_generation(msgspec.structs.asdict(generation)))
    label = f"generations ({update.state})"
    bars = [_Bar(label, update.completed_generation_count, update.total_generation_count)]
    for evaluation in update.evaluations:
        label = f"{evaluation.branch}: {evaluation.purpose} of {evaluation.agent}"
        bars.append(_Bar(label, evaluation.done, evaluation.total))
    return _Frame(bars, lines)


@contextmanager
def show_session_progress(session_directory: Path, branch: str) -> Iterator[None]:
    """Print a line for each generation, with bars for the branch and for each evaluation."""
    with Session(session_directory) as session:
        poller = ProgressPoller(session, branch)

        def build_frame() -> _Frame:
            return _build_session_frame(poller.poll_update(), branch, session_directory)

        with _show_frames(build_frame):
            yield
