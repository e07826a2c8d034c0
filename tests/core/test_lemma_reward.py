"""With `lemma_reward`, the same q selects parents, is displayed and is recalibrated."""

import pytest
from support import run_command

from leanevo.core import branches
from leanevo.core.engine.components import build_branch_components
from leanevo.core.operations.run import run_with_services
from leanevo.core.reports.snapshot import Snapshot
from leanevo.sessions.records import Benchmark, TaskRecord
from leanevo.sessions.session import Session

# Only the tasks of the current benchmark get a lemma, so any swap changes the bonus.
AGENT_SOURCE = """
def solve(task, runtime):
    if not any(name in task.statement for name in BENCHMARK_NAMES):
        return runtime.submit("by grind")
    lemma = "theorem helper {p : Prop} (h : p) : p := h"
    return runtime.submit("helper (by grind)", lemma)
"""


def test_one_q_selects_is_displayed_and_survives_recalibration(session_copy, tmp_path):
    with Session(session_copy) as session:
        task_ids = session.get_last(Benchmark, branch="main").tasks
        names = [session.get_last(TaskRecord, id=task_id).name for task_id in task_ids]
    agent_directory = tmp_path / "agent"
    agent_directory.mkdir()
    (agent_directory / "agent.py").write_text(f"BENCHMARK_NAMES = {names}\n{AGENT_SOURCE}")
    config_path = tmp_path / "reward.toml"
    config_path.write_text("lemma_reward = 0.9\ngenerations = 0\n")
    run_command("fork", session_copy, agent_directory, "--name", "reward", "--config", config_path)

    async def evaluate_and_recalibrate(services):
        components = build_branch_components(services, "reward")
        await components.generations.run_generation(0)
        [champion] = components.state.archive.recent_agents
        benchmark = await components.generations.build_next_benchmark(1, champion, [champion])
        await services.recorder.commit_records(benchmark)
        return champion, await components.scorer.update_to_current_benchmark(champion)

    with Session(session_copy) as session:
        settings = branches.get_settings(session, "reward")
        before, after = run_with_services(session, settings, print, evaluate_and_recalibrate)
        snapshot = Snapshot(session, "reward")
    assert before.member.bonus > 0 and after.member.benchmark == 1
    assert before.member.score / before.member.rate != after.member.score / after.member.rate
    expected = before.member.score * before.coefficient
    assert (
        snapshot.compute_normalised_score(before.member)
        == snapshot.generations[0].normalised
        == expected
    )
    assert before.normalised_score == expected and after.normalised_score == pytest.approx(expected)
