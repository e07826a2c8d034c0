"""The status of a branch."""

from collections.abc import Sequence
from typing import Any

import msgspec

from ...sessions.queries.reports import count_invalid_tasks, get_code_hashes
from ...sessions.records import Benchmark, Event, Generation, ImproverRecord, Member
from ...sessions.session import Session
from .. import branches
from ..budget import Spend, get_spend
from ..coevolution.scores import compute_q
from ..tasks import held_out
from .branch_comparison import BranchSummary, compare_at_equal_spend
from .branch_state import get_branch_state
from .split_overlap import count_split_overlap


class SpendLimits(msgspec.Struct, frozen=True):
    """None means that there is no cap."""

    heartbeats: int | None
    tokens: int | None
    usd: float | None


class AgentSummary(msgspec.Struct, frozen=True):
    id: str
    parent: str | None
    generation: int
    score: float
    normalised: float
    benchmark_version: int
    drafter: str
    code_hash: str


class Status(msgspec.Struct, frozen=True):
    """As JSON, the output of `leanevo status --json`."""

    session_name: str = msgspec.field(name="session")
    directory: str = msgspec.field(name="folder")
    branch: str
    branches: list[str]
    state: str
    reason: str
    generation: int
    generation_limit: int = msgspec.field(name="generations")
    champion: str | None
    best: str | None
    coefficient: float
    benchmark_version: int
    spent: Spend
    caps: SpendLimits
    sandboxed: bool
    toolchain: str | None
    held_out_evaluation_count: int = msgspec.field(name="held_out_looks")
    improver_version: int = msgspec.field(name="improver")
    searches: list[dict[str, Any]]
    """The data of each `search_ended` event, as stored."""
    model_requests: list[dict[str, Any]]
    """The data of each `model_request` event, as stored."""
    invalid_task_count: int = msgspec.field(name="set_aside")
    split_overlap: int
    """The number of statements that are in more than one split."""
    at_equal_spend: list[BranchSummary]
    history: list[Generation]
    agents: list[AgentSummary]


def _list_agents(
    session: Session, branch: str, benchmarks: Sequence[Benchmark]
) -> list[AgentSummary]:
    code_hashes = get_code_hashes(session)
    return [
        AgentSummary(
            id=member.agent,
            parent=member.parent,
            generation=member.generation,
            score=member.rate,
            normalised=compute_q(member, benchmarks[member.benchmark].coefficient),
            benchmark_version=member.benchmark,
            drafter=member.drafter,
            code_hash=code_hashes[member.agent],
        )
        for member in session.list_records(Member, branch=branch)
    ]


def _list_event_data(session: Session, branch: str, kind: str) -> list[dict[str, Any]]:
    return [event.data for event in session.list_records(Event, kind=kind, branch=branch)]


def get_status(session: Session, branch: str) -> Status:
    """The status of `branch`, read in one transaction."""
    with session.read_transaction():
        caps = branches.get_caps(session, branch)
        generations = session.list_records(Generation, branch=branch)
        benchmarks = session.list_records(Benchmark, branch=branch)
        state, reason = get_branch_state(session, branch)
        verifier_event = session.find_last(Event, kind="verifier")
        return Status(
            session_name=session.name,
            directory=str(session.directory),
            branch=branch,
            branches=branches.list_branch_names(session),
            state=state,
            reason=reason,
            generation=generations[-1].number if generations else 0,
            generation_limit=branches.get_stored_setting(session, branch, "generations"),
            champion=generations[-1].champion if generations else None,
            best=branches.select_best_agent(generations) if generations else None,
            coefficient=benchmarks[-1].coefficient,
            benchmark_version=len(benchmarks) - 1,
            spent=get_spend(session, [branch]),
            caps=SpendLimits(caps.heartbeats, caps.tokens, caps.usd),
            sandboxed=session.find_last(Event, kind="no_sandbox") is None,
            toolchain=verifier_event.data["toolchain"] if verifier_event else None,
            held_out_evaluation_count=held_out.count_evaluations(session),
            improver_version=session.get_last(ImproverRecord, branch=branch).version,
            searches=_list_event_data(session, branch, "search_ended"),
            model_requests=_list_event_data(session, branch, "model_request"),
            invalid_task_count=count_invalid_tasks(session),
            split_overlap=count_split_overlap(session),
            at_equal_spend=compare_at_equal_spend(session),
            history=generations,
            agents=_list_agents(session, branch, benchmarks),
        )
