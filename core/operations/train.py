"""Trains a branch's improver while no engine is running."""

from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from ...sessions.directories import hold_engine_lock
from ...sessions.session import Session
from ...trusted_lean.toolchain import Notify
from .. import branches
from ..engine.components import build_branch_components
from ..engine.services import SessionServices
from ..engine.verifier_history import record_verifier
from ..errors import CapReachedError, InputError
from ..evaluation.evaluator import ProgressDisplay
from ..training.schedule import RoundReport, Schedule
from .run import run_with_services

__all__ = ["RoundReport", "Schedule", "TrainingReport", "train_improver"]


class TrainingReport(msgspec.Struct, frozen=True):
    versions: list[RoundReport]
    is_capped: bool = msgspec.field(name="capped")
    reason: str
    """The message of the cap that ended the training, or empty."""


def train_improver(
    session: Session,
    branch: str,
    schedule: Schedule,
    overrides: Mapping[str, Any],
    *,
    notify: Notify,
    on_round: Callable[[RoundReport], None],
    show_progress: ProgressDisplay,
) -> TrainingReport:
    """Add versions of the improver. A generation that was interrupted keeps its old version.

    `overrides` are settings for this run only. Raises `InputError` if the archive is empty.
    """
    settings = branches.get_settings(session, branch).with_values(overrides)

    async def run_rounds(services: SessionServices) -> TrainingReport:
        await record_verifier(session, services.recorder, services.verifier)
        components = build_branch_components(services, branch)
        first_generation = branches.get_last_started_generation(session, branch) + 1
        components.archiver.load_archive(first_generation)
        if not components.state.archive.agents:
            raise InputError(f"{branch} has no agent to search from. Run it first.")
        await components.models.require_caps(components.state.settings)
        reports = []
        try:
            with show_progress(components.evaluator.get_progress):
                async for report in components.trainer.train_rounds(first_generation, schedule):
                    reports.append(report)
                    on_round(report)
        except CapReachedError as error:
            return TrainingReport(reports, is_capped=True, reason=str(error))
        return TrainingReport(reports, is_capped=False, reason="")

    with hold_engine_lock(session.directory):
        return run_with_services(session, settings, notify, run_rounds)
