"""No validation or held-out theorem reaches a drafter."""

import pytest
from support import DATA, create_agent, create_completion, run_command

from leanevo.core.coevolution.archive import ScoredAgent
from leanevo.core.config.settings import Settings
from leanevo.core.drafters.drafter import DraftRequest
from leanevo.core.drafters.redaction import Redactor
from leanevo.core.drafters.synthesis.evidence import collect_evidence
from leanevo.core.task_sources import specs
from leanevo.core.tasks.task import Task
from leanevo.sessions.records import Attempt, Member, Step
from leanevo.trusted_lean.problem import Problem

SECRET = "theorem secret (a : Nat) : a + 7 = 7 + a"


def create_task(header, statement, split="train"):
    return Task("t", Problem.from_header(header, statement), split, 1, "test")


HELD_OUT = create_task("", "lemma original (b:Nat) : b+7 = 7+b", "held-out")
EXPOSED = create_task(f"{SECRET} := by omega", "theorem t : 1 = 1")
UNEXPOSED = create_task("theorem helper : 2 = 2 := rfl", "theorem t : 3 = 3")
COPY = create_task("", SECRET)
TASKS = [HELD_OUT, EXPOSED, UNEXPOSED, COPY]


@pytest.mark.parametrize(
    ("call", "sent", "answer", "expected"),
    [
        ("check", "by simp", "simp made no progress", True),
        ("premises", "", "secret, Nat.add_comm", True),
        ("check", "by exact secret 1", "type mismatch", False),
        ("run", "apply?", "Try this: refine secret ?_", False),
        ("lookup", "secret", "found", False),
        ("context", "", "", False),
    ],
)
def test_an_attempt_that_could_quote_a_held_out_theorem_is_redacted(call, sent, answer, expected):
    attempt = Attempt("agent", "terms", "task", "rejected", "error", "", 0)
    steps = [Step("agent", "terms", "task", 0, call, "", sent, {}, "", answer, 0, 0)]
    assert Redactor(TASKS).is_attempt_visible(EXPOSED, attempt, steps) == expected
    assert Redactor(TASKS).is_attempt_visible(UNEXPOSED, attempt, steps)


async def test_synthesis_gets_no_copied_proof_and_no_copy_of_a_held_out_goal(verifier):
    def create_scored_agent(outcome):
        workspace = create_agent(f"return {outcome!r}")
        attempts = {
            task.id: Attempt(workspace.id, "", task.id, outcome, "", "", 0, proof=proof)
            for task, proof in [(EXPOSED, "by omega"), (UNEXPOSED, "rfl"), (COPY, "by grind")]
        }
        return ScoredAgent(workspace, Member("main", workspace.id, None, 0, 0, 0, 3), 1.0, attempts)

    request = DraftRequest(
        create_scored_agent("rejected"),
        [create_scored_agent("solved")],
        {task.id: task for task in TASKS},
    )
    evidence = await collect_evidence(request, verifier, Settings())
    assert [proof for proof, _ in evidence.known_proofs] == ["rfl"]
    assert [goal.target for goal in evidence.failed_goals] == ["1 = 1", "3 = 3"]
    assert len(evidence.small_pool_goals) == 2


def test_the_model_drafter_is_not_shown_a_context_that_the_agent_quotes(server, tmp_path):
    tasks_file = DATA / "splits" / "one_file.lean"
    agent_directory = tmp_path / "agent"
    agent_directory.mkdir()
    (agent_directory / "agent.py").write_text(
        "def solve(task, runtime):\n    return runtime.answer('by /-' + task.context + '-/ skip')\n"
    )
    (agent_directory / "improve.py").write_text(
        "def improve(editor):\n    editor.ask(f'DRAFT {editor.failures}')\n"
    )
    (tmp_path / "config.toml").write_text('search = "sequential"\ndrafters = ["model"]\ntries = 1')
    server.set_responses(create_completion("No edit."))
    flags = [
        "--config",
        tmp_path / "config.toml",
        "--tasks",
        tasks_file,
        "--start",
        agent_directory,
    ]
    flags += ["--generations", 1, "--model", "openai/m", "--api-base", server.address]
    run_command("run", tmp_path / "session", *flags)
    messages = [request["messages"][-1]["content"] for request in server.requests]
    prompts = "".join(message for message in messages if message.startswith("DRAFT"))
    tasks = specs.load_tasks([str(tasks_file)], Settings(), print)
    assert {task.split for task in tasks if task.problem.statement in prompts} == {"train"}
    assert "redacted" in prompts
