"""Runs an experiment. Each run is an ordinary session in its directory, so it can be resumed."""

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from ....sessions.directories import DATABASE_NAME
from ....sessions.session import Session
from ....trusted_lean.toolchain import Notify
from ...budget import CAP_SETTINGS
from ...config.settings import Settings
from ...errors import InputError
from .arm_run import MAX_GENERATIONS, run_arm
from .arms import Arm
from .report import ExperimentReport, Measurement, build_experiment_report
from .task_sets import TaskSets


def _validate_arms(arms: Sequence[Arm]) -> None:
    if len({arm.name for arm in arms}) < len(arms):
        raise InputError("Two arms have one name. Give each its own.")
    if not any(arm.evolves for arm in arms):
        raise InputError("No arm evolves. Add --arm default, or use `leanevo eval` on each agent.")


def _get_run_directory(experiment_directory: Path, arm: Arm, seed: int) -> Path:
    return experiment_directory / f"{arm.name}-{seed}"


def _load_task_sets(directory: Path, arms: Sequence[Arm], seeds: range) -> TaskSets:
    """Return the task sets of the runs that already exist."""
    task_sets = TaskSets()
    for seed, arm in product(seeds, arms):
        run_directory = _get_run_directory(directory, arm, seed)
        if (run_directory / DATABASE_NAME).exists():
            with Session(run_directory) as session:
                task_sets.add_run(session)
    return task_sets


def _divide_caps(settings: Settings, run_count: int) -> dict[str, float]:
    shares = {}
    for name in CAP_SETTINGS:
        cap = getattr(settings, name)
        if cap is not None:
            shares[name] = type(cap)(cap / run_count)
    return shares


def run_experiment(
    directory: Path, arms: Sequence[Arm], seed_count: int, values: Mapping[str, Any], notify: Notify
) -> ExperimentReport:
    """Run each evolving arm with each seed, under the settings `values`.

    The first evolving arm is the reference of the comparisons, and sets each seed's spend. If
    `values` has caps, each run gets an equal share of them instead.
    """
    _validate_arms(arms)
    evolving_arms = [arm for arm in arms if arm.evolves]
    unmeasured_baselines = [arm for arm in arms if not arm.evolves]
    common = Settings.from_values(values)
    for arm in evolving_arms:  # Reject invalid settings before any run starts.
        Settings.from_values({**values, **arm.overrides})
    seeds = range(common.seed, common.seed + seed_count)
    task_sets = _load_task_sets(directory, evolving_arms, seeds)
    measurements: dict[str, list[Measurement]] = {
        arm.name: [] for arm in evolving_arms + unmeasured_baselines
    }
    task_origins: list[str] = []
    for seed in seeds:
        target_cost = None
        for arm in evolving_arms:
            run_directory = _get_run_directory(directory, arm, seed)
            run_values = {**values, **arm.overrides, "seed": seed}
            if common.has_caps:
                run_values |= _divide_caps(common, seed_count * len(evolving_arms))
                run_values["generations"] = MAX_GENERATIONS
            elif target_cost is not None:
                run_values.pop("generations", None)
                if not (run_directory / DATABASE_NAME).exists():
                    run_values["generations"] = 1
            notify(f"Running {arm.name} with seed {seed}, in {run_directory}.")
            result = run_arm(
                run_directory, run_values, target_cost, unmeasured_baselines, task_sets, notify
            )
            unmeasured_baselines = []
            for name, measurement in {arm.name: result.best, **result.baselines}.items():
                measurements[name].append(measurement)
            task_origins = task_origins or result.task_origins
            if not common.has_caps:
                target_cost = target_cost or result.cost
    return build_experiment_report(measurements, task_origins)
