"""The search contract, the Solver and the strategies."""

import math
import shutil
from dataclasses import replace
from random import Random
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import create_task, run_command, run_json_command

from leanevo.core import branches
from leanevo.core.agents.workspace import Workspace
from leanevo.core.config.settings import Settings
from leanevo.core.drafters.registry import DRAFTERS
from leanevo.core.engine.components import build_branch_components
from leanevo.core.engine.services import open_services
from leanevo.core.improver.weights import FEATURES, Improver
from leanevo.core.search import baselines, solver
from leanevo.core.search.features import PlanFeatures
from leanevo.core.search.ledger import Ledger, compute_makespan
from leanevo.core.search.plans import Accept, Draft, Verify
from leanevo.core.search.recorded import RecordedSearch
from leanevo.core.search.registry import STRATEGIES
from leanevo.core.search.search import build_initial_state
from leanevo.core.search.state import Check, SearchState, Version
from leanevo.core.search.vats import Planner, execute_plan
from leanevo.sessions import records
from leanevo.sessions.records import Attempt, Charge, Member, SearchRecord
from leanevo.sessions.session import Session

TASKS = tuple(create_task(f"theorem t : {n} = {n}", f"-- {n % 3}") for n in range(12))
HALF_SOLVED_ROOT = (None, "++++++------")
SUCCESSFUL_SCOUT = (0, "??????+?????", "scout")
UNCHECKED = "?" * 12


def create_attempt(is_solved, cost=100):
    return Attempt("", "", "", "solved" if is_solved else "rejected", "", "", cost)


def create_version(index, parent, marks, mode="improve"):
    """`marks` has one character for each task: + solved, - failed or ? not checked."""
    attempts = {task: create_attempt(mark == "+") for task, mark in enumerate(marks) if mark != "?"}
    return Version(Workspace({"agent.py": str(index)}), parent, records=attempts, mode=mode)


def create_state(*version_specs, cap=50_000, uses_scouts=False):
    """Each spec holds the arguments of `create_version` after the index."""
    versions = tuple(create_version(index, *spec) for index, spec in enumerate(version_specs))
    return SearchState(
        TASKS, versions, Ledger(cap, 4), 1200, 1000, 1000, 8, uses_scouts=uses_scouts
    )


@st.composite
def generate_states(draw):
    specs = [(None, draw(st.text("+-", min_size=12, max_size=12)))]
    uses_scouts = draw(st.booleans())
    parents = [0]
    for index in range(1, draw(st.integers(1, 11))):
        marks = st.text(draw(st.sampled_from(["+-", "+-?", "?"])), min_size=12, max_size=12)
        mode = draw(st.sampled_from(["improve", "scout", "gather"])) if uses_scouts else "improve"
        specs.append((draw(st.sampled_from(parents)), draw(marks), mode))
        if mode != "scout":
            parents = [*parents, index]
    return create_state(*specs, cap=draw(st.integers(0, 20_000)), uses_scouts=uses_scouts)


def build_menu(state, weights=None, on_score=lambda plan: None):
    features = PlanFeatures(state)
    if weights is None:
        weights, _ = Improver().get_weight_vectors(0.1, 0.05)

    def score_plan(plan):
        on_score(plan)
        return features.compute_features(plan) @ weights

    return solver.build_menu(features, Planner().list_seed_bundles(features), score_plan)


def list_draft_plans(state):
    return [plan for plan in build_menu(state) if isinstance(plan, Draft)]


def list_bundles(state):
    return [plan.checks for plan in build_menu(state) if isinstance(plan, Verify)]


def get_draft_modes(state):
    return {plan.mode for plan in list_draft_plans(state)}


def predict_credit(state, version_index):
    return PlanFeatures(state).outcome_model.version_prediction.credit[version_index]


def test_registries_have_exactly_the_names_that_settings_accept():
    [drafter_name_type] = get_args(Settings.model_fields["drafters"].annotation)
    assert set(DRAFTERS) == set(get_args(drafter_name_type))
    assert set(STRATEGIES) == set(get_args(Settings.model_fields["search"].annotation))


@given(generate_states())
def test_result_is_always_a_complete_version(state):
    assert len(state.versions[state.best_version].records) == len(TASKS) and state.gain >= 0
    earlier_indices = [index for index in state.admissible_versions if index < state.best_version]
    assert all(
        state.get_credit(index) < state.get_credit(state.best_version) for index in earlier_indices
    )


