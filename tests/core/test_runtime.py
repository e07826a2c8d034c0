"""The calls of the agent runtime, on real Lean."""

import ast

import pytest
from support import create_agent, create_task, run_attempt

from leanevo.core.agents.seeds import (
    build_starting_agent,
    create_tactic_agent,
    load_reference_agent,
)
from leanevo.core.agents.workspace import Workspace, WorkspaceError
from leanevo.core.config.settings import Settings
from leanevo.sessions.records import Reply

HEADER = """def double : Nat → Nat
  | 0 => 0
  | n + 1 => double n + 2
theorem double_zero : double 0 = 0 := by
  have secret_step := 1
  rfl
"""
DOUBLE_TASK = create_task(
    "theorem t (n : Nat) (h : 0 < n) (f : Nat → Nat) : double n = 2 * n", HEADER
)


async def evaluate_in_agent(runner, expression):
    """The value of `expression` in an agent on `DOUBLE_TASK`. It must be a Python literal."""
    workspace = create_agent(f"goal = runtime.goal()\nraise Exception(repr({expression}))")
    result = await run_attempt(runner, workspace, DOUBLE_TASK)
    return ast.literal_eval(result.message.partition("\n")[0].removeprefix("Exception: "))


def create_model_stub(*texts):
    """A stub that replies with `texts` in order, and the list of the prompts that it received."""
    queue, prompts = list(texts), []

    async def ask_model(call):
        prompts.append(call.messages[-1].content)
        return Reply("", "m", queue.pop(0), "", 10, 0.0)

    return ask_model, prompts


async def test_a_goal_lists_its_variables_facts_and_definitions(runner):
    properties = await evaluate_in_agent(
        runner, "(goal.variables, goal.facts, goal.recursive_definitions, goal.head, str(goal))"
    )
    assert properties == (
        ["n"],
        ["h"],
        ["double"],
        "Eq",
        "n : Nat\nh : 0 < n\nf : Nat → Nat\n⊢ double n = 2 * n",
    )


async def test_saved_goals_can_be_reused_in_any_order(runner):
    body = """
        root = runtime.goal()
        base, inductive_step = root.run("clear h\\ninduction n").goals
        assert inductive_step.target == "double (n✝ + 1) = 2 * (n✝ + 1)" and inductive_step.depth == 1
        assert root.run("simp").error == "no_progress" and not inductive_step.close("rfl")
        assert "⊢" in inductive_step.run("done").text
        return runtime.answer(root.split("clear h\\ninduction n", lambda g: g.close("grind [double]")))
    """
    result = await run_attempt(runner, create_agent(body), DOUBLE_TASK)
    assert result.proof == "by\n  clear h\n  induction n\n  · grind [double]\n  · grind [double]"
    assert (
        result.solved
        and result.tools["solve"].in_proof
        and not result.proof_context.get("problems")
    )


async def test_a_goal_closed_by_sorry_is_rejected(runner):
    result = await run_attempt(
        runner, create_agent('return runtime.answer(runtime.goal().close("sorry"))')
    )
    assert (result.outcome, result.reason) == ("rejected", "sorry")


async def test_names_can_be_looked_up_and_searched(runner):
    assert await evaluate_in_agent(runner, "runtime.lookup('double_zero').type") == "double 0 = 0"
    assert await evaluate_in_agent(
        runner, "(runtime.lookup('t'), runtime.lookup('double_zero').body)"
    ) == (
        None,
        None,
    )
    assert await evaluate_in_agent(runner, "goal.premises(1)") == ["double_zero"]
    assert await evaluate_in_agent(runner, "runtime.search('list reverse_reverse', 1)") == [
        "List.reverse_reverse"
    ]


async def test_the_context_is_shown_without_proofs(runner):
    context = await evaluate_in_agent(runner, "task.context")
    assert "double n + 2" in context and context.endswith("double 0 = 0 := ⋯\n")


