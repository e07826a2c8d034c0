"""The improver's objectives, and training in a session."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import run_command, run_json_command

from leanevo.core.improver import objectives
from leanevo.core.improver.objectives import Decision
from leanevo.core.improver.weights import FEATURES, load_improver
from leanevo.core.search.ledger import Ledger
from leanevo.core.search.vats import PlanningStep
from leanevo.core.training.experience import Episode, Experience
from leanevo.sessions.records import Charge, ImproverRecord, SearchRecord
from leanevo.sessions.session import Session


def create_state(gain, costs):
    """Return the fields of a search state that a return depends on."""
    ledger = Ledger(99, 1).with_charges("any", *costs)
    return SimpleNamespace(gain=gain, ledger=ledger, evaluation_cost=1)


def test_suffix_return_excludes_earlier_costs():
    states = [create_state(0, [2]), create_state(4, [2, 5, 3])]
    steps = [PlanningStep(state, [], np.ones((1, 1)), 0) for state in states]
    experience = Experience((0.1, 0), [Episode(steps, [], create_state(4, [2, 5, 3, 0]))])
    assert experience.returns == [pytest.approx(3)]
    assert [value for _, value in experience.suffixes] == pytest.approx([3.2, 0])


def test_advantage_is_relative_to_the_mean_of_the_other_returns():
    assert objectives.compute_advantages([6, 3, 0]) == [4.5, 0, -4.5]


@given(st.lists(st.floats(-50, 50), min_size=1, max_size=32))
def test_every_plan_keeps_its_exploration_probability(logits):
    probabilities = objectives.compute_probabilities(np.array(logits), 0.1)
    assert probabilities.sum() == pytest.approx(1)
    assert probabilities.min() >= 0.1 / len(logits) - 1e-12


def create_decisions(random):
    decisions = []
    for index in range(6):
        logits = random.normal(size=4)
        features = random.normal(size=(4, 3))
        decisions.append(Decision(logits, features, index % 4, random.normal(), index % 2 / 10))
    return decisions


@given(st.integers(0, 10**6))
def test_gradients_agree_with_finite_differences(seed):
    random = np.random.default_rng(seed)
    decisions = create_decisions(random)
    old_weights, reference_weights, offset = random.normal(size=(3, 3))
    weights = old_weights + offset / 4
    for objective in (
        objectives.build_clipped_objective(decisions, old_weights, reference_weights, 3),
        objectives.build_likelihood_objective(decisions, 2),
    ):
        expected = [
            (objective(weights + step)[0] - objective(weights - step)[0]) / 2e-6
            for step in np.eye(3) * 1e-6
        ]
        assert objective(weights)[1] == pytest.approx(expected, abs=1e-5)


def test_clipping_bounds_the_reward_for_a_large_update():
    decision = Decision(np.zeros(2), np.eye(2), 0, 1.0)
    zero = np.zeros(2)
    distant = np.array([3.0, 0])
    value, _ = objectives.build_clipped_objective([decision], zero, distant, 1)(distant)
    assert value == pytest.approx(1.2)
    objective = objectives.build_clipped_objective([decision], zero, zero, 1)
    optimum = objectives.ascend_gradient(objective, zero, 200, 0.05)
    assert decision.compute_probability(optimum)[0] == pytest.approx(0.6, abs=0.02)


def test_pairs_determine_a_scorer_weight_that_suffixes_do_not():
    suffixes = [(np.array([1.0, 0]), 5.0)]
    pairs = [(np.array([0, 1.0]), -2.0)]
    prior = np.ones(2)
    regularisation = 1e-9 * np.eye(2)
    assert objectives.fit_scorer(suffixes, [], prior, regularisation) == pytest.approx([5, 1])
    assert objectives.fit_scorer(suffixes, pairs, prior, regularisation) == pytest.approx([5, -2])


def test_shipped_improver_is_trained():
    shipped = load_improver("shipped")
    assert shipped.warmed_up and shipped.rounds and set(shipped.policy) == set(FEATURES)


def test_training_is_versioned_charged_used_and_exported(small_flags, tmp_path):
    directory = tmp_path / "trained"
    flags = [*small_flags, "--generations", 0]
    before = run_json_command("run", directory, *flags, "--improver", "untrained")
    training_flags = ["--warm-up", 1, "--rounds", 2, "--roots", "carried"]
    versions = run_json_command("train", directory, *training_flags)["versions"]
    assert [version["kind"] for version in versions] == ["warm-up", "round", "round"]
    assert versions[2]["root_rate"] >= versions[1]["root_rate"] + versions[1]["gain"] / 100 - 1e-9
    after = run_json_command("status", directory)
    assert after["agents"] == before["agents"] and after["improver"] == 3
    charged = after["spent"]["heartbeats"] - before["spent"]["heartbeats"]
    assert charged == sum(version["cost"] for version in versions)

    run_command("run", directory, "--generations", 1)
    run_command("export", directory, "--to", tmp_path / "out")
    improver_path = tmp_path / "out" / "results" / "improver.json"
    run_command("run", tmp_path / "imported", *flags, "--improver", improver_path)
    with Session(directory) as trained, Session(tmp_path / "imported") as imported:
        assert {search.improver for search in trained.list_records(SearchRecord)} == {3}
        assert imported.get_last(ImproverRecord).weights == trained.get_last(ImproverRecord).weights
    weights = json.loads(improver_path.read_text())
    assert all(any(weights[part].values()) for part in ("drafter", "policy", "scorer"))


def test_session_trains_between_generations_and_replays(small_flags, tmp_path):
    directory = tmp_path / "session"
    config_path = tmp_path / "settings.toml"
    training_settings = "train_every = 1\ngroup = 2\nsearches = 1\n"
    config_path.write_text(small_flags[1].read_text() + training_settings)
    run_command("run", directory, "--config", config_path, "--generations", 2)
    with Session(directory) as session:
        assert [search.improver for search in session.list_records(SearchRecord)] == [0, 1]
        assert any(charge.search.startswith("training") for charge in session.list_records(Charge))
    assert run_json_command("replay", directory)["identical"]
