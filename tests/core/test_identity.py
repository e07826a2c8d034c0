"""Statement identity: which tasks are copies of one another."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leanevo.core.tasks.identity import compute_identities
from leanevo.trusted_lean.problem import Problem, Source

TOKENS = ["(", "{x}", "{y}", ":", "Nat", ")", ":", "∀", "z", ",", "g", "{x}", "+", "z", "=", "{y}"]
CONTEXT = ["def f (n : Nat) := n + 1", "def g (n : Nat) := f n"]
UNRELATED = [
    "def other := 3",
    "def a := 1",
    "theorem helper : f 0 = 1 := by open Nat in rfl",
    "/-- def f := 0 -/ @[simp] private def documented := f 2",
    "namespace Other\ndef f := 7\nend Other",
    "section\nvariable (g : Nat)\nend",
    "structure Point where\n  z : Nat\nderiving Repr\ninstance : Add Point := ⟨fun p _ => p⟩",
    'infixl:65 " +++ " => Nat.add',
    "set_option maxHeartbeats 0",
    "#eval f 3",
]


def get_identity(header, statement):
    return compute_identities([Problem.from_header(header, statement)])[0]


@given(
    st.sampled_from(["theorem t", "lemma Foo.bar'", "example", "theorem «a b»"]),
    st.permutations(["a", "b", "n₁"]),
    st.lists(st.sampled_from([" ", "\n  ", " /- x -/ ", " -- x\n"]), min_size=16, max_size=16),
    st.lists(st.tuples(st.integers(0, 2), st.sampled_from(UNRELATED)), max_size=4),
)
def test_names_layout_comments_and_unrelated_commands_do_not_matter(head, names, gaps, insertions):
    body = "".join(gap + token for gap, token in zip(gaps, TOKENS, strict=True))
    commands = list(CONTEXT)
    for index, command in insertions:
        commands.insert(index, command)
    expected = get_identity("\n".join(CONTEXT), "theorem t (a b:Nat):∀z,g a+z=b")
    assert get_identity("\n".join(commands), head + body.format(x=names[0], y=names[1])) == expected


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("(a b : Nat) : a ≤ b → a ≤ b", "{x : ℕ} (y : Nat) : x <= y -> x ≤ y"),
        ("(l : List Nat) : l.map (fun x => x) = l", "(k : List Nat) : k.map (λ y ↦ y) = k"),
    ],
)
def test_equivalent_notations_are_copies(first, second):
    assert get_identity("", f"theorem t {first}") == get_identity("", f"theorem t {second}")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (": f a b = 1", ": f ab = 1"),
        (': s = "a b"', ': s = "ab"'),
        ("(a b : Nat) : a - b ≤ a", "(a b : Nat) : a - b ≤ b"),
        ("(a : Nat) : a = a", "(a : Int) : a = a"),
        (": (succ 1 : Nat) = 2", ": (pred 1 : Nat) = 2"),
    ],
)
def test_different_statements_are_not_copies(first, second):
    assert get_identity("", f"theorem t {first}") != get_identity("", f"theorem t {second}")


@pytest.mark.parametrize(
    ("header", "statement"),
    [
        ("def f := VALUE\ndef g := f\nabbrev h := g", "h = 1"),
        ("def f := open Nat in VALUE", "f = 1"),
        ("namespace A\ndef f := VALUE\nend A", "A.f = 1"),
        ("namespace A\ndef f := VALUE\nend A\nopen A", "f = 1"),
        ("def f := 0\nnamespace A\ndef f := VALUE", "f = 1"),
        ("def List.f (l : List Nat) := VALUE", "[1].f = 1"),
        ("structure P\ndef P.f (p : P) := VALUE\ndef p : P := ⟨⟩", "p.f = 1"),
        ("inductive T | leaf (n : Fin VALUE)\nopen T", "leaf 0 = leaf 0"),
        ("mutual\ndef f := g\ndef g := VALUE\nend", "f = 1"),
        ("variable (n : Fin VALUE)", "n = n"),
        ("variable (h : 1 = VALUE)\ninclude h", "False"),
        ('notation "⊕⊕" => VALUE', "⊕⊕ = 1"),
        ("structure P where n : Nat\ninstance : Add P := ⟨fun _ _ => ⟨VALUE⟩⟩", "∀ p : P, p + p = p"),
        ("instance : Add Bool := ⟨fun _ _ => VALUE == 1⟩", "true + true = true"),
    ],
)  # fmt: skip
def test_a_definition_that_the_statement_uses_is_part_of_its_identity(header, statement):
    first, second = (header.replace("VALUE", value) for value in "12")
    theorem = f"theorem t : {statement}"
    assert get_identity(first, theorem) != get_identity(second, theorem)


@given(st.lists(st.sampled_from([*CONTEXT, *UNRELATED]), min_size=1), st.randoms())
def test_one_pass_over_a_file_agrees_with_separate_contexts(commands, random):
    source, statement = Source("\n".join(commands) + "\n"), "theorem t : g a = other"
    offsets = [len("\n".join(commands[: count + 1])) + 1 for count in range(len(commands))]
    problems = [
        Problem(source, offset, statement) for offset in random.sample(offsets, len(offsets))
    ]
    assert compute_identities(problems) == [get_identity(p.context, statement) for p in problems]


FRAGMENTS = [
    "def",
    "instance",
    "class",
    "inductive",
    "mutual",
    "end",
    "namespace",
    "section",
    "open",
    "in",
    "variable",
    "include",
    "notation",
    "theorem",
    "#",
    "eval",
    "f",
    ".",
    ":",
    ":=",
    "|",
    "(",
    ")",
    "[",
    "]",
    "{",
    '"',
    '""',
    "/-",
    "-/",
    "--",
    "∀",
    "fun",
    "\n",
]


@given(*[st.lists(st.sampled_from(FRAGMENTS), max_size=30).map(" ".join)] * 2)
def test_malformed_text_has_an_identity(header, statement):
    assert len(get_identity(header, statement)) == 64
