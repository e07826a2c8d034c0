"""Each tool takes a goal, and returns a tactic script that closes it or None."""


def prove(goal):
    return (
        simp_definition_grind(goal)
        or simp(goal)
        or grind(goal)
        or solve_by_elim_premises(goal)
        or rw_premise_simp_hints(goal)
        or simp_grind_locals_definition(goal)
        or simp_all_definition_back_premise(goal)
        or grind_definitions_premises(goal)
        or simp_definitions_hints_omega(goal)
        or simp_definition_hint_omega(goal)
        or cases_simpa_premise(goal)
        or simp_arith_hint_simp_all(goal)
        or simpa_premise(goal)
        or simp_all_definitions_back_premise(goal)
        or simp_definition_grind_definitions(goal)
        or fun_induction_function_simp_all_first(goal)
        or subst_vars_first(goal)
        or fun_cases_definition_simp_back_first(goal)
        or fun_cases_definition_first(goal)
        or simp_hints_back_premise_first(goal)
    )


def simp(goal):
    return goal.close("simp", limit=2000)


def simp_definition_hint_omega(goal):
    if goal.depth > 0:
        return None
    for definition in goal.definitions[:3]:
        for hint in goal.hints(4):
            tactics = f"simp [{definition}, {hint}] at * <;> omega"
            if script := goal.close(tactics, limit=800):
                return script
    return None


def simp_grind_locals_definition(goal):
    if goal.depth > 0:
        return None
    for definition in goal.definitions[:3]:
        tactics = f"simp <;> grind +lax +locals [{definition}]"
        if script := goal.close(tactics, limit=1700):
            return script
    return None


def simp_definitions_hints_omega(goal):
    if goal.depth > 1:
        return None
    definitions = ", ".join(goal.definitions[:4])
    if not definitions:
        return None
    hints = ", ".join(goal.hints(3))
    if not hints:
        return None
    tactics = f"simp [{definitions}, {hints}] at * <;> omega"
    return goal.close(tactics, limit=600)


def grind(goal):
    return goal.close("grind +lax", limit=600)


def subst_vars_first(goal):
    if goal.depth > 0:
        return None
    return goal.split("subst_vars <;> expose_names", prove, limit=300, parts=4)


def simpa_premise(goal):
    if goal.depth > 0:
        return None
    for premise in goal.premises(4):
        tactics = f"simpa using {premise}"
        if script := goal.close(tactics, limit=150):
            return script
    return None


def solve_by_elim_premises(goal):
    premises = ", ".join(goal.premises(6))
    if not premises:
        return None
    tactics = f"solve_by_elim [{premises}]"
    return goal.close(tactics, limit=300)


def simp_all_definition_back_premise(goal):
    if goal.depth > 0:
        return None
    for definition in goal.definitions[:3]:
        for premise in goal.premises(4):
            tactics = f"simp_all [{definition}, ← {premise}]"
            if script := goal.close(tactics, limit=600):
                return script
    return None


def fun_cases_definition_simp_back_first(goal):
    if goal.depth > 1:
        return None
    for definition in goal.definitions[:3]:
        for premise in goal.premises(4):
            tactics = f"fun_cases {definition} <;> (try simp [← {premise}]) <;> expose_names"
            if script := goal.split(tactics, prove, limit=800, parts=4):
                return script
    return None


def grind_definitions_premises(goal):
    definitions = ", ".join(goal.definitions[:4])
    if not definitions:
        return None
    premises = ", ".join(goal.premises(6))
    if not premises:
        return None
    tactics = f"grind +lax [{definitions}, {premises}]"
    return goal.close(tactics, limit=1200)


def cases_simpa_premise(goal):
    if goal.depth > 1:
        return None
    for variable in goal.variables[:2]:
        for premise in goal.premises(4):
            tactics = f"cases {variable} <;> simpa using {premise}"
            if script := goal.close(tactics, limit=600):
                return script
    return None


def simp_arith_hint_simp_all(goal):
    if goal.depth > 1:
        return None
    definitions = ", ".join(goal.definitions[:4])
    if not definitions:
        return None
    for hint in goal.hints(4):
        tactics = f"simp +arith [{hint}] at * <;> simp_all [{definitions}, {hint}]"
        if script := goal.close(tactics, limit=1100):
            return script
    return None


def simp_all_definitions_back_premise(goal):
    if goal.depth > 0:
        return None
    definitions = ", ".join(goal.definitions[:4])
    if not definitions:
        return None
    for premise in goal.premises(4):
        tactics = f"simp_all [{definitions}, ← {premise}] <;> grind +lax [{premise}]"
        if script := goal.close(tactics, limit=1800):
            return script
    return None


def fun_induction_function_simp_all_first(goal):
    if goal.depth > 1:
        return None
    for function in goal.recursive_definitions[:2]:
        tactics = f"fun_induction {function} <;> (try simp_all) <;> expose_names"
        if script := goal.split(tactics, prove, limit=900, parts=4):
            return script
    return None


def fun_cases_definition_first(goal):
    if goal.depth > 0:
        return None
    for definition in goal.definitions[:3]:
        tactics = f"fun_cases {definition} <;> expose_names"
        if script := goal.split(tactics, prove, limit=600, parts=4):
            return script
    return None


def rw_premise_simp_hints(goal):
    if goal.depth > 1:
        return None
    hints = ", ".join(goal.hints(6))
    if not hints:
        return None
    for premise in goal.premises(4):
        tactics = f"rw [{premise}] <;> simp [{hints}]"
        if script := goal.close(tactics, limit=600):
            return script
    return None


def simp_definition_grind(goal):
    if goal.depth > 1:
        return None
    for definition in goal.definitions[:3]:
        tactics = f"simp [{definition}] <;> grind +lax [{definition}]"
        if script := goal.close(tactics, limit=1700):
            return script
    return None


def simp_definition_grind_definitions(goal):
    if goal.depth > 1:
        return None
    definitions = ", ".join(goal.definitions[:4])
    if not definitions:
        return None
    for definition in goal.definitions[:3]:
        tactics = f"simp [{definition}] <;> grind +lax [{definitions}]"
        if script := goal.close(tactics, limit=1700):
            return script
    return None


def simp_hints_back_premise_first(goal):
    if goal.depth > 0:
        return None
    hints = ", ".join(goal.hints(6))
    if not hints:
        return None
    for premise in goal.premises(4):
        tactics = f"simp [{hints}, ← {premise}] at *"
        if script := goal.split(tactics, prove, limit=500, parts=4):
            return script
    return None
