"""Trains a branch's improver in rounds, and stores each new version of it."""

import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import msgspec

from ...sessions.recorder import Recorder
from ...sessions.records import ImproverRecord
from ...sessions.session import Session
from ..coevolution.archive import ScoredAgent
from ..evaluation.scoring import BenchmarkScorer
from ..improver.weights import create_improver_record, decode_improver
from ..search.search import SearchContext
from . import updates
from .experience import Experience, collect_experience


@dataclass(frozen=True)
class Schedule:
    round_count: int = 1
    warm_up_root_count: int = 1
    """An improver without a warm-up first gets one, from the searches of this many roots."""
    pair_count: int = 1
    """For each root, the number of saved states that are continued from two plans."""
    root_policy: Literal["drawn", "first", "carried"] = "drawn"
    """`drawn` selects each root as a generation does, `first` reuses the first root, and `carried`
    takes the best agent that the previous round verified."""


class RoundReport(msgspec.Struct, frozen=True):
    """The training that produced one version of the improver."""

    version: int
    kind: Literal["warm-up", "round"]
    root_rate: float
    gain: float
    net_return: float
    cost: int
    seconds: float


def _build_report(
    version: int,
    kind: Literal["warm-up", "round"],
    root: ScoredAgent,
    experiences: Sequence[Experience],
    start_time: float,
) -> RoundReport:
    gains: list[float] = []
    returns: list[float] = []
    for experience in experiences:
        gains.extend(episode.final_state.gain for episode in experience.episodes)
        returns.extend(experience.returns)
    return RoundReport(
        version=version,
        kind=kind,
        root_rate=root.member.rate,
        gain=fmean(gains),
        net_return=fmean(returns),
        cost=sum(experience.cost for experience in experiences),
        seconds=time.monotonic() - start_time,
    )


@dataclass(frozen=True)
class Trainer:
    """Training archives no agent."""

    session: Session
    recorder: Recorder
    scorer: BenchmarkScorer
    search_context: SearchContext

    async def train_rounds(
        self, first_generation: int, schedule: Schedule
    ) -> AsyncIterator[RoundReport]:
        """Store a new version after each round, for use from `first_generation` on."""
        branch_name = self.search_context.branch.name
        records = self.session.list_records(ImproverRecord, branch=branch_name)
        improvers = [decode_improver(record) for record in records]
        round_count = schedule.round_count + (0 if improvers[-1].warmed_up else 1)
        root: ScoredAgent | None = None
        for _ in range(round_count):
            start_time = time.monotonic()
            version = len(improvers)
            current = improvers[-1]
            root_count = 1 if current.warmed_up else schedule.warm_up_root_count
            experiences = []
            for root_number in range(1, root_count + 1):
                name = f"training {version}.{root_number}"
                if root is None or schedule.root_policy == "drawn":
                    root = await self.scorer.select_root(name)
                experience = await collect_experience(
                    self.search_context, root, current, name, schedule.pair_count
                )
                experiences.append(experience)
            assert root

            reference = next((improver for improver in improvers if improver.warmed_up), None)
            if reference:
                improvers.append(updates.update_improver(current, reference, experiences[0]))
            else:
                improvers.append(updates.warm_up_improver(current, experiences))
            report = _build_report(
                version, "round" if reference else "warm-up", root, experiences, start_time
            )
            report_fields = msgspec.structs.asdict(report)
            del report_fields["version"]
            record = create_improver_record(
                branch_name, version, first_generation, improvers[-1], **report_fields
            )
            await self.recorder.commit_records(record)
            yield report
            if schedule.root_policy == "carried" and reference:
                root = self._select_best_result(experiences[0])

    async def train_before_generation(self, generation: int) -> None:
        """Run the round that `train_every` schedules, unless it is already stored."""
        branch = self.search_context.branch
        interval = branch.settings.train_every
        if generation <= 1 or not interval or (generation - 1) % interval:
            return
        records = self.session.list_records(ImproverRecord, branch=branch.name, since=generation)
        if not any(record.report["kind"] == "round" for record in records):
            async for _ in self.train_rounds(generation, Schedule()):
                pass

    def _select_best_result(self, experience: Experience) -> ScoredAgent:
        final_states = [episode.final_state for episode in experience.episodes]
        best_state = max(final_states, key=lambda state: state.gain)
        version = best_state.versions[best_state.best_version]
        attempts = {task.id: version.records[index] for index, task in enumerate(best_state.tasks)}
        return self.search_context.branch.build_scored_agent(version.workspace, attempts)
