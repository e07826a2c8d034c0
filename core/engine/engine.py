"""The one process that evolves a session. It reads its commands from the store, and needs no UI."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from ...sessions.activity import Evaluation
from ...sessions.errors import STORAGE_ERRORS, explain_storage_error
from ...sessions.queries.evolution import list_commands_from
from ...sessions.records import Command, Event, Generation
from ...trusted_lean.errors import InfrastructureError, ProjectError, TrustError
from .. import branches
from ..errors import CapReachedError, InputError, ServiceError
from ..llm import recovery
from .activity import ActivityPublisher
from .components import BranchComponents, build_branch_components
from .forecast import forecast_generations
from .services import SessionServices
from .verifier_history import record_verifier

_POLL_INTERVAL_SECONDS = 0.05
_STATE_BY_ERROR_TYPE = {
    ServiceError: "paused",
    TrustError: "stopped",
    InputError: "stopped",
    ProjectError: "stopped",
}


def _create_state_event(branch: str, state: str, reason: str = "") -> Event:
    return Event(branch, "state", {"state": state, "reason": reason})


def _describe_error(error: Exception) -> str:
    if isinstance(error, (*_STATE_BY_ERROR_TYPE, InfrastructureError)):
        return str(error)
    if isinstance(error, STORAGE_ERRORS):
        return explain_storage_error(error)
    return repr(error)


@dataclass
class _RunningBranch:
    components: BranchComponents
    task: asyncio.Task[None]
    pauses_after_generation: bool = False


class Engine:
    def __init__(self, services: SessionServices) -> None:
        self._services = services
        self._session = services.session
        self._recorder = services.recorder
        self._publisher = ActivityPublisher(services.verifier, services.recorder)
        self._running: dict[str, _RunningBranch] = {}
        self.errors: list[Exception] = []
        """The exceptions that ended a branch, other than a reached cap."""

    async def run_branches(
        self, names: Sequence[str], first_command_id: int, recheck: bool = False
    ) -> None:
        """Run the branches `names`, and any that a command resumes, until all have ended.

        Commands with an id below `first_command_id` are ignored. Raises `TrustError` as
        `record_verifier` does.
        """
        try:
            await record_verifier(self._session, self._recorder, self._services.verifier, recheck)
        except TrustError as error:
            for name in names:
                await self._record_state(name, "stopped", str(error))
            raise
        for name in names:
            await self._recover_branch(name)
        for name in names:
            self._start_branch(name)
        try:
            await self._run_command_loop(first_command_id)
            await self._recorder.commit_records()
        finally:
            for name in list(self._running):
                await self._stop_branch(name, "It was interrupted.")

    async def _run_command_loop(self, next_command_id: int) -> None:
        while True:
            for command_id, command in list_commands_from(self._session, next_command_id):
                await self._execute_command(command)
                acknowledgement = Event(command.branch, "done", {"command": command_id})
                await self._recorder.commit_records(acknowledgement)
                next_command_id = command_id + 1
            self._publisher.publish_activity(self._list_evaluations())
            if not self._running:
                return
            await asyncio.sleep(_POLL_INTERVAL_SECONDS)

    def _list_evaluations(self) -> list[Evaluation]:
        evaluations = []
        for branch in self._running.values():
            evaluations += branch.components.evaluator.get_progress()
        return evaluations

    async def _execute_command(self, command: Command) -> None:
        if command.kind == "stop":
            await self._stop_branch(command.branch, "It was stopped by a command.")
        elif command.kind == "pause":
            await self._pause_branch(command.branch)
        else:
            await self._resume_branch(command.branch, pauses_after=command.kind == "advance")

    async def _recover_branch(self, name: str) -> None:
        """Recovery deletes records that a running branch could be using, so none may be running."""
        if not self._running and not self._services.original:
            await self._services.gateway.wait_for_calls()
            await self._recorder.commit_records()
            recovery.recover_branch(self._session, name)

    def _start_branch(self, name: str) -> None:
        components = build_branch_components(self._services, name)
        task = asyncio.create_task(self._evolve_branch(components))
        self._running[name] = _RunningBranch(components, task)

    async def _stop_branch(self, name: str, reason: str) -> None:
        if branch := self._running.pop(name, None):
            branch.task.cancel()
            await asyncio.wait([branch.task])
            await self._record_state(name, "stopped", reason)

    async def _pause_branch(self, name: str) -> None:
        if branch := self._running.get(name):
            branch.components.evaluator.unpaused.clear()
            await self._record_state(name, "paused")

    async def _resume_branch(self, name: str, pauses_after: bool) -> None:
        if name not in self._running:
            await self._recover_branch(name)
            self._start_branch(name)
        branch = self._running[name]
        branch.pauses_after_generation = pauses_after
        branch.components.evaluator.unpaused.set()
        await self._record_state(name, "running")

    async def _record_state(self, name: str, state: str, reason: str = "") -> None:
        await self._recorder.commit_records(_create_state_event(name, state, reason))

    def _get_next_generation(self, name: str) -> int:
        last_generation = self._session.find_last(Generation, branch=name)
        return last_generation.number + 1 if last_generation else 0

    async def _evolve_branch(self, components: BranchComponents) -> None:
        """Run the remaining generations, and record the state in which the branch ends."""
        branch = components.state
        try:
            await self._run_generations(components)
            state = "finished"
            reason = f"It has run its {branch.settings.generations} generations."
        except CapReachedError as error:
            state = "capped"
            reason = str(error)
        except Exception as error:
            self.errors.append(error)
            state = _STATE_BY_ERROR_TYPE.get(type(error), "failed")
            reason = _describe_error(error)
        self._recorder.enqueue_records(_create_state_event(branch.name, state, reason))
        self._running.pop(branch.name, None)

    async def _run_generations(self, components: BranchComponents) -> None:
        branch = components.state
        unpaused = components.evaluator.unpaused
        if self._get_next_generation(branch.name) > branch.settings.generations:
            return
        branches.verify_settings(self._session, branch.name)
        if not self._services.original:
            await self._check_caps_and_models(components)
        if unpaused.is_set():
            await self._record_state(branch.name, "running")
        while (number := self._get_next_generation(branch.name)) <= branch.settings.generations:
            await unpaused.wait()
            await components.generations.run_generation(number)
            if number > 0 and self._running[branch.name].pauses_after_generation:
                await self._pause_branch(branch.name)

    async def _check_caps_and_models(self, components: BranchComponents) -> None:
        name = components.state.name
        settings = components.state.settings
        await components.models.require_caps(settings)
        if forecast := forecast_generations(self._session, name):
            await self._recorder.commit_records(Event(name, "forecast", {"text": forecast}))
        await components.models.probe_models(settings)
