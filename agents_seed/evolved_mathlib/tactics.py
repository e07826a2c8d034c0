"""Each tool takes a goal, and returns a tactic script that closes it or None."""


def prove(goal):
    return (
        induction_cases_fact_ring(goal)
        or casesm_and_intros_nlinarith(goal)
        or decide_kernel(goal)
        or grind(goal)
        or norm_num(goal)
        or instances_grind_premises(goal)
        or simp(goal)
        or norm_num_hints_grind_premises(goal)
        or linarith(goal)
        or bound(goal)
        or nlinarith(goal)
        or norm_num_grind_definitions_premises(goal)
        or nlinarith_differences(goal)
        or aesop(goal)
        or nlinarith_differences_sums(goal)
        or grind_premises(goal)
        or field_simp_first(goal)
        or subst_vars_first(goal)
        or and_intros_first(goal)
    )


def simp(goal):
    return goal.close("simp", limit=2000)


def nlinarith(goal):
    return goal.close("nlinarith", limit=5000)


def decide_kernel(goal):
    return goal.close("decide +kernel", limit=2000)


def linarith(goal):
    return goal.close("linarith", limit=2000)


def aesop(goal):
    return goal.close("aesop", limit=4000)


def bound(goal):
    return goal.close("bound", limit=3000)


def grind(goal):
    return goal.close("grind", limit=2400)


def norm_num(goal):
    return goal.close("norm_num", limit=1600)


def and_intros_first(goal):
    if goal.depth > 1 or goal.head != "And":
        return None
    return goal.split("and_intros <;> expose_names", prove, limit=600, parts=4)


def nlinarith_differences_sums(goal):
    differences = ", ".join(f"sq_nonneg ({a} - {b})" for a, b in goal.pairs[:3])
    if not differences:
        return None
    sums = ", ".join(f"sq_nonneg ({a} + {b})" for a, b in goal.pairs[:3])
    if not sums:
        return None
    tactics = f"nlinarith [{differences}, {sums}]"
    return goal.close(tactics, limit=5000)


def subst_vars_first(goal):
    if goal.depth > 0:
        return None
    return goal.split("subst_vars <;> expose_names", prove, limit=600, parts=4)


def nlinarith_differences(goal):
    differences = ", ".join(f"sq_nonneg ({a} - {b})" for a, b in goal.pairs[:3])
    if not differences:
        return None
    tactics = f"nlinarith [{differences}]"
    return goal.close(tactics, limit=5000)


def norm_num_hints_grind_premises(goal):
    if goal.depth > 0:
        return None
    hints = ", ".join(goal.hints(6))
    if not hints:
        return None
    premises = ", ".join(goal.premises(6))
    if not premises:
        return None
    tactics = f"norm_num [{hints}] <;> grind +lax [{premises}]"
    return goal.close(tactics, limit=4000)


def instances_grind_premises(goal):
    if goal.depth > 0:
        return None
    instances = " <;> ".join(f"(try have := {law})" for law in goal.instances[:12])
    if not instances:
        return None
    premises = ", ".join(goal.premises(6))
    if not premises:
        return None
    tactics = f"{instances} <;> grind +lax [{premises}]"
    return goal.close(tactics, limit=3000)


def norm_num_grind_definitions_premises(goal):
    if goal.depth > 2:
        return None
    definitions = ", ".join(goal.definitions[:4])
    if not definitions:
        return None
    premises = ", ".join(goal.premises(6))
    if not premises:
        return None
    tactics = f"norm_num [*] at * <;> grind +lax [{definitions}, {premises}]"
    return goal.close(tactics, limit=4000)


def field_simp_first(goal):
    if goal.depth > 1:
        return None
    return goal.split("field_simp", prove, limit=2000, parts=4)


def casesm_and_intros_nlinarith(goal):
    if goal.depth > 0:
        return None
    return goal.close("casesm * _ ∧ _ <;> and_intros <;> nlinarith", limit=6200)


def grind_premises(goal):
    premises = ", ".join(goal.premises(6))
    if not premises:
        return None
    tactics = f"grind +lax [{premises}]"
    return goal.close(tactics, limit=2400)


def induction_cases_fact_ring(goal):
    if goal.depth > 0:
        return None
    for subject in goal.recursive_variables[:2]:
        for fact in goal.facts[-2:]:
            tactics = f"induction {subject} <;> cases {fact} <;> ring"
            if script := goal.close(tactics, limit=2400):
                return script
    return None
