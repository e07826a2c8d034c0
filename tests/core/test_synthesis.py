"""The synthesis drafter: its edits, and the tools that they generate."""

import ast
from collections import Counter, defaultdict
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import create_task, run_attempt

from leanevo.core.agent_runtime import arithmetic
from leanevo.core.agents.seeds import build_starting_agent, create_tactic_agent
from leanevo.core.agents.workspace import Workspace
from leanevo.core.coevolution.scores import compute_credit
from leanevo.core.config.settings import Settings
from leanevo.core.drafters.chooser import Choice, Chooser, InapplicableEditError
from leanevo.core.drafters.synthesis import grammar, patterns, scouts
from leanevo.core.drafters.synthesis.drafter import apply_edits, ensure_tools_file
from leanevo.core.drafters.synthesis.evidence import (
    Definition,
    Evidence,
    GoalView,
    Hypothesis,
    query_tactics,
)
from leanevo.core.drafters.synthesis.generation_edits import add_generated_tool
from leanevo.core.drafters.synthesis.parts import CLOSERS, OPENERS
from leanevo.core.drafters.synthesis.program import Program
from leanevo.core.drafters.synthesis.recipes import Decomposition, Recipe, Repair
from leanevo.core.drafters.synthesis.selection_edits import (
    add_general_tool,
    copy_donor_tools,
    prune_tools,
    reorder_tools,
)
from leanevo.core.drafters.synthesis.tool_statistics import Donor, ToolDefinition, ToolStatistics
from leanevo.core.improver.weights import load_improver

SEED_AGENT = build_starting_agent(None, Settings())
LIST_GOAL = GoalView(
    head="Eq",
    hypotheses=[
        Hypothesis("xs", "value", accessible=True, constructors=2, recursive=True),
        Hypothesis("v", "value", accessible=True, constructors=1, recursive=False),
        Hypothesis("n", "value", accessible=True, constructors=2, recursive=True),
        Hypothesis("h", "proof", accessible=True, constructors=0, recursive=False),
    ],
    definitions=[Definition("List.foo", recursive=True)],
)
ALL_TACTICS = {part.template.split()[0]: True for part in (*CLOSERS, *OPENERS)}
HEADER = "def double : Nat → Nat\n  | 0 => 0\n  | n + 1 => double n + 2"
INDUCTION_TASK = create_task("theorem t (n m : Nat) : double n + m = 2 * n + m", HEADER)
GRIND_CLOSER = Recipe("grind [{definitions}]", 1000)


def create_evidence(program=None, proof_counts=None, tactics=ALL_TACTICS, **fields):
    """Each tool of `program` has run on both failed tasks, and has `proof_counts[name]` proofs."""
    statistics = ToolStatistics({}, defaultdict(set), defaultdict(float), {})
    for name in program.tool_names if program else ():
        body = program.get_body(name)
        statistics.attempted_tasks[body] = {"1", "2"}
        statistics.mean_costs[body] = 64
        if proof_count := proof_counts.get(name):
            proved_tasks = {f"{name} {index}" for index in range(proof_count)}
            statistics.proofs_by_tool_set[frozenset({body})] = proved_tasks
            definition = ToolDefinition(name, body, program.get_function_source(name))
            statistics.donors[body] = Donor("abc", definition)
    return Evidence(
        failed_goals=[LIST_GOAL],
        tactics=tactics,
        error_counts=Counter(["heartbeats", "recursion", "other"]),
        statistics=statistics,
        failed_tasks=frozenset({"1", "2"}),
        **fields,
    )


def create_chooser(seed=0):
    return Chooser(Random(seed))


def create_program(*tools):
    """Returns the seed agent's `tactics.py`, whose only tool is `simp`, with `tools` appended."""
    program = Program(SEED_AGENT.files["tactics.py"])
    for tool in tools:
        source = tool.render_source(tool.name)
        program = program.with_tool(tool.name, source, len(program.call_chain))
    return program


def create_workspace(program):
    return Workspace({**SEED_AGENT.files, "tactics.py": program.text})


