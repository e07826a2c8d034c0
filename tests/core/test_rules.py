"""The formulas of coevolution, on worked examples and on random inputs."""

from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import create_agent

from leanevo.core.coevolution.archive import Archive, ScoredAgent
from leanevo.core.coevolution.curriculum import Curriculum, select_retired_tasks, update_benchmark
from leanevo.core.coevolution.pool import select_initial_benchmark
from leanevo.core.coevolution.recalibration import recalibrate_coefficient
from leanevo.core.coevolution.selection import select_parent
from leanevo.core.config.settings import Settings
from leanevo.core.tasks.task import Task
from leanevo.sessions.records import Member
from leanevo.trusted_lean.problem import Problem

PAPER_CURRICULUM = Curriculum(gamma=0.3, tau=0.7, kappa=6, sigma=1)
LEVEL_LISTS = st.lists(st.integers(1, 3), min_size=1, max_size=12)


def create_tasks(prefix, *levels, domain="lists"):
    tasks = []
    for index, level in enumerate(levels):
        name = f"{prefix}{index}"
        tasks.append(Task(name, Problem.from_header("", name), "train", level, domain))
    return tasks


def get_ids(tasks):
    return {task.id for task in tasks}


def run_update(
    benchmark, champion_solves, unused, other_solves=(), failures=(), curriculum=PAPER_CURRICULUM
):
    solved_ids = [get_ids(champion_solves), *map(get_ids, other_solves)]
    count_failures = Counter(failures).__getitem__
    return update_benchmark(
        benchmark, solved_ids[0], solved_ids, unused, count_failures, curriculum
    )


def test_parent_weight_counts_archived_and_pending_children():
    archive = Archive({})
    for body, solved_count, coefficient in [("a", 2, 1.0), ("b", 3, 2.0)]:
        workspace = create_agent(body)
        parent_id = next(iter(archive.agents), None)
        member = Member("main", workspace.id, parent_id, 0, 0, solved_count, 10)
        archive.add_agent(ScoredAgent(workspace, member, coefficient, {}))
    root_id, child_id = archive.agents
    assert archive.get_parent_weights() == pytest.approx({root_id: 0.2 / 2, child_id: 0.6})
    archive.pending_parents |= {"x": child_id, "y": child_id}
    assert archive.get_parent_weights()[child_id] == pytest.approx(0.6 / 3)


def test_parents_are_sampled_by_weight_and_uniformly_when_all_weights_are_zero():
    random = Random(1)
    counts = Counter(select_parent({"a": 0.3, "b": 0.1, "c": 0}, random) for _ in range(4000))
    assert counts["a"] / counts["b"] == pytest.approx(3, rel=0.1) and "c" not in counts
    assert {select_parent({"a": 0, "b": 0}, random) for _ in range(40)} == {"a", "b"}


def test_recalibration_scales_by_the_ratio_of_rates():
    assert recalibrate_coefficient(1.0, 0.5, 0.4, 0.1) == pytest.approx(1.25)
    assert recalibrate_coefficient(1.25, 0.4, 0.5, 0.1) == pytest.approx(1.0)
    assert recalibrate_coefficient(2.0, 0.3, 0.0, 0.1) == pytest.approx(6.0)


def test_benchmark_changes_at_gamma_and_not_below():
    benchmark = create_tasks("b", *[1] * 10)
    unused = create_tasks("u", 1, 1, 1)
    assert run_update(benchmark, benchmark[:2], unused) == (benchmark, [])
    _, swaps = run_update(benchmark, benchmark[:3], unused)
    assert len(swaps) == 3


def test_only_tasks_that_every_agent_solved_are_retired_lowest_level_first():
    benchmark = create_tasks("b", 2, 1, 1, 2, 1)
    solved_ids = [get_ids(benchmark), get_ids(benchmark) - {benchmark[1].id}]
    retired = select_retired_tasks(benchmark, solved_ids, 3)
    assert [task.name for task in retired] == ["b2", "b4", "b0"]
    assert select_retired_tasks(benchmark, [], 3) == []


def test_mastery_is_recomputed_after_each_swap():
    """L1 mastery falls 4/5, 3/4, 2/3, and then 1/3 as a new L1 task counts as unsolved."""
    benchmark = create_tasks("b", 1, 1, 1, 1, 1)
    unused = create_tasks("u", 2, 2, 2, 2, 1, 1, 1)
    updated, swaps = run_update(benchmark, benchmark[:4], unused)
    assert [task.level for task in updated] == [2, 2, 1, 1, 1]
    assert [swap.reason.split()[7] for swap in swaps] == ["0.80", "0.75", "0.67", "0.33"]


def test_swap_falls_back_to_the_same_level_and_then_keeps_the_task():
    benchmark = create_tasks("b", 1, 1, 3)
    updated, _ = run_update(benchmark, benchmark, create_tasks("u", 1))
    assert [task.name for task in updated] == ["u0", "b1", "b2"]


def test_swap_prefers_the_domain_with_the_most_failures():
    benchmark = create_tasks("b", 1)
    unused = create_tasks("l", 2) + create_tasks("s", 2, 2, domain="strings")
    updated, _ = run_update(benchmark, benchmark, unused, failures={"lists": 3, "strings": 4})
    assert updated[0].name == "s0"


@given(LEVEL_LISTS, LEVEL_LISTS, st.integers(0, 6), st.randoms(use_true_random=False))
def test_update_keeps_the_size_and_never_lowers_a_level(levels, unused_levels, kappa, random):
    benchmark = create_tasks("b", *levels)
    unused = create_tasks("u", *unused_levels)
    champion_solves = [task for task in benchmark if random.random() < 0.8]
    other_solves = [task for task in benchmark if random.random() < 0.8]
    curriculum = Curriculum(gamma=0.3, tau=0.7, kappa=kappa, sigma=1)
    updated, swaps = run_update(
        benchmark, champion_solves, unused, [other_solves], curriculum=curriculum
    )
    assert len(get_ids(updated)) == len(benchmark) and len(swaps) <= kappa
    assert all(0 <= new.level - old.level <= 1 for old, new in zip(benchmark, updated, strict=True))
    retired_ids = {swap.retired for swap in swaps}
    assert get_ids(benchmark) - get_ids(updated) == retired_ids
    assert retired_ids <= get_ids(champion_solves) & get_ids(other_solves)


@given(st.lists(st.integers(1, 3), min_size=1, max_size=150))
def test_initial_benchmark_fits_any_pool(levels):
    benchmark = select_initial_benchmark(create_tasks("p", *levels), (38, 30, 8))
    assert len(get_ids(benchmark)) == min(76, max(1, len(levels) * 2 // 3))


def test_paper_preset_has_the_published_values():
    expected = {
        "generations": 15,
        "children": 3,
        "tries": 6,
        "level_mix": (27, 46, 3),
        "pool_size": 365,
        "gamma": 0.3,
        "tau": 0.7,
        "kappa": 6,
        "sigma": 1,
        "epsilon": 0.1,
        "temperature": 0,
        "call_seconds": 600,
        "attempt_seconds": 1200,
        "rerun_champion": True,
    }
    settings = Settings.from_values({"preset": "paper"})
    assert {name: getattr(settings, name) for name in expected} == expected
    assert Settings.from_values({"preset": "paper", "kappa": 0}).kappa == 0
