"""Verified gain for a budget: single searches by each algorithm, from stored roots.

    python tests/benchmarks/search.py DIRECTORY [--seeds 10] [--trainer SESSION] [--no-pairs SESSION]

The roots are champions of one sequential session, on the train tasks that the shipped improver was
not trained on. All arms share the Lean cache and are charged logical cost. The baselines draft with
the shipped improver too. With sessions that `leanevo train` has trained, the first's warm-up and
the second's last version are arms as well. The same command resumes, and `--seeds 0` only reports.
"""

import argparse
import asyncio
import json
import shutil
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from pathlib import Path
from random import Random

import numpy as np

from leanevo.core import branches
from leanevo.core.coevolution.pool import sample_pool
from leanevo.core.config.settings import Settings, read_config
from leanevo.core.engine.components import build_branch_components
from leanevo.core.engine.services import open_services
from leanevo.core.improver.weights import SHIPPED_PATH, Improver, decode_improver, load_improver
from leanevo.core.operations.run import open_or_create_session, run_session
from leanevo.core.search import baselines, solver
from leanevo.core.search.plans import Verify
from leanevo.core.search.search import Search, SearchAlgorithm, build_initial_state
from leanevo.core.search.vats import Planner
from leanevo.core.statistics import summarise_resamples
from leanevo.core.task_sources import specs
from leanevo.sessions.directories import locate_session
from leanevo.sessions.records import Generation, ImproverRecord
from leanevo.sessions.session import Session
from leanevo.trusted_lean.verifier import prepare_launch

GENERATIONS_BY_STAGE = {"early": 1, "middle": 3, "late": 6}
BUDGETS = (2, 4, 6)
"""In full evaluations of the root."""
PROCESS_COUNT = 2
BOOTSTRAP_SAMPLE_COUNT = 4000
RESULTS_NAME = "results.jsonl"


class NoCompletionsPlanner(Planner):
    """Only single checks seed bundles, so a version is completed only as they accumulate."""

    def list_seed_bundles(self, plan_features):
        return solver.list_single_checks(plan_features)


class AdditivePlanner(Planner):
    """A bundle's features are the sum of what its checks add individually."""

    def compute_features(self, plan_features, plan):
        if not isinstance(plan, Verify):
            return plan_features.compute_features(plan)
        features_by_check = vars(plan_features).setdefault("features_by_check", {})
        for check in set(plan.checks) - features_by_check.keys():
            features_by_check[check] = plan_features.compute_features(Verify((check,)))
        baseline = plan_features.compute_features(Verify(()))
        return baseline + sum(features_by_check[check] - baseline for check in plan.checks)


async def run_without_scouts(search):
    """Use the baselines' drafts, and the draft limit of a search without scouts."""
    search.state = replace(search.state, uses_scouts=False, drafts_left=24)
    await Planner().run_search(search)


@dataclass
class GainTrackingSearch(Search):
    gain_curve: list = field(default_factory=list)
    """The spend and the gain after each completed version."""

    async def on_admissible(self, version_index):
        self.gain_curve.append((self.state.ledger.spent, self.state.gain))

    def get_gain_within(self, cap):
        return max((gain for spent, gain in self.gain_curve if spent <= cap), default=0)


@dataclass(frozen=True)
class Arm:
    algorithm: SearchAlgorithm
    improver: Improver
    budgets: tuple | None
    """None if the algorithm ignores its budget. One run then gives the gain at each of BUDGETS."""


def load_trained_improver(session_name, index):
    with Session(locate_session(session_name)) as session:
        return decode_improver(session.list_records(ImproverRecord)[index])