def evolve_program(seed, draft_count):
    program = create_program()
    random = Random(seed)
    for _ in range(draft_count):
        proof_counts = {name: random.randint(0, 2) for name in program.tool_names}
        program, _ = apply_edits(program, create_evidence(program, proof_counts), Chooser(random))
    return program


async def run_program(runner, program, task=INDUCTION_TASK, **settings):
    return await run_attempt(runner, create_workspace(program), task, **settings)


def get_general_tools(goal):
    tools = grammar.build_general_tools(create_evidence(small_pool_goals=[goal]))
    return {tool.name: tool for tool in tools}


def create_integer_goal(target):
    variable = Hypothesis(
        "n", "value", accessible=True, constructors=2, recursive=True, head="Nat", type="Nat"
    )
    return GoalView("Eq", [variable], definitions=[], target=target)


@given(st.integers(), st.integers(1, 5))
def test_edits_produce_python_that_calls_every_tool_once(seed, draft_count):
    program = evolve_program(seed, draft_count)
    statements = ast.parse(program.text).body
    defined_names = [node.name for node in statements if isinstance(node, ast.FunctionDef)]
    assert sorted(defined_names) == sorted(["prove", *program.tool_names])
    assert len(program.tool_bodies) == len(program.tool_names)
    assert "\n\n\n\n" not in program.text


def test_the_random_seed_determines_the_program():
    assert evolve_program(1, 3) == evolve_program(1, 3)
    assert len({evolve_program(seed, 3).text for seed in range(10)}) == 10


def test_learned_logits_bias_a_choice():
    chooser = Chooser(Random(0), {"shape: b": 20.0})
    assert chooser.sample_learned_option("shape", {"a": 100, "b": 1, "c": 0}) == "b"
    assert chooser.recorded_choices == [Choice({"shape: a": 100, "shape: b": 1}, "shape: b")]


async def test_only_tactics_of_the_project_are_sampled(verifier):
    async def sample_templates(header):
        tactics = await query_tactics(create_task(header=header), verifier)
        evidence = create_evidence(tactics=tactics)
        chooser = create_chooser()
        return " ".join(str(grammar.sample_recipe(evidence, chooser)) for _ in range(200))

    core_templates = await sample_templates("")
    assert "grind" in core_templates
    assert "linarith" not in core_templates.replace("grind_linarith", "")
    assert "`linarith" in await sample_templates('macro "linarith" : tactic => `(tactic| omega)')


async def test_edited_agents_do_not_crash(runner):
    for seed in range(8):
        result = await run_program(runner, evolve_program(seed, 6), task_heartbeats=2500)
        assert result.outcome != "agent_crashed", result.message


async def test_tools_compose_into_a_search_over_goals(runner):
    failing_closer = Recipe("induction {subject}", 300)
    opener = Recipe("induction {subject}", 300, is_opener=True, max_depth=0)
    assert not (await run_program(runner, create_program(GRIND_CLOSER))).solved
    assert not (await run_program(runner, create_program(opener))).solved

    result = await run_program(runner, create_program(GRIND_CLOSER, failing_closer, opener))
    uses = result.tools
    assert result.solved
    assert uses[opener.name].in_proof and uses[GRIND_CLOSER.name].in_proof
    assert not uses[failing_closer.name].in_proof
    assert uses["prove"].heartbeats > uses[opener.name].heartbeats
    assert uses[opener.name].heartbeats > uses[failing_closer.name].heartbeats


@pytest.mark.parametrize(
    ("failing_tool", "repair"),
    [
        (Recipe("omega", 1), Repair("heartbeats", "again", 500, 0)),
        (Recipe("grind [Nope.x, Nat.add_comm]", 500), Repair("unknown_name", "without_blamed", 500, 0)),
    ],
)  # fmt: skip
async def test_a_repair_handles_its_kind_of_error(runner, failing_tool, repair):
    task = create_task("theorem t (a b : Nat) (h : a + 3 < b) : a < b")
    unrepaired = await run_program(runner, create_program(failing_tool), task)
    repaired = await run_program(runner, create_program(failing_tool, repair), task)
    assert not unrepaired.solved and repair.error_kind in unrepaired.errors
    assert repaired.solved and repaired.tools[repair.name].in_proof