async def test_a_proof_is_charged_once_and_must_fit_the_budget(runner):
    unchecked = await run_attempt(runner, create_agent('return runtime.submit("by omega")'))
    checked = await run_attempt(
        runner, create_agent('runtime.check("by omega")\nreturn runtime.submit("by omega")')
    )
    assert abs(checked.heartbeats - unchecked.heartbeats) <= 2
    checks_twice = create_agent('runtime.check("by  omega")\nreturn runtime.submit("by omega")')
    result = await run_attempt(runner, checks_twice, task_heartbeats=unchecked.heartbeats * 3 // 2)
    assert (result.outcome, result.heartbeats) == ("out_of_budget", unchecked.heartbeats * 3 // 2)


async def test_within_reserves_the_rest_of_the_budget(runner):
    body = """
        def exhaust_budget():
            while True:
                runtime.lookup("Nat")
        assert runtime.within(40, exhaust_budget) is None and runtime.heartbeats_left == 260
        return runtime.submit("by omega")
    """
    assert (await run_attempt(runner, create_agent(body), task_heartbeats=300)).solved


async def test_an_invalid_context_is_recorded_and_does_not_change_the_verdict(runner):
    result = await run_attempt(
        runner, create_agent('return {"proof_body": "by omega", "proof_context": 7}')
    )
    assert result.solved and result.proof_context["problems"]


@pytest.mark.parametrize(
    ("statement", "sketch", "hole_count"),
    [
        ("theorem t (n : Nat) : double n = 2 * n", "by\n  induction n with\n  | zero => sorry\n  | succ k ih => sorry", 2),
        ("theorem t (n : Nat) : double n = 2 * n", "by induction n <;> sorry", 2),
        ("theorem t {α} [BEq α] (xs : List α) : xs ++ [] = xs ∧ (1 : Int) < 2", "⟨sorry, sorry⟩", 2),
        ("theorem t (a : Nat) : a < a + 2", "by\n  let b := a + 1\n  have h : a < b := by sorry\n  omega", 1),
    ],
)  # fmt: skip
async def test_a_sketch_gives_self_contained_lemmas_that_assemble(
    runner, statement, sketch, hole_count
):
    body = f"""
        sketch = runtime.sketch({sketch!r})
        proofs = {{hole: runtime.Proof("by intros; grind [double]") for hole in sketch.holes}}
        assembled = sketch.assemble(proofs)
        return runtime.submit(assembled.body, assembled.lemmas, {{h.statement: p for h, p in proofs.items()}})
    """
    result = await run_attempt(runner, create_agent(body), create_task(statement, HEADER))
    assert result.solved, result
    assert [node["verified"] for node in result.proof_context["nodes"]] == [True] * (hole_count + 1)


async def test_the_model_seed_asks_once_and_checks_once(runner):
    ask_model, prompts = create_model_stub("```lean\nby rfl\n```")
    result = await run_attempt(
        runner, build_starting_agent(None, Settings(model="m")), DOUBLE_TASK, ask_model
    )
    assert (result.outcome, result.proof, result.tokens, len(prompts)) == (
        "rejected",
        "by rfl",
        10,
        1,
    )
    assert DOUBLE_TASK.problem.statement in prompts[0] and "secret_step" not in prompts[0]


async def test_the_repair_agent_suggests_existing_names(runner):
    ask_model, prompts = create_model_stub("exact Nat.add_commute a b", "exact Nat.add_comm a b")
    assert (await run_attempt(runner, load_reference_agent("repair"), ask=ask_model)).solved
    assert "`Nat.add_commute` does not exist" in prompts[1] and "- `Nat.add" in prompts[1]


async def test_the_planner_proves_holes_separately_and_assembles_them(runner):
    ask_model, prompts = create_model_stub(
        "by\n  clear h\n  induction n\n  sorry\n  sorry", "by rfl", "by grind [double]"
    )
    result = await run_attempt(runner, load_reference_agent("planner"), DOUBLE_TASK, ask_model)
    assert result.solved and result.lemmas.count("theorem step_") == 2
    assert "double n = 2 * n) : double (n + 1) = 2 * (n + 1)" in prompts[2]


async def test_a_model_free_agent_becomes_the_fast_path_of_the_model_seed(runner):
    mixed = build_starting_agent(create_tactic_agent("omega"), Settings(model="m"))
    ask_model, prompts = create_model_stub("by\n  clear h\n  induction n <;> grind [double]")
    assert (await run_attempt(runner, mixed, ask=ask_model)).solved and not prompts
    assert (await run_attempt(runner, mixed, DOUBLE_TASK, ask_model)).solved and len(prompts) == 1


@pytest.mark.parametrize(
    "path", ["../x", "/etc/x", "a/../../x", ".hidden", "agent.py/x", "a\0", ""]
)
def test_a_workspace_rejects_invalid_paths(path):
    with pytest.raises(WorkspaceError):
        Workspace({"agent.py": "", path: ""})


def test_a_workspace_id_ignores_bom_line_endings_and_backup_files(tmp_path):
    seed = build_starting_agent(None, Settings())
    seed.write_directory(tmp_path)
    (tmp_path / "agent.py").write_text(seed.files["agent.py"], "utf-8-sig", newline="\r\n")
    for backup_name in ("agent.py~", ".agent.py.swp"):
        (tmp_path / backup_name).write_bytes(b"\xff")
    assert Workspace.read_directory(tmp_path).id == seed.id
