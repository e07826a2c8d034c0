"""Goal analyses, best-first search and `reference:search`, on real Lean."""

import ast

import pytest
from support import create_agent, create_task, run_attempt

from leanevo.core.agents.lean_analysis import request_analysis
from leanevo.core.agents.seeds import load_reference_agent
from leanevo.core.agents.solve_handler import StepObserver
from leanevo.core.tasks.task import Task
from leanevo.trusted_lean.problem import Problem, Source

HEADER = """inductive Rope where
  | nil
  | join (l : Rope) (c : Char) (r : Rope)
def Rope.chars : Rope → List Char
  | .nil => []
  | .join l c r => l.chars ++ c :: r.chars
def Rope.onto : Rope → List Char → List Char
  | .nil, tail => tail
  | .join l c r, tail => l.onto (c :: r.onto tail)
def tally : List Nat → Nat → Nat
  | [], s => s
  | x :: t, s => tally t (s + x)
def halvings (n : Nat) : Nat := if h : n < 2 then 0 else halvings (n / 2) + 1
inductive Even : Nat → Prop
  | zero : Even 0
  | step {n} : Even n → Even (n + 2)
opaque secret : Nat
inductive Unary where
  | zero
  | next (n : Unary)
def Unary.plus : Unary → Unary → Unary
  | .zero, m => m
  | .next n, m => .next (n.plus m)
def Unary.times : Unary → Unary → Unary
  | .zero, _ => .zero
  | .next n, m => m.plus (n.times m)
def scramble (n : Nat) : Nat := n % 7 + 3
private theorem scramble_pos (n : Nat) : 0 < scramble n := Nat.succ_pos _
theorem take_bound (xs : List Nat) (n : Nat) : (xs.take n).length ≤ xs.length := by
  have earlier_marker := 0
  rw [List.length_take]
  omega
"""
DROP_BOUND = "theorem drop_bound (ys : List Nat) (k : Nat) : (ys.drop k).length ≤ ys.length"
SOURCE = Source(f"""{HEADER}{DROP_BOUND} := by
  have own_marker := 0
  simp
theorem later_marker (ys : List Nat) : (ys.drop 0).length ≤ ys.length := by
  have later_proof_marker := 0
  simp
""")
EVERY_READ = """(
    goal.find_similar_proofs(256), goal.rank_premises(256), goal.list_inductions(),
    goal.list_generalizations(), goal.find_counterexample(), goal.conjecture_lemmas(),
    goal.list_witnesses(), goal.list_interpretations(), goal.test_statements(["k = later_marker"]),
    goal.premises(256), goal.local_definitions, str(goal),
    [step.text for step in goal.run_batch(["exact later_marker", "skip"])],
    task.context, runtime.search("marker bound", 256),
    [runtime.lookup(name) for name in ("take_bound", "drop_bound", "later_marker")],
)"""


class StepLog(StepObserver):
    def __init__(self):
        self.steps = []

    async def after_step(self, step):
        self.steps.append(step)


def make_task(statement):
    return Task("t", Problem(SOURCE, len(HEADER), statement), "train", 1, "test")


async def evaluate_in_agent(runner, statement, expression, **options):
    """The value of `expression` in an agent, which must be a Python literal."""
    workspace = create_agent(f"goal = runtime.goal()\nraise Exception(repr({expression}))")
    result = await run_attempt(runner, workspace, make_task(statement), **options)
    assert result.message.startswith("Exception: "), result.message
    return ast.literal_eval(result.message.partition("\n")[0].removeprefix("Exception: "))


@pytest.mark.parametrize("context_proofs", [True, False])
async def test_no_call_reveals_the_own_proof_or_a_later_one(runner, context_proofs):
    markers = ["earlier_marker", "own_marker", "later_proof_marker", "name='later_marker"]
    expression = f"[marker for marker in {markers} if marker in repr({EVERY_READ})]"
    visible = await evaluate_in_agent(runner, DROP_BOUND, expression, context_proofs=context_proofs)
    assert visible == (["earlier_marker"] if context_proofs else [])


async def test_an_earlier_proof_is_adapted_to_the_names_of_the_task(runner):
    expression = "[(p.adapted_script, p.steps[1], p.premises) for p in goal.find_similar_proofs(1)]"
    [(script, step, premises)] = await evaluate_in_agent(runner, DROP_BOUND, expression)
    assert script == "have earlier_marker := 0\nrw [List.length_drop]\nomega"
    assert step == "rw [List.length_drop]"
    assert {"List.length_drop", "List.length_take"} <= set(premises)


async def test_premises_are_ranked_with_their_uses(runner):
    expression = "{premise.name: premise.uses for premise in goal.rank_premises(3)}"
    assert (await evaluate_in_agent(runner, DROP_BOUND, expression))["List.length_drop"] == [
        "rewrite"
    ]