async def test_a_goal_becomes_a_verified_lemma_that_the_proof_uses(runner):
    task = create_task("theorem t (n : Nat) : double n = 2 * n ∧ double n = n + n", HEADER)
    tools = [
        GRIND_CLOSER,
        Recipe("constructor", 300, is_opener=True, max_depth=0, heads=("And",)),
        Recipe("induction {subject}", 300, is_opener=True, max_depth=0, heads=("Eq",)),
    ]
    assert not (await run_program(runner, create_program(*tools), task)).solved
    result = await run_program(runner, create_program(*tools, Decomposition(1)), task)
    assert (result.solved, result.lemmas_used, result.depth) == (True, 2, 1)
    assert [node["verified"] for node in result.proof_context["nodes"]] == [True] * 3
    assert [compute_credit(result, reward) for reward in (0, 0.3)] == pytest.approx([1, 1.2])


def test_a_tool_without_proofs_is_pruned_with_its_code_or_sorted_last():
    program = create_program(Recipe("omega", 1), Recipe("rfl", 1))
    evidence = create_evidence(program, {"simp": 1, "rfl": 2})
    pruned, intent = prune_tools(program, evidence, create_chooser())
    assert (pruned, intent) == (create_program(Recipe("rfl", 1)), "drop omega")
    reordered, _ = reorder_tools(program, evidence, create_chooser())
    assert reordered.tool_names == ["rfl", "simp", "omega"]


def test_a_donor_tool_is_copied_only_if_it_adds_proofs():
    donor = Program(create_program().text.replace('"simp"', '"omega"'))
    evidence = create_evidence(donor, {"simp": 1})
    child, _ = copy_donor_tools(create_program(), evidence, create_chooser())
    assert child.tool_names == ["simp", "simp_2"]
    with pytest.raises(InapplicableEditError):
        copy_donor_tools(child, evidence, create_chooser())


@given(
    st.dictionaries(st.frozensets(st.sampled_from("abcde"), min_size=1), st.sets(st.text("xyz")))
)
def test_a_greedy_cover_proves_the_same_tasks(proofs_by_tool_set):
    statistics = ToolStatistics(proofs_by_tool_set)
    expected = statistics.get_tasks_proved_by("abcd")
    cover = statistics.compute_greedy_cover("abcd")
    assert statistics.get_tasks_proved_by(cover) == set().union(*cover.values()) == expected


@pytest.mark.parametrize(
    ("proof", "expected"),
    [
        (":= by\n  induction xs generalizing n with\n  | nil => rfl", ["induction {subject} generalizing {others}", "rfl"]),
        (":= by\n  rcases v with ⟨ys, rfl⟩\n  simp", ["rcases {structure} with ⟨_, rfl⟩", "simp"]),
        (":= by simp only [foo, h,\n    List.bar] <;> rfl", ["simp [{definitions}, {facts}, {hints}]", "rfl"]),
        ("by\n  rw [← List.bar, baz] -- why", ["rw [← {premise}]"]),
        (":= by unfold foo; exact List.bar h", ["unfold {definition}", "apply {premise}"]),
        (":= by\n  have := h\n  · cases ys", [None, None]),
        (":= List.bar h", ["apply {premise}"]),
    ],
)  # fmt: skip
def test_a_known_proof_is_generalised_to_roles(proof, expected):
    steps = patterns.split_steps(proof)
    assert [patterns.generalise_step(step, LIST_GOAL) for step in steps] == expected


PROOF_TOKENS = [*'[]{}⟨⟩←,;|·\n"\\ ', "=>", "simp ", "rw ", "xs", "foo", " with", "<;>"]


