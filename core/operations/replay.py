"""Runs a branch again from its start, offline, and compares the result with the record."""

import asyncio
import tempfile
from importlib.metadata import version
from pathlib import Path

import msgspec

from ...sessions import records
from ...sessions.queries.evolution import count_attempts
from ...sessions.records import Attempt, Benchmark, Draft, Event, Generation, Member, Record
from ...sessions.session import Session
from ...trusted_lean.process import LaunchConfig
from ...trusted_lean.toolchain import Notify
from ...trusted_lean.verifier import prepare_launch
from .. import branches
from ..budget import CAP_SETTINGS
from ..config.settings import Settings
from ..engine.components import build_branch_components
from ..engine.services import open_services
from ..errors import InputError, ServiceError


class ReplayReport(msgspec.Struct, frozen=True):
    identical: bool
    generations: int
    agents: int
    attempts: int
    differences: list[str]


def _build_initial_records(original: Session, branch: str, settings: Settings) -> list[Record]:
    root = branches.resolve_agent(original, branch, "seed")
    branch_names = (branches.MAIN_BRANCH, branch)
    return [
        *original.list_records(records.SourceRecord),
        *original.list_records(records.TaskRecord),
        root.agent_record,
        *original.list_records(records.ImproverRecord, branch=branch),
        original.get_last(Benchmark, branch=branch, version=0),
        *(records.Branch(name, root.id) for name in branch_names),
        *(branches.create_settings_record(name, settings) for name in branch_names),
    ]


def _list_manual_edit_records(original: Session, branch: str, generation: int) -> list[Record]:
    """No drafter can reproduce a manual edit, so its records are copied."""
    copied: list[Record] = []
    members = original.list_records(Member, branch=branch, drafter="hand", generation=generation)
    for member in members:
        copied += [member, original.get_last(records.Agent, id=member.agent)]
        copied += original.list_records(Draft, branch=branch, child=member.agent, drafter="hand")
        copied += original.list_records(Attempt, agent=member.agent)
    return copied


def _collect_facts(session: Session, branch: str, last_generation: int) -> set[str]:
    """Return, as sentences, the results that a replay must reproduce."""
    facts = set()
    for draft in session.list_records(Draft, branch=branch):
        if draft.generation <= last_generation:
            facts.add(f"draft {draft.stream} gives {draft.child or draft.refusal}")
    for member in session.list_records(Member, branch=branch):
        if member.generation <= last_generation:
            facts.add(f"{member.agent} solves {member.solved}")
    for generation in session.list_records(Generation, branch=branch):
        facts.add(
            f"generation {generation.number} ends with {generation.champion} "
            f"and coefficient {generation.coefficient:.6f}"
        )
    return facts


def _list_differences(
    original: Session, replay: Session, branch: str, last_generation: int
) -> list[str]:
    expected = _collect_facts(original, branch, last_generation)
    actual = _collect_facts(replay, branch, last_generation)
    differences = [f"only in the record: {fact}" for fact in sorted(expected - actual)]
    differences += [f"only in the replay: {fact}" for fact in sorted(actual - expected)]
    for event in replay.list_records(Event, kind="mismatch"):
        differences.append(f"{event.data['agent']} has another verdict on {event.data['task']}")
    return differences


def _find_other_release(session: Session) -> str | None:
    """Return a release of leanevo, other than this one, that has run `session`."""
    releases = {event.data["leanevo"] for event in session.list_records(Event, kind="verifier")}
    return min(releases - {version("leanevo")}, default=None)


async def _rerun_generations(
    original: Session,
    replay: Session,
    branch: str,
    last_generation: int,
    launch: LaunchConfig,
    notify: Notify,
) -> list[str]:
    """Return the error, if any, for a model reply that `original` does not store."""
    settings = branches.get_settings(replay, branch)
    async with open_services(replay, launch, settings, notify, original) as services:
        runner = build_branch_components(services, branch).generations
        for number in range(last_generation + 1):
            try:
                await runner.run_generation(number)
            except ServiceError as error:
                return [str(error)]
            manual_edits = _list_manual_edit_records(original, branch, number)
            await services.recorder.commit_records(*manual_edits)
            notify(f"Replayed generation {number} of {last_generation}.")
    return []


def run_replay(original: Session, branch: str, sandbox: bool, notify: Notify) -> ReplayReport:
    """Replay the complete generations in a temporary session, without calling a model."""
    generations = original.list_records(Generation, branch=branch)
    if not generations:
        raise InputError(f"{branch} has no complete generation to replay. Run it first.")
    last_generation = generations[-1].number
    overrides = {**dict.fromkeys(CAP_SETTINGS), "sandbox": sandbox, "cluster": None}
    settings = branches.get_settings(original, branch).with_values(overrides)
    launch = prepare_launch(settings.verifier_options, notify)
    initial_records = _build_initial_records(original, branch, settings)
    with (
        tempfile.TemporaryDirectory() as directory,
        Session.create_new(Path(directory), initial_records) as replay,
    ):
        differences = asyncio.run(
            _rerun_generations(original, replay, branch, last_generation, launch, notify)
        )
        differences += _list_differences(original, replay, branch, last_generation)
        if differences and (release := _find_other_release(original)):
            differences.insert(0, f"leanevo {release} ran it, and only that drafts as it did")
        return ReplayReport(
            identical=not differences,
            generations=last_generation,
            agents=len(replay.list_records(Member, branch=branch)),
            attempts=count_attempts(replay),
            differences=differences,
        )
