"""The results of an experiment, with their confidence intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import msgspec

from ... import statistics
from ...statistics import Estimate, PairedComparison


class HeldOutScore(msgspec.Struct, frozen=True):
    """One agent's result on the held-out split."""

    agent: str
    solved: int
    with_lemmas: int
    mean_heartbeats: float = msgspec.field(name="heartbeats_a_task")


class EvolvedScore(HeldOutScore, frozen=True):
    """The result of a run's best agent, with the session that evolved it."""

    session: str
    seed: int
    generations: int
    cost: int
    invalid_task_count: int = msgspec.field(name="set_aside")
    held_out_evaluation_count: int = msgspec.field(name="looks")


@dataclass(frozen=True)
class Measurement:
    score: HeldOutScore
    outcomes: list[bool]
    """Whether each held-out task was solved, in the order of `TaskSets.held_out_ids`."""


class ArmReport(msgspec.Struct, frozen=True):
    name: str
    rate: Estimate
    first_against_it: PairedComparison
    runs: list[HeldOutScore]

    @property
    def mean_cost(self) -> float:
        """The evolution cost of a run. It is 0 for an arm that does not evolve."""
        return sum(run.cost for run in self.runs if isinstance(run, EvolvedScore)) / len(self.runs)


class ExperimentReport(msgspec.Struct, frozen=True):
    held_out_task_count: int = msgspec.field(name="total")
    invalid_task_count: int = msgspec.field(name="set_aside")
    held_out_evaluation_count: int = msgspec.field(name="held_out_looks")
    arms: list[ArmReport]


def build_experiment_report(
    measurements_by_arm: Mapping[str, Sequence[Measurement]], task_origins: Sequence[str]
) -> ExperimentReport:
    """Compare the first arm, which must evolve, with each arm.

    `task_origins` has the source file of each held-out task, which is the unit of resampling.
    """
    first_measurements = next(iter(measurements_by_arm.values()))
    first_outcomes = [measurement.outcomes for measurement in first_measurements]
    arms = []
    evolved_scores: list[EvolvedScore] = []
    for name, measurements in measurements_by_arm.items():
        outcomes = [measurement.outcomes for measurement in measurements]
        scores = [measurement.score for measurement in measurements]
        rate = statistics.estimate_rate(outcomes, task_origins)
        comparison = statistics.compare_paired(first_outcomes, outcomes, task_origins)
        arms.append(ArmReport(name, rate, comparison, scores))
        evolved_scores.extend(score for score in scores if isinstance(score, EvolvedScore))
    return ExperimentReport(
        held_out_task_count=len(task_origins),
        invalid_task_count=evolved_scores[0].invalid_task_count,
        held_out_evaluation_count=sum(score.held_out_evaluation_count for score in evolved_scores),
        arms=arms,
    )
