"""Formats the reports on a session as plain text."""

from collections.abc import Mapping
from typing import Any

lazy import msgspec

lazy from ..core.reports.branch_comparison import BranchSummary
lazy from ..core.reports.session_list import SessionRow
lazy from ..core.reports.status import Status


def _format_validation_rate(rate: float | None) -> str:
    return "–" if rate is None else f"{rate:.1%}"


def _format_spend(status: Status) -> str:
    """The heartbeats, and each other unit that has been used or has a cap."""
    parts = []
    for unit, template in (("heartbeats", "{:,}"), ("tokens", "{:,}"), ("usd", "${:.4g}")):
        spent, cap = getattr(status.spent, unit), getattr(status.caps, unit)
        if unit != "heartbeats" and not spent and cap is None:
            continue
        text = template.format(spent)
        if cap is not None:
            text += f" of {template.format(cap)}"
        parts.append(text if unit == "usd" else f"{text} {unit}")
    return ", ".join(parts)


def format_amount(value: float, unit: str) -> str:
    return f"${value:.4g}" if unit == "usd" else f"{value:,.0f} {unit}"


def format_generation(generation: Mapping[str, Any]) -> str:
    """`generation` holds the fields of a `Generation`."""
    return (
        "generation {number:>2}  champion {champion}  rate {rate:6.1%}  normalised {normalised:.3f}"
        "  validation {0:>6}  benchmark v{benchmark} ×{coefficient:.2f}"
    ).format(_format_validation_rate(generation["validation"]), **generation)


def format_branch_summary(summary: BranchSummary) -> str:
    return (
        f"{summary.branch:<12} generation {summary.generation:>2}  "
        f"normalised {summary.normalised:.3f}  "
        f"validation {_format_validation_rate(summary.validation)}"
    )


def _list_status_lines(status: Status) -> list[str]:
    lines = [
        f"{status.session_name} ({status.branch}) is {status.state} at generation "
        f"{status.generation} of {status.generation_limit}. {status.reason}"
    ]
    if status.champion:
        lines.append(f"Champion {status.champion}, best on validation {status.best}.")
    lines.append(
        f"{len(status.agents)} agents. Benchmark version {status.benchmark_version}, "
        f"coefficient {status.coefficient:.2f}."
    )
    lines.append(f"Spent {_format_spend(status)}.")
    if status.invalid_task_count:
        lines.append(f"{status.invalid_task_count} tasks do not elaborate and are set aside.")
    if status.split_overlap:
        lines.append(
            f"The stored splits overlap: {status.split_overlap} statements are in more than one "
            "split. Start a new session for disjoint splits."
        )
    if not status.sandboxed:
        lines.append("Some of it ran without the sandbox.")
    return lines


def format_status(status: Status, with_history: bool = False) -> str:
    """`with_history` adds a line for each generation, and the comparison of the branches."""
    if not with_history:
        return "\n".join(_list_status_lines(status))
    lines = [format_generation(msgspec.structs.asdict(item)) for item in status.history]
    lines += _list_status_lines(status)
    if summaries := status.at_equal_spend:
        lines.append(f"Branches after {format_amount(summaries[0].spend, summaries[0].unit)} each:")
        lines += map(format_branch_summary, summaries)
    return "\n".join(lines)


def format_paired_comparison(paired: Mapping[str, Any]) -> str:
    """`paired` is the JSON form of a `PairedComparison`."""
    points = {name: 100 * value for name, value in paired["difference"].items()}
    interval = f"{points['low']:+.1f} to {points['high']:+.1f}"
    return f"{points['value']:+.1f} points ({interval}), p = {paired['p']:.2g}"


def format_session_row(row: SessionRow) -> str:
    return f"{row.name:<24} {row.state:<12} generation {row.generation:<4} {row.agent_count} agents"