def test_root_wins_a_tie_and_an_incomplete_version_cannot_win():
    state = create_state((None, "++----------"), (0, "--++--------"), (0, "+++++++++++?"))
    assert (state.best_version, state.gain) == (0, 0)
    completed = state.with_records(2, {11: create_attempt(False), 0: create_attempt(False)})
    assert (completed.best_version, completed.gain) == (2, 75)


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.lists(st.integers(0, 999)))), st.integers(1, 8)
)
def test_ledger_sums_its_charges(charges, lanes):
    ledger = Ledger(10**6, lanes)
    for purpose, costs in charges:
        ledger = ledger.with_charges(purpose, *costs)
    assert ledger.spent == sum(sum(costs) for _, costs in charges) == 10**6 - ledger.remaining
    assert ledger.spent / lanes <= ledger.elapsed <= ledger.spent


def test_elapsed_time_is_derived_from_costs_and_lanes():
    assert [compute_makespan([4, 1, 1, 3], lanes) for lanes in (1, 2, 4)] == [9, 5, 4]


@given(
    generate_states(), st.lists(st.floats(-5, 5), min_size=len(FEATURES), max_size=len(FEATURES))
)
def test_menu_respects_its_limits_under_any_scorer(state, weights):
    scored_plans = []
    menu = build_menu(state, np.array(weights), scored_plans.append)
    features = PlanFeatures(state)
    assert menu[Accept()] == 0 and len(menu) <= 32 and len(scored_plans) <= 96
    assert np.isfinite(list(menu.values())).all()
    for plan in menu:
        if isinstance(plan, Draft):
            assert state.can_draft and len(plan.parents) <= 2 and plan.depth <= 2
            assert all(state.versions[parent].mode != "scout" for parent in plan.parents)
            assert state.uses_scouts or plan.mode == "improve"
        elif isinstance(plan, Verify):
            assert features.estimate_cost(plan.checks) <= state.ledger.remaining
            assert all(check in state.list_missing_checks(check.version) for check in plan.checks)
            assert len(set(plan.checks)) == len(plan.checks)


def test_completions_stay_on_the_menu_however_low_their_value():
    failing_specs = [(0, ("-" * count).ljust(12, "?")) for count in range(6, 12)]
    state = create_state((None, "+" * 12), *failing_specs)
    bundles = set(map(frozenset, list_bundles(state)))
    assert {frozenset(state.list_missing_checks(index)) for index in (3, 4, 5, 6)} <= bundles
    assert frozenset(state.list_missing_checks(5) + state.list_missing_checks(6)) in bundles


def test_context_setup_is_charged_once():
    before = create_state((None, "-" * 12), (0, UNCHECKED))
    after = replace(before, charged_contexts=frozenset({TASKS[0].problem.source.id}))
    checks = (Check(1, 0), Check(1, 3))
    saving = PlanFeatures(before).estimate_cost(checks) - PlanFeatures(after).estimate_cost(checks)
    assert saving == 50


def test_predictions_use_ancestors_and_descendants():
    as_leaf = predict_credit(create_state(HALF_SOLVED_ROOT, (0, UNCHECKED)), 1)
    state = create_state(HALF_SOLVED_ROOT, (0, UNCHECKED), (1, "??????+-????"))
    with_child = predict_credit(state, 1)
    assert as_leaf[0] > 0.9 > 0.3 > as_leaf[6]
    assert with_child[6] == 0.5 and with_child[7] < as_leaf[7]


def test_scouts_are_drafted_while_affordable_and_a_new_proof_is_gathered():
    no_new_proof = create_state(HALF_SOLVED_ROOT, uses_scouts=True)
    no_new_proof = replace(no_new_proof, solved_at_last_merge=6)
    new_proof = create_state(HALF_SOLVED_ROOT, SUCCESSFUL_SCOUT, uses_scouts=True)
    new_proof = replace(new_proof, solved_at_last_merge=6)
    assert get_draft_modes(no_new_proof) == {"scout"}
    assert get_draft_modes(new_proof) == {"scout", "gather"}
    assert get_draft_modes(replace(new_proof, drafts_left=1)) == {"gather"}
    assert get_draft_modes(replace(no_new_proof, ledger=Ledger(2400, 4))) == {"improve"}


def test_scout_is_checked_only_on_unsolved_tasks_and_is_no_evidence_about_its_parent():
    scout = (1, "-?????+-????", "scout")
    state = create_state(HALF_SOLVED_ROOT, (0, UNCHECKED, "gather"), scout, uses_scouts=True)
    scout_tasks = set()
    for checks in list_bundles(state):
        scout_tasks.update(check.task for check in checks if check.version == 2)
    assert scout_tasks and scout_tasks <= {8, 9, 10, 11}
    assert predict_credit(state, 1)[0] > 0.9


def test_child_is_dropped_once_it_cannot_beat_the_best():
    state = create_state((None, "++++++++++--"), (0, "???????????-"), (0, "??????????--"))
    assert [baselines.can_beat_best(state, index) for index in (1, 2)] == [True, False]