@given(st.lists(st.sampled_from(PROOF_TOKENS)))
def test_any_proof_yields_tools_that_are_valid_python(tokens):
    evidence = create_evidence(known_proofs=[("by " + "".join(tokens), LIST_GOAL)])
    for template, is_opener in patterns.count_patterns(evidence):
        recipe = Recipe(template, 1, is_opener)
        assert ast.parse(recipe.render_source(recipe.name)).body[0].name == recipe.name


async def test_an_agent_without_a_tools_file_gets_one_that_it_calls_first(runner):
    files = ensure_tools_file(create_tactic_agent("fail").files)
    source = Recipe("omega", 99).render_source("omega")
    files["tactics.py"] = Program(files["tactics.py"]).with_tool("omega", source, 0).text
    assert (await run_attempt(runner, Workspace(files))).proof == "by\n  omega"


def test_a_part_without_a_learned_weight_is_first_tried_by_itself():
    logits = dict.fromkeys(load_improver("shipped").drafter, 0.0)
    core_tactics = {"simp": True, "omega": True, "cases": False}
    assert not grammar.build_single_part_tools(create_evidence(tactics=core_tactics), logits)
    evidence = create_evidence(tactics=core_tactics | {"linarith": True})
    program, _ = add_generated_tool(create_program(), evidence, Chooser(Random(0), logits))
    assert 'goal.close("linarith"' in program.get_function_source("linarith")


@given(st.integers(), st.integers(0, 3))
def test_a_scout_branch_calls_only_the_new_tools_and_is_not_inherited(seed, draft_count):
    parent = evolve_program(seed, draft_count)
    chooser = create_chooser(seed)
    proof_counts = dict.fromkeys(parent.tool_names, 1)
    evidence = create_evidence(parent, proof_counts, known_proofs=[("by rfl", LIST_GOAL)])
    scout, _ = apply_edits(parent, evidence, chooser, "scout")
    new_names = [name for name in scout.tool_names if name not in parent.tool_names]
    branch = ast.parse(scout.get_function_source("prove")).body[0].body[0]
    called_names = [node.func.id for node in ast.walk(branch.body[0]) if isinstance(node, ast.Call)]
    assert called_names == new_names
    assert set(parent.tool_names) < set(scout.tool_names)
    assert scouts.remove_scout_branch(scout).call_chain == scout.call_chain
    child, _ = apply_edits(scout, evidence, chooser)
    assert "scout" not in child.text


async def test_a_scout_runs_its_parents_tools_only_on_subgoals(runner):
    opener = Recipe("induction {subject}", 300, is_opener=True)
    program = create_program(GRIND_CLOSER, opener)
    full = await run_program(runner, program)
    scouted = await run_program(runner, scouts.add_scout_branch(program, [opener.name]))
    assert scouted.solved and scouted.proof == full.proof
    assert scouted.heartbeats < full.heartbeats
    assert scouted.tools[GRIND_CLOSER.name].runs == full.tools[GRIND_CLOSER.name].runs - 1


def test_a_merge_copies_only_affordable_tools_with_proofs():
    donor = create_program(Recipe("omega", 300), Recipe("rfl", 300))
    evidence = create_evidence(donor, {"simp": 1, "omega": 1}, is_parent_complete=False)
    for seed in range(10):
        merged, _ = apply_edits(create_program(), evidence, create_chooser(seed), "gather")
        assert sorted(merged.tool_names) == ["omega", "simp"]

    unpruned = create_program(Recipe("rfl", 300))
    cost_limited = replace(evidence, max_total_cost=150)
    assert apply_edits(unpruned, cost_limited, create_chooser(), "gather") == (unpruned, [])
    added_cost = evidence.statistics.estimate_agent_cost(
        create_workspace(merged), excluding=create_workspace(unpruned)
    )
    assert added_cost == 64


def test_an_expensive_closer_is_sorted_after_a_cheap_opener():
    program = create_program(Recipe("grind", 1), Recipe("ext", 1, is_opener=True))
    evidence = create_evidence(program, dict.fromkeys(program.tool_names, 1))
    evidence.statistics.mean_costs[program.get_body("grind")] = 3000
    reordered, _ = reorder_tools(program, evidence, create_chooser())
    assert reordered.tool_names == ["simp", "ext_first", "grind"]


