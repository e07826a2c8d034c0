"""Estimates how many generations the caps allow."""

from ...sessions.queries.evolution import count_tasks_in_split
from ...sessions.records import Benchmark, Generation
from ...sessions.session import Session
from .. import branches
from ..budget import Spend, get_spend
from ..llm.model import Model
from ..llm.pricing import Usage

# Estimates that apply until a generation has been measured.
_USAGE_PER_ATTEMPT = Usage(1200, 500)
_USAGE_PER_DRAFT = Usage(8000, 1500)
_USED_HEARTBEAT_FRACTION = 0.1


def _estimate_generation_cost(session: Session, branch: str) -> Spend:
    settings = branches.get_settings(session, branch)
    if settings.search == "sequential":
        evaluation_count = float(settings.children)
        draft_count = settings.tries
    else:
        effort, max_drafts = settings.search_limits
        evaluation_count = settings.searches * (effort + 1)
        draft_count = settings.searches * max_drafts // 2
    benchmark_size = len(session.get_last(Benchmark, branch=branch).tasks)
    validation_size = count_tasks_in_split(session, "validation")
    attempt_count = int(evaluation_count * benchmark_size) + validation_size
    tokens = 0
    usd = 0.0
    for model, usage, call_count in (
        (Model.for_solving(settings), _USAGE_PER_ATTEMPT, attempt_count),
        (Model.for_drafting(settings), _USAGE_PER_DRAFT, draft_count),
    ):
        if model:
            call_cost = model.compute_cost(usage)
            tokens += call_cost.tokens * call_count
            usd += call_cost.usd * call_count
    heartbeats = int(attempt_count * settings.task_heartbeats * _USED_HEARTBEAT_FRACTION)
    return Spend(heartbeats, tokens, usd)


def _measure_generation_cost(previous: Generation, last: Generation) -> Spend:
    return Spend(
        last.heartbeats - previous.heartbeats,
        last.tokens - previous.tokens,
        last.usd - previous.usd,
    )


def forecast_generations(session: Session, branch: str) -> str:
    """Return a sentence about the tightest cap, or an empty string if no cap limits `branch`."""
    caps = branches.get_caps(session, branch)
    spend = get_spend(session, caps.branches)
    generations = session.list_records(Generation, branch=branch)
    if len(generations) > 1:
        cost = _measure_generation_cost(generations[-2], generations[-1])
        basis = "as the last one cost"
    else:
        cost = _estimate_generation_cost(session, branch)
        basis = "a first guess"

    affordable_counts: dict[str, float] = {}
    for unit in ("heartbeats", "tokens", "usd"):
        cap = getattr(caps, unit)
        if cap is not None and getattr(cost, unit) > 0:
            affordable_counts[unit] = max(0.0, cap - getattr(spend, unit)) / getattr(cost, unit)
    if not affordable_counts:
        return ""

    unit = min(affordable_counts, key=affordable_counts.__getitem__)
    completed_count = max(0, len(generations) - 1)
    remaining_count = branches.get_settings(session, branch).generations - completed_count
    price = f"${cost.usd:.2f}" if unit == "usd" else f"{getattr(cost, unit):,} {unit}"
    return (
        f"--max-{unit} should buy about {affordable_counts[unit]:.1f} generations, "
        f"of {remaining_count} still to run, at {price} each ({basis})."
    )
