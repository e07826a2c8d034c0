"""Decides which stored replies must be asked again before a branch runs."""

from ...sessions import retraction
from ...sessions.records import Event, Reply
from ...sessions.retraction import Checkpoint
from ...sessions.session import Session
from .. import branches
from ..config.settings import Settings
from ..errors import InputError, ServiceError
from . import truncation
from .faults import is_service_fault
from .model import Model
from .truncation import TruncationRun


def _find_service_faults(session: Session) -> list[Reply]:
    return list(filter(is_service_fault, session.list_records(Reply, problem="refused", tokens=0)))


def _is_limit_raised(run: TruncationRun, settings: Settings) -> bool:
    models = Model.list_configured(settings)
    return any(model.name == run.model and model.reply_limit > run.reply_limit for model in models)


def _find_incomplete_start(session: Session, branch: str) -> Checkpoint | None:
    """The point after which truncated and empty replies must be asked again, if there is one."""
    settings = branches.get_settings(session, branch)
    if run := truncation.find_unresolved_run(session, branch):
        is_accepted = settings.truncation_limit != run.truncation_limit
        should_retry = _is_limit_raised(run, settings) or not (run.is_truncated or is_accepted)
        return run.start if should_retry else None
    # Version 0.4.0 did not pause, so its sessions can hold nothing but truncated replies.
    if settings.initial_reply_tokens is None or retraction.has_complete_reply(session):
        return None
    is_resolved = session.find_last(Event, kind=truncation.RUN_RESOLVED, branch=branch)
    if is_resolved or not session.find_last(Reply, problem="truncated"):
        return None
    return Checkpoint()


def recover_branch(session: Session, branch: str) -> None:
    """Retracts what must be asked again. Requires the engine's lock, and no running branch."""
    if refusals := _find_service_faults(session):
        plan = retraction.plan_refusals(session, refusals)
        retraction.apply_retraction(session, plan, branch)
    resolution = truncation.build_resolution(session, branch)
    if (start := _find_incomplete_start(session, branch)) is not None:
        plan = retraction.plan_incomplete(session, branch, start)
        retraction.apply_retraction(session, plan, branch, resolution)
        return
    run = truncation.find_unresolved_run(session, branch)
    if run and branches.get_settings(session, branch).truncation_limit != run.truncation_limit:
        session.append_records(resolution)


def require_recovered(session: Session, branch: str) -> None:
    """Refuses to score from replies that must be asked again."""
    run = truncation.find_unresolved_run(session, branch)
    if _find_service_faults(session) or _find_incomplete_start(session, branch) is not None:
        raise InputError(
            f"{session.name} holds replies that were service errors or were truncated. Stop any "
            f"running branch, then use `leanevo run` on branch {branch} to ask them again."
        )
    if run and branches.get_settings(session, branch).truncation_limit == run.truncation_limit:
        raise ServiceError(run.format_message())