async def test_generalizing_is_skipped_without_another_variable(runner):
    tool = Recipe("induction {subject} generalizing {others} <;> simp", 300)
    task = create_task("theorem t (n : Nat) : double n = 2 * n", HEADER)
    assert "syntax" not in (await run_program(runner, create_program(tool), task)).errors


def test_general_tools_depend_on_the_goals_of_the_pool():
    list_tools = get_general_tools(LIST_GOAL).keys()
    integer_tools = get_general_tools(create_integer_goal("n ^ 2 % 5 < 5")).keys()
    assert list_tools - integer_tools == {"fun_induction_function_first"}
    assert integer_tools - list_tools == {
        "enumeration_decide_revert_kernel",
        "interval_cases_first",
        "residues_first",
    }
    assert "residues_first" not in get_general_tools(create_integer_goal("n % 2 < 2"))


@given(st.integers())
def test_only_a_small_pool_keeps_a_general_tool_without_proofs(seed):
    initial_evidence = create_evidence(small_pool_goals=[LIST_GOAL])
    program, _ = add_general_tool(create_program(), initial_evidence, create_chooser(seed))
    assert len(program.tool_names) == 2

    large_pool = create_evidence(program, {"simp": 1})
    pruned, _ = prune_tools(program, large_pool, create_chooser())
    assert pruned.tool_names == ["simp"]
    with pytest.raises(InapplicableEditError):
        add_general_tool(program, large_pool, create_chooser())
    small_pool = replace(large_pool, small_pool_goals=[LIST_GOAL])
    with pytest.raises(InapplicableEditError):
        prune_tools(program, small_pool, create_chooser())


def test_an_expensive_general_tool_is_pruned_and_not_added_again():
    general_tools = get_general_tools(LIST_GOAL)
    program = create_program(general_tools["omega"])
    evidence = create_evidence(program, {"simp": 1}, small_pool_goals=[LIST_GOAL])
    evidence.statistics.mean_costs[program.get_body("omega")] = 5000
    program, _ = prune_tools(program, evidence, create_chooser())
    for seed in range(len(general_tools) - 1):
        program, _ = add_general_tool(program, evidence, create_chooser(seed))
    assert set(program.tool_names) == {"simp", *general_tools} - {"omega"}


@pytest.mark.parametrize(
    ("statement", "tool_name"),
    [
        ("(n : Nat) (h : n ^ 2 + n = 72) : n = 8", "enumeration_decide_revert_kernel"),
        ("(a b : Nat) (h : a < b ∧ b < 9) (g : a * b = 35) : a = 5", "enumeration_decide_revert_kernel"),
        ("(n : Nat) : 6 ∣ n ^ 3 + 5 * n", "residues_first"),
        ("(n : Int) : n ^ 2 % 5 ≠ 2", "residues_first"),
    ],
)  # fmt: skip
async def test_integer_goals_are_split_into_cases_without_mathlib(runner, statement, tool_name):
    tools = get_general_tools(create_integer_goal("n % 5 < 5"))
    program = create_program(tools["grind_unfolding"], tools[tool_name])
    result = await run_program(runner, program, create_task(f"theorem t {statement}"))
    assert result.solved and result.tools[tool_name].in_proof
    assert " \n" not in result.proof + "\n"


@given(st.lists(st.tuples(st.integers(0, 10**12), st.sampled_from(["n % {}", "{} ∣ n", "n + {}"]))))
def test_moduli_are_the_small_divisors_of_a_goal_in_reverse_order(terms):
    text = " ∧ ".join(template.format(number) for number, template in terms)
    divisors = [number for number, template in reversed(terms) if "+" not in template]
    expected = dict.fromkeys(divisor for divisor in divisors if 2 <= divisor <= 12)
    assert arithmetic.find_moduli(text) == list(expected)