def build_arms(arguments):
    shipped = load_improver("shipped")
    middle_budget = BUDGETS[1:2]
    arms = {
        "speculative": Arm(Planner().run_search, shipped, BUDGETS),
        "sequential": Arm(baselines.run_sequential, shipped, None),
        "early-stop": Arm(baselines.run_early_stop, shipped, None),
        "thompson": Arm(baselines.run_thompson, shipped, BUDGETS),
        "untrained": Arm(Planner().run_search, Improver(), BUDGETS[:2]),
        "no scouts": Arm(run_without_scouts, shipped, middle_budget),
        "no completions": Arm(NoCompletionsPlanner().run_search, shipped, middle_budget),
        "additive": Arm(AdditivePlanner().run_search, shipped, middle_budget),
    }
    if arguments.trainer:
        improver = load_trained_improver(arguments.trainer, 1)
        arms["warm-up only"] = Arm(Planner().run_search, improver, middle_budget)
    if arguments.no_pairs:
        improver = load_trained_improver(arguments.no_pairs, -1)
        arms["no pairs"] = Arm(Planner().run_search, improver, middle_budget)
    return {name: arm for name, arm in arms.items() if name in (arguments.arm or arms)}


def evolve_session(directory, generation_count, **overrides):
    """Run a session like the shipped improver's, without its training tasks. Return its generations."""
    training_values = read_config(SHIPPED_PATH.with_suffix(".toml"))
    training = Settings.from_values(training_values)
    tasks = specs.load_tasks(training.tasks, training, print)
    training_pool = sample_pool(tasks, training.pool_size, Random(f"{training.seed}/pool"))
    values = {
        **training_values,
        "pool_size": None,
        "exclude": [task.id for task in training_pool],
        "generations": generation_count,
        **overrides,
    }
    session, branch = open_or_create_session(directory, None, values, print)
    with session:
        run_session(session, branch, print)
        return session.list_records(Generation)


def create_stage_sessions(directory):
    for stage, generation_count in GENERATIONS_BY_STAGE.items():
        if not (directory / stage).exists():
            evolve_session(directory / "roots", generation_count, seed=201)
            shutil.copytree(directory / "roots", directory / stage)


async def discard_step(step):
    """Steps would be most of the database, and no algorithm reads them."""


async def open_stage(resources, directory, stage, process_index, launch):
    """Return the search context and the root of this process's copy of a stage's session."""
    copy_directory = directory / f"{stage}-{process_index}"
    if not copy_directory.exists():
        shutil.copytree(directory / stage, copy_directory)
    session = resources.enter_context(Session(copy_directory))
    settings = branches.get_settings(session, "main").with_values({"workers": 1})
    services = await resources.enter_async_context(open_services(session, launch, settings, print))
    components = build_branch_components(services, "main")
    components.evaluator.after_step = discard_step
    components.archiver.load_archive(GENERATIONS_BY_STAGE[stage] + 1)
    champion_id = session.get_last(Generation, branch="main").champion
    champion = components.state.archive.agents[champion_id]
    root = await components.scorer.update_to_current_benchmark(champion)
    return components.strategy_context, root


async def measure_arm(context, root, arm_name, arm, seed):
    """Return the `gains` by budget, and the costs of the `runs`."""
    gains = {}
    runs = []
    for effort in arm.budgets or BUDGETS[-1:]:
        state = build_initial_state(context.branch, root, effort)
        name = f"{arm_name} {seed} {effort}"
        search = GainTrackingSearch(context, name, f"seed {seed}", arm.improver, state)
        start_time = time.monotonic()
        await arm.algorithm(search)
        seconds = time.monotonic() - start_time
        costs = search.state.ledger.costs
        runs.append({"costs": costs, "seconds": seconds, "root": root.member.rate})
        for budget in [effort] if arm.budgets else BUDGETS:
            cap = build_initial_state(context.branch, root, budget).ledger.cap
            gains[budget] = search.get_gain_within(cap)
    return {"gains": gains, "runs": runs}


async def measure_seeds(arguments, launch, process_index):
    directory = arguments.directory
    finished = {(row["stage"], row["seed"], row["arm"]) for row in read_results(directory)}
    arms = build_arms(arguments)
    async with AsyncExitStack() as resources:
        stages = {
            stage: await open_stage(resources, directory, stage, process_index, launch)
            for stage in GENERATIONS_BY_STAGE
        }
        seeds = range(process_index, arguments.seeds, PROCESS_COUNT)
        for seed, stage, arm_name in product(seeds, stages, arms):
            if (stage, seed, arm_name) in finished:
                continue
            context, root = stages[stage]
            row = {"stage": stage, "seed": seed, "arm": arm_name}
            row |= await measure_arm(context, root, arm_name, arms[arm_name], seed)
            with (directory / RESULTS_NAME).open("a") as file:
                file.write(json.dumps(row) + "\n")