async def test_a_private_theorem_of_the_file_is_a_premise(runner):
    expression = "[(premise.name, premise.uses) for premise in goal.rank_premises(1)]"
    premises = await evaluate_in_agent(
        runner, "theorem t (k : Nat) : scramble (k + 1) > 0", expression
    )
    assert premises == [("scramble_pos", ["apply"])]


@pytest.mark.parametrize(
    ("claim", "refutes"),
    [
        ("(a b : Nat) : a - b + b = a", lambda a, b: int(a) < int(b)),
        ("{α : Type} (l : List α) : l.reverse = l", lambda l: eval(l) != eval(l)[::-1]),  # noqa: E741
        ("(z : Int) (h : z ≠ 0) : 0 < z", lambda z: int(z) < 0),
        ("(n : Nat) : halvings n < 2", lambda n: int(n) >= 4),
        ("(r : Rope) : r.chars = []", lambda r: r.startswith("Rope.join ")),
        ("(p q : Prop) : p ∨ q → p", lambda p, q: (p, q) == ("False", "True")),
        ("(f : Nat → Nat) : f 0 = f 1", lambda f: f.startswith("fun x => if")),
        ("(r : Rope) : r = .nil", lambda r: r.startswith("Rope.join ")),
        ("{α : Sort _} (a b : α) : a = b", lambda a, b: a != b),
        (": 2 + 2 = 5", lambda: True),
    ],
)
async def test_a_false_statement_gets_a_counterexample(runner, claim, refutes):
    assert refutes(
        **await evaluate_in_agent(runner, f"theorem t {claim}", "goal.find_counterexample()")
    )


@pytest.mark.parametrize(
    "claim",
    [
        "(a b : Nat) (h : b ≤ a) : a - b + b = a",
        "(n : Nat) (h : Even n) : n % 2 = 0",
        "(f : Nat → Nat) (h : ∀ n, f n = n) : f 3 = 3",
        "(e : Empty) : 0 = 1",
        "(n : Nat) (i : Fin n) : 0 < n",
        "{α : Type} [Subsingleton α] (a b : α) : a = b",
        "(n : Nat) : (fun x => x + n) = (fun x => n + x)",
        "(p : Prop) : [p ∧ p] = [p]",
        "(n : Nat) : secret + n = n + secret",
        "(n : Nat) : 0 < 10 ^ 10 ^ 10 ^ n",
        "(a b : Int) (h : b ≠ 0) : 0 ≤ a % b ∧ a / b * b + a % b = a",
        "(a b : Rat) : a / 2 + b + a / 2 = b + a",
    ],
)
async def test_a_true_statement_gets_no_counterexample(runner, claim):
    assert (
        await evaluate_in_agent(runner, f"theorem t {claim}", "goal.find_counterexample()") is None
    )


@pytest.mark.parametrize(("number", "verdict"), [(0, b"false"), (2, b"false"), (3, b"true")])
async def test_lean_confirms_only_values_that_refute_the_goal(verifier, number, verdict):
    problem = make_task("theorem t (n : Nat) (h : 0 < n) : n = 2").problem
    values = [("natural", (number, []))]
    assert await request_analysis(verifier, problem, (), "counterexample", values=values) == verdict


async def test_many_statements_are_tested_in_one_step(runner):
    log = StepLog()
    statements = ["a ≤ 5 * a", "∀ b : Nat, b < a", "a ≠ 0", "a +"]
    tests = f"goal.test_statements({statements})"
    expression = f"[(test.counterexample is not None, bool(test.error)) for test in {tests}]"
    outcomes = await evaluate_in_agent(
        runner, "theorem t (a : Nat) (h : 0 < a) : True", expression, observer=log
    )
    assert outcomes == [(False, False), (True, False), (False, False), (False, True)]
    assert [step.call for step in log.steps] == ["statements"]


async def test_functions_on_unary_numbers_are_interpreted_in_nat(runner):
    expression = "[item.statements for item in goal.list_interpretations()]"
    statement = "theorem t (a b : Unary) : a.times b = b.times a"
    assert await evaluate_in_agent(runner, statement, expression) == [
        [
            "∀ x1 x2 : Unary, val' (Unary.plus x1 x2) = val' x1 + val' x2",
            "∀ x1 x2 : Unary, val' (Unary.times x1 x2) = val' x1 * val' x2",
            "∀ x1 x2 : Unary, x1 = x2 ↔ val' x1 = val' x2",
        ]
    ]


async def test_a_conjecture_generalizes_an_accumulator(runner):
    expression = "[conjecture.statement for conjecture in goal.conjecture_lemmas()]"
    statements = await evaluate_in_agent(
        runner, "theorem t (r : Rope) : r.onto [] = r.chars", expression
    )
    assert "∀ (x1 : Rope) (x2 : List Char), Rope.onto x1 x2 = (Rope.chars x1) ++ x2" in statements


