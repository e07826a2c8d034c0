"""Rules for goals about numbers."""

import re
from itertools import product

from leanevo_search import Move

EXPANSIONS = (
    "Nat.pow_succ, Nat.pow_add, Nat.mul_add, Nat.add_mul, Int.pow_succ, Int.mul_add, Int.add_mul"
)
CONGRUENCES = "Nat.add_mod, Nat.mul_mod, Nat.pow_mod, Int.add_emod, Int.mul_emod"
VARIABLE_POWER = re.compile(r"\b(\d{1,6}) \^ ([^\W\d][\w']*|\([^()]*\))")
MODULUS = re.compile(r"(?<=% )\d{1,4}\b|\b\d{1,4}(?= ∣)")
POWER_TOWER = re.compile(r"\^ \([^()]*\^ \d\d")
MAX_CYCLE_LENGTH = 20


def evaluate_closed_goal(goal):
    # The kernel's time on a tower of powers is not counted in heartbeats.
    if not goal.hypotheses and not POWER_TOWER.search(goal.target):
        yield Move("decide +kernel", limit=1000, must_close=True)
        yield Move("cbv", cost=0.5, limit=1000, must_close=True)
        yield Move("simp +decide +ground", cost=1.5, limit=1000, must_close=True)


def decide_arithmetic(goal):
    if not goal.numbers or goal.local_definitions:
        return
    if "^" in goal.target or "*" in goal.target:
        yield Move(f"simp only [{EXPANSIONS}] at * <;> omega", limit=400, must_close=True)
    if "%" in goal.target:
        congruence = f"simp [{CONGRUENCES}, *]"
        yield Move(congruence, cost=0.1, limit=300, must_close=True)
        tactics = f"simp only [Int.pow_succ, Int.pow_zero] <;> {congruence}"
        yield Move(tactics, cost=0.1, limit=300, must_close=True)
    if "↑" in str(goal):
        yield Move("norm_cast at *", cost=0.1, limit=300)
        for lemma in ("Rat.natCast_inj", "Rat.intCast_inj"):
            yield Move(f"apply {lemma}.mp <;> push_cast <;> grind", 0.1, 800, must_close=True)
    if goal.head == "Eq" and " - " in goal.target:
        yield Move("refine Nat.eq_sub_of_add_eq ?_", cost=0.2, limit=50, subgoal_cost=0.3)
    for fact in goal.hypotheses:
        if fact.accessible and fact.head == "Dvd.dvd":
            factor, equation = goal.make_fresh_name("k"), goal.make_fresh_name("hk")
            yield Move(f"obtain ⟨{factor}, {equation}⟩ := {fact.name}", cost=0.2, limit=100)
    for rank, cases in enumerate(goal.residue_cases[:3]):
        yield Move(cases, cost=0.5 + 0.4 * rank, limit=400, subgoal_cost=1 + 0.4 * rank)
    if instances := goal.instances[:10]:
        facts = "; ".join(f"(try have := {instance})" for instance in instances)
        yield Move(f"{facts}; grind", cost=1.5, limit=1000, must_close=True)
    for rank, (left, right) in enumerate(goal.pairs[:3]):
        name = goal.make_fresh_name("h")
        yield Move(f"by_cases {name} : {left} < {right}", cost=2.5 + 0.4 * rank, limit=100)


def reduce_periodic_powers(goal):
    """The residue of a numeral's power depends only on the residue of the exponent."""
    splits = []
    for text in [goal.target, *[item.type for item in goal.hypotheses]]:
        for (base, exponent), modulus in product(
            VARIABLE_POWER.findall(text), MODULUS.findall(text)
        ):
            split = format_power_split(int(base), exponent, int(modulus))
            if split and split not in splits:
                splits.append(split)
    if splits:
        tactics = " <;> ".join([*splits[:2], "try first | omega | grind"])
        yield Move(tactics, limit=3000, subgoal_cost=1)


def format_power_split(base, exponent, modulus):
    """A tactic with one subgoal for each residue of the power, or None if there are too many."""
    if modulus < 2:
        return None
    residues = []
    while (residue := pow(base, len(residues), modulus)) not in residues:
        if len(residues) == MAX_CYCLE_LENGTH:
            return None
        residues.append(residue)
    cycle_start = residues.index(residue)
    period = len(residues) - cycle_start
    cases, successor_proofs = [], []
    for index, residue in enumerate(residues):
        in_cycle = f"{cycle_start} ≤ e' ∧ e' % {period} = {index % period}"
        condition = f"e' = {index}" if index < cycle_start else in_cycle
        cases.append(f"{condition} ∧ {base} ^ e' % {modulus} = {residue}")
        successor = index + 1 if index + 1 < len(residues) else cycle_start
        selection = "right; " * successor + ("left; " if successor + 1 < len(residues) else "")
        successor_proofs.append(f"({selection}omega)")
    patterns = " | ".join("ih'" for _ in residues)
    induction = f"intro e'; induction e'; decide; rename_i e' ih'; rcases ih' with {patterns}"
    proof = "; ".join([induction, *successor_proofs])
    split_patterns = " | ".join("_" for _ in residues)
    return (
        f"(rcases (by {proof} : ∀ e' : Nat, {' ∨ '.join(cases)}) {exponent} with {split_patterns})"
    )