def run_process(arguments, process_index):
    launch = prepare_launch(Settings().verifier_options, print)
    asyncio.run(measure_seeds(arguments, launch, process_index))


def read_results(directory):
    path = directory / RESULTS_NAME
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def group_curves(rows):
    """Return gain curves by arm, then by (seed, stage). `area` is the trapezoidal mean gain."""
    curves_by_arm = defaultdict(dict)
    for row in rows:
        curve = {int(budget): gain for budget, gain in row["gains"].items()}
        if len(curve) == len(BUDGETS):
            gains = [curve[budget] for budget in BUDGETS]
            curve["area"] = np.trapezoid(gains, BUDGETS) / np.ptp(BUDGETS)
        curves_by_arm[row["arm"]][row["seed"], row["stage"]] = curve
    return dict(curves_by_arm)


def get_complete_seeds(curves):
    seeds = {seed for seed, _ in curves}
    return {
        seed for seed in seeds if all((seed, stage) in curves for stage in GENERATIONS_BY_STAGE)
    }


def build_gain_matrix(curves, metric, seeds):
    """Return one row for each seed, and one column for each stage."""
    rows = []
    for seed in seeds:
        rows.append([curves[seed, stage][metric] for stage in GENERATIONS_BY_STAGE])
    return np.array(rows)


def bootstrap_mean(gains):
    """Return the observed mean, followed by the means of resamples of whole seeds."""
    seed_means = gains.mean(1)
    seed_count = len(seed_means)
    samples = np.random.default_rng(0).integers(
        seed_count, size=(BOOTSTRAP_SAMPLE_COUNT, seed_count)
    )
    return np.append(seed_means.mean(), seed_means[samples].mean(1))


def format_estimate(draws):
    estimate = summarise_resamples(draws)
    return f"{estimate.value:.2f} ({estimate.low:.2f} to {estimate.high:.2f})"


def print_report(rows):
    curves_by_arm = group_curves(rows)
    reference_curves = curves_by_arm.get("speculative", {})
    for arm_name, curves in curves_by_arm.items():
        seeds = sorted(get_complete_seeds(curves) & get_complete_seeds(reference_curves))
        if not seeds:
            continue
        for metric in next(iter(curves.values())):
            gains = build_gain_matrix(curves, metric, seeds)
            draws = bootstrap_mean(gains)
            reference_draws = bootstrap_mean(build_gain_matrix(reference_curves, metric, seeds))
            stage_means = " ".join(f"{mean:.1f}" for mean in gains.mean(0))
            print(
                f"{arm_name:<15} {metric:>4}: {format_estimate(draws)}",
                f"points over {len(seeds)} seeds; by root {stage_means};",
                f"speculative ×{format_estimate(reference_draws / draws.clip(0.01))}",
            )
    costs = []
    for row in rows:
        if row["arm"] == "speculative":
            costs += [run["costs"] for run in row["runs"]]
    if costs:
        planning_cost = sum(cost["planning"] for cost in costs)
        total_cost = sum(sum(cost.values()) for cost in costs)
        print(f"Planning is {planning_cost / total_cost:.2%} of speculative search's cost.")
    print("Roots solve", {row["stage"]: row["runs"][0]["root"] for row in rows})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--arm", action="append", help="only these arms")
    parser.add_argument("--trainer")
    parser.add_argument("--no-pairs")
    arguments = parser.parse_args()
    create_stage_sessions(arguments.directory)
    if arguments.seeds:
        with ProcessPoolExecutor(PROCESS_COUNT) as executor:
            list(executor.map(partial(run_process, arguments), range(PROCESS_COUNT)))
    if rows := read_results(arguments.directory):
        print_report(rows)


if __name__ == "__main__":
    main()