async def test_inductions_of_every_kind_run(runner):
    statement = "theorem t (xs : List Nat) (s : Nat) (h : Even (s + 2)) : s ≤ tally xs s"
    expression = "[(c.kind, c.tactics, goal.run(c.tactics).ok) for c in goal.list_inductions()]"
    candidates = await evaluate_in_agent(runner, statement, expression)
    assert {kind for kind, _, _ in candidates} == {
        "structural",
        "functional",
        "derivation",
        "measure",
    }
    assert ("structural", "induction xs generalizing s", True) in candidates[:2]
    assert [tactics for _, tactics, ok in candidates if not ok] == []


async def test_only_plausible_generalizations_are_listed(runner):
    statement = "theorem t (r : Rope) (h : r = r) : r.chars.reverse.length = r.chars.length"
    expression = "[candidate.tactics for candidate in goal.list_generalizations()]"
    assert await evaluate_in_agent(runner, statement, expression) == [
        "generalize Rope.chars r = g1 at *",
        "rw [h] <;> clear h",
        "rw [← h] <;> clear h",
    ]


async def test_a_batch_stops_at_the_first_tactic_that_closes_the_goal(runner):
    log = StepLog()
    expression = "[[s.ok for s in goal.run_batch(['fail', 'skip', 'simp', 'rfl'])] for _ in 'ab']"
    outcomes = await evaluate_in_agent(runner, DROP_BOUND, expression, observer=log)
    assert outcomes == [[False, True, True]] * 2
    assert [(step.call, step.sent) for step in log.steps] == [
        ("run", "fail"),
        ("run", "skip"),
        ("run", "simp"),
    ]


async def test_analyses_are_recorded_and_charged_alike_in_every_attempt(runner):
    logs = [StepLog(), StepLog()]
    for log in logs:
        await evaluate_in_agent(
            runner, "theorem t (a : Nat) : a < 1", "goal.find_counterexample()", observer=log
        )
    [first], [second] = (log.steps for log in logs)
    assert (first.call, first.answer[:4]) == ("counterexample", "a = ")
    assert first.answer == second.answer and first.heartbeats > 2


async def test_search_shares_equal_goals_and_raises_limits(runner):
    body = """
        from leanevo_search import Move, Rule
        def list_moves(goal):
            yield Move("constructor") if goal.head == "And" else Move("omega", limit=2)
        return runtime.answer(runtime.search_proof([Rule(list_moves)]))
    """
    log = StepLog()
    statement = "theorem t (a b : Nat) (h : a < b) : a ≤ b ∧ a ≤ b"
    result = await run_attempt(runner, create_agent(body), create_task(statement), observer=log)
    assert result.solved and result.proof == "by\n  constructor\n  · omega\n  · omega"
    runs = [step for step in log.steps if step.sent == "omega"]
    assert len({step.arguments["goal"] for step in runs}) == 1
    assert [step.arguments["limit"] for step in runs][:2] == [2, 8]


@pytest.mark.parametrize(
    "claim",
    [
        "(xs : List Nat) (s : Nat) : tally xs s = s + tally xs 0",
        "{n : Nat} (h : Even n) : n % 2 = 0",
        "(n : Nat) : ∃ m, n < m ∧ m % 2 = 0",
        ": ∃ n : Nat, n * n = 49",
        "(a b c : Unary) : a.times (b.plus c) = (c.times a).plus (b.times a)",
        "(n : Nat) : 3 ^ n % 13 ≠ 2",
        "(a b : Nat) (h : a * b + a = 35) (hb : 4 < b) (ha : 1 < a) : b = 6",
    ],
)
async def test_the_reference_agent_proves(runner, claim):
    assert (
        await run_attempt(runner, load_reference_agent("search"), make_task(f"theorem t {claim}"))
    ).solved


async def test_a_discovered_lemma_is_judged_as_a_node_of_the_proof_context(runner):
    statement = "theorem t (r : Rope) : r.onto [] = r.chars"
    result = await run_attempt(runner, load_reference_agent("search"), make_task(statement))
    assert result.solved and result.lemmas_used >= 1
    assert "theorem step_1" in result.lemmas and "theorem step_1" in str(result.proof_context)


async def test_the_reference_agent_stops_at_a_counterexample(runner):
    task = make_task("theorem t (xs : List Nat) (s : Nat) : tally xs s = s")
    result = await run_attempt(runner, load_reference_agent("search"), task, task_heartbeats=20_000)
    assert result.reason == "no_proof" and result.heartbeats < 10_000
    assert result.proof_context["nodes"][1]["kind"] == "counterexample"


async def test_search_continues_after_a_script_that_the_judge_rejects(runner):
    body = """
        from leanevo_search import Move, Rule
        def list_moves(goal):
            yield from (Move("sorry"), Move("omega"))
        return runtime.answer(runtime.search_proof([Rule(list_moves)]))
    """
    assert (await run_attempt(runner, create_agent(body))).proof == "by\n  omega"
