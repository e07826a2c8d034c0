"""Sends a request to `Leanevo/Analysis.lean`."""

from typing import Any

import msgspec

from ...trusted_lean.errors import InfrastructureError
from ...trusted_lean.problem import Problem
from ...trusted_lean.verifier import GoalPath, Verifier

ANALYSIS_LIMIT = 2000
"""Heartbeats for one analysis in Lean."""


class _AnalysisReply(msgspec.Struct):
    value: msgspec.Raw


async def request_analysis(
    verifier: Verifier,
    problem: Problem,
    path: GoalPath,
    analysis: str,
    cache_scope: str = "",
    requires_reply: bool = False,
    **arguments: Any,
) -> bytes:
    """The JSON value of `analysis` on the goal at `path`, or `null` if the analysis fails.

    Problems with the same `cache_scope` share the value. With `requires_reply`, a worker that gives
    no reply at all raises `InfrastructureError`.
    """
    reply = await verifier.query_worker(
        problem,
        "analyze",
        cache_scope,
        path=path[::-1],
        limit=ANALYSIS_LIMIT,
        analysis=analysis,
        **arguments,
    )
    decoded = msgspec.json.decode(reply, type=_AnalysisReply | None)
    if decoded is None and requires_reply:
        raise InfrastructureError(f"the worker did not answer the analysis `{analysis}`")
    return bytes(decoded.value) if decoded else b"null"
