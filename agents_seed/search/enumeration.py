"""Rules that bound an integer variable, and then try each of its values."""

import math
import re

from leanevo_search import Move

NUMERAL = re.compile(r"\b\d{1,9}\b")
NONLINEAR_TERM = re.compile(r"(?<!\d) \* (?!\d)|\^|[%/] (?!\d)|(?<!\d) ∣|gcd|lcm|sqrt")
PRODUCT_EQUATION = re.compile(r".* \* .* = (\d{1,4})")
MAX_SPLIT_COUNT = 130
MAX_KERNEL_CASE_COUNT = 1300
CLOSE_CASE = "try first | omega | (simp at * <;> omega) | grind"


def is_integer_problem(goal):
    values = [item for item in goal.hypotheses if item.sort != "proof"]
    has_only_integers = all(item.head in ("Nat", "Int") and item.accessible for item in values)
    return (
        has_only_integers
        and goal.numbers
        and goal.facts
        and not goal.local_definitions
        and NONLINEAR_TERM.search(str(goal))
    )


def convert_integers(goal):
    """Replaces each integer by a natural number, or by its negation."""
    names = [item.name for item in goal.hypotheses if item.head == "Int"]
    if not is_integer_problem(goal) or not 1 <= len(names) <= 3:
        return
    conversions = [
        f"(first | obtain ⟨{name}, rfl⟩ := Int.eq_ofNat_of_zero_le (a := {name}) (by omega)"
        f" | obtain ⟨{name}, rfl | rfl⟩ := Int.eq_nat_or_neg {name})"
        for name in names
    ]
    yield Move(" <;> ".join(conversions), limit=300, subgoal_cost=0.3)


def find_bound(goal, name):
    """A small strict upper bound of the variable `name` and its proof, or None."""
    numerals = {int(digits) for digits in NUMERAL.findall(str(goal))}
    bounds = sorted({12, 32} | {numeral + 1 for numeral in numerals if 2 < numeral < 1000})
    # With `name` replaced by a sum, the monomials of a product become large linear terms.
    shift = (
        f"refine Nat.lt_of_not_le fun h' => ?_; obtain ⟨{name}, rfl⟩ := Nat.exists_eq_add_of_le' h'"
    )
    for proof in ("omega", f"{shift}; grind"):
        best = None
        for bound in reversed([*bounds[:-1][:4], bounds[-1]]):
            if not goal.run(f"have : {name} < {bound} := by {proof}", 600).ok:
                break
            best = bound, f"(by {proof} : {name} < {bound})"
        if best:
            return best
    return None


def format_split(name, values, membership_proof):
    patterns = " | ".join("rfl" for _ in values)
    return (
        f"have h' : {name} ∈ {list(values)} := {membership_proof}\n"
        "simp only [List.mem_cons, List.not_mem_nil, or_false] at h'\n"
        f"rcases h' with {patterns} <;> {CLOSE_CASE}"
    )


def split_divisors(goal):
    """A factor of a product that equals a numeral is one of the numeral's divisors."""
    for fact in goal.hypotheses:
        match = PRODUCT_EQUATION.fullmatch(fact.type)
        if not is_integer_problem(goal) or not match or not (product := int(match[1])):
            continue
        divisors = [number for number in range(1, product + 1) if product % number == 0]
        for name in goal.numbers:
            if not re.match(rf"{re.escape(name)} \* (?:[\w']+|\([^()]*\)) =", fact.type):
                continue
            table = f"∀ d' ≤ {product}, d' ∣ {product} → d' ∈ {divisors}"
            divides = f"⟨_, {fact.name}.symm⟩"
            proof = (
                f"(by decide +kernel : {table}) _ (Nat.le_of_dvd (by decide) {divides}) {divides}"
            )
            yield Move(format_split(name, divisors, proof), limit=8000, subgoal_cost=0.5)


def enumerate_values(goal):
    if not is_integer_problem(goal):
        return
    names = [item.name for item in goal.hypotheses if item.head == "Nat"]
    bounds = {name: bound for name in names[:3] if (bound := find_bound(goal, name))}
    case_count = math.prod(bound for bound, _ in bounds.values())
    if bounds and len(bounds) == len(goal.numbers) and case_count <= MAX_KERNEL_CASE_COUNT:
        lines = [f"have {name}_lt' := {proof}" for name, (_, proof) in bounds.items()]
        lines += [
            f"obtain ⟨{name}, rfl⟩ : ∃ i' : Fin {bound}, {name} = i' := ⟨⟨_, {name}_lt'⟩, rfl⟩"
            for name, (bound, _) in bounds.items()
        ]
        yield Move("\n".join([*lines, "decide +revert +kernel"]), limit=6000, must_close=True)
    for rank, name in enumerate(sorted(bounds, key=bounds.get)[:2]):
        bound, proof = bounds[name]
        if bound <= MAX_SPLIT_COUNT:
            tactics = format_split(name, range(bound), f"List.mem_range.2 {proof}")
            yield Move(tactics, cost=0.2 + 1.5 * rank, limit=1000 + 120 * bound, subgoal_cost=0.5)