def test_gathering_may_add_only_as_much_cost_as_can_be_verified():
    def get_max_added_cost(cap):
        state = create_state(HALF_SOLVED_ROOT, SUCCESSFUL_SCOUT, cap=cap, uses_scouts=True)
        return next(
            plan.max_added_cost for plan in list_draft_plans(state) if plan.mode == "gather"
        )

    assert 0 < get_max_added_cost(2500) < get_max_added_cost(4000) < math.inf
    assert get_max_added_cost(50_000) == math.inf


@given(generate_states(), st.integers(0, 60_000))
def test_no_bundle_spends_the_reserve(state, reserve):
    features = PlanFeatures(replace(state, reserve=reserve))
    seeds = Planner().list_seed_bundles(features)
    for plan in solver.build_menu(features, seeds, lambda plan: len(getattr(plan, "checks", ()))):
        if isinstance(plan, Verify) and len(plan.checks) > 1:
            assert features.estimate_cost(plan.checks) <= state.ledger.remaining - reserve


async def run_random_plans(search):
    """Execute random plans, including bundles that exceed the budget."""
    random = Random(search.name)
    for _ in range(10):
        version_indices = range(len(search.state.versions))
        checks = []
        for index in version_indices:
            checks += search.state.list_missing_checks(index)
        bundle = Verify(tuple(random.sample(checks, random.randint(0, len(checks)))))
        draft = Draft((random.choice(version_indices),), 2)
        await execute_plan(search, random.choice([draft, bundle]))


@pytest.fixture(scope="module")
async def strategy_context(finished_session, launch, tmp_path_factory):
    directory = shutil.copytree(finished_session, tmp_path_factory.mktemp("search") / "session")
    with Session(directory) as session:
        settings = branches.get_settings(session, "main")
        async with open_services(session, launch, settings, print) as services:
            components = build_branch_components(services, "main")
            components.archiver.load_archive(1)
            yield components.strategy_context


@pytest.mark.parametrize("effort", [1, 3, 9])
@pytest.mark.parametrize(
    "algorithm",
    [
        run_random_plans,
        Planner(Random(0)).run_search,
        baselines.run_sequential,
        baselines.run_early_stop,
        baselines.run_thompson,
    ],
)
async def test_no_algorithm_exceeds_its_cap_or_archives_an_incomplete_version(
    strategy_context, algorithm, effort
):
    name = f"{algorithm.__name__} {effort}"
    session = strategy_context.session
    branch = strategy_context.branch
    seed_agent = next(iter(branch.archive.agents.values()))
    root = await strategy_context.scorer.update_to_current_benchmark(seed_agent)
    initial_state = build_initial_state(branch, root, effort)
    search = RecordedSearch(strategy_context, name, name, Improver(), initial_state, generation=9)
    await algorithm(search)
    state = search.state
    charged = sum(charge.heartbeats for charge in session.list_records(Charge, search=name))
    assert 0 < charged == state.ledger.spent <= state.ledger.cap
    complete_ids = {state.versions[index].workspace.id for index in state.admissible_versions[1:]}
    assert {agent.id for agent in search.archived_agents} == complete_ids
    for agent in search.archived_agents:
        attempts = session.list_records(Attempt, agent=agent.id)
        outcomes = {attempt.task: attempt.solved for attempt in attempts}
        assert sum(outcomes[task_id] for task_id in branch.benchmark.tasks) == agent.member.solved


def test_default_session_speculates_and_accounts_for_every_search(finished_session):
    status = run_json_command("status", finished_session)
    with Session(finished_session) as session:
        searches = session.list_records(SearchRecord)
        drafts = session.list_records(records.Draft)
        archived_ids = {member.agent for member in session.list_records(Member)}
        for search, summary in zip(searches, status["searches"], strict=True):
            charges = session.list_records(Charge, search=search.name)
            charged = sum(charge.heartbeats for charge in charges)
            assert charged == sum(summary["costs"].values()) <= search.cap
            assert session.find_last(records.Plan, search=search.name).choice.startswith("ACCEPT")
    scouts = [draft for draft in drafts if draft.intent.startswith("scout")]
    root_ids = {search.root for search in searches}
    assert len(searches) == 6 and any(draft.child not in archived_ids for draft in scouts)
    assert any(draft.parent not in root_ids for draft in drafts)
    assert all(agent["parent"] in archived_ids for agent in status["agents"][1:])


def test_incomplete_version_can_be_forked(session_copy):
    with Session(session_copy) as session:
        archived_ids = {member.agent for member in session.list_records(Member)}
        drafts = session.list_records(records.Draft, refusal="")
    version_id = next(draft.child for draft in drafts if draft.child not in archived_ids)
    fork_flags = ["--name", "b", "--generations", 1, "--search", "thompson"]
    run_command("fork", session_copy, version_id, *fork_flags)
    status = run_json_command("run", session_copy, "--branch", "b")
    assert status["agents"][0]["id"] == version_id and len(status["searches"]) == 2
