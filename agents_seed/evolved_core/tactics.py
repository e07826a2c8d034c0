"""Each tool takes a goal, and returns a tactic script that closes it or None."""


def prove(goal):
    return (
        simp_all_definitions_hints_grind(goal)
        or congr_solve_by_elim_premises(goal)
        or simp(goal)
        or grind_2(goal)
        or simp_all(goal)
        or simp_arith_hint(goal)
        or cases_simp_all_definitions(goal)
        or all_cases_ext_simp_all_definition(goal)
        or simp_all_arith_hint(goal)
        or simp_hints(goal)
        or cases_apply_premise_grind(goal)
        or grind_premises(goal)
        or simp_hint(goal)
        or rw_premise_first(goal)
        or cases_first(goal)
        or fun_cases_definition_simp_all_hints_first(goal)
        or induction_first(goal)
        or simp_all_definitions_first(goal)
        or apply_premise_simp_arith_first(goal)
    )


def simp(goal):
    return goal.close("simp", limit=2000)


def cases_first(goal):
    if goal.depth > 2:
        return None
    for variable in goal.variables[:1]:
        tactics = f"cases {variable} <;> expose_names"
        if script := goal.split(tactics, prove, limit=300, parts=4):
            return script
    return None


def cases_apply_premise_grind(goal):
    if goal.depth > 0:
        return None
    premises = ", ".join(goal.premises(6))
    if not premises:
        return None
    for variable in goal.variables[:2]:
        for premise in goal.premises(4):
            for definition in goal.definitions[:3]:
                tactics = f"cases {variable} <;> apply {premise} <;> grind +lax [{definition}, {premises}]"
                if script := goal.close(tactics, limit=1800):
                    return script
    return None


def simp_all_arith_hint(goal):
    if goal.depth > 0:
        return None
    for hint in goal.hints(4):
        tactics = f"simp_all +arith [{hint}]"
        if script := goal.close(tactics, limit=600):
            return script
    return None


def all_cases_ext_simp_all_definition(goal):
    if goal.depth > 0:
        return None
    all_cases = " <;> ".join(f"cases {name}" for name in goal.variables[:3])
    if not all_cases:
        return None
    for definition in goal.definitions[:3]:
        tactics = f"{all_cases} <;> ext <;> simp_all [{definition}]"
        if script := goal.close(tactics, limit=1200):
            return script
    return None


def cases_simp_all_definitions(goal):
    if goal.depth > 1:
        return None
    definitions = ", ".join(goal.definitions[:4])
    if not definitions:
        return None
    for variable in goal.variables[:2]:
        tactics = f"cases {variable} <;> simp_all [{definitions}]"
        if script := goal.close(tactics, limit=900):
            return script
    return None


def simp_hints(goal):
    if goal.depth > 0:
        return None
    hints = ", ".join(goal.hints(6))
    if not hints:
        return None
    tactics = f"simp [{hints}]"
    return goal.close(tactics, limit=600)


def induction_first(goal):
    if goal.depth > 1:
        return None
    for subject in goal.recursive_variables[:2]:
        tactics = f"induction {subject} <;> expose_names"
        if script := goal.split(tactics, prove, limit=300, parts=4):
            return script
    return None


def fun_cases_definition_simp_all_hints_first(goal):
    if goal.depth > 1:
        return None
    hints = ", ".join(goal.hints(6))
    if not hints:
        return None
    for definition in goal.definitions[:3]:
        tactics = f"fun_cases {definition} <;> (try simp_all [{hints}]) <;> expose_names"
        if script := goal.split(tactics, prove, limit=900, parts=4):
            return script
    return None


def simp_arith_hint(goal):
    if goal.depth > 0:
        return None
    for hint in goal.hints(4):
        tactics = f"simp +arith [{hint}]"
        if script := goal.close(tactics, limit=500):
            return script
    return None


def congr_solve_by_elim_premises(goal):
    if goal.depth > 0 or goal.head != "Eq":
        return None
    premises = ", ".join(goal.premises(6))
    if not premises:
        return None
    tactics = f"congr 1 <;> solve_by_elim [{premises}]"
    return goal.close(tactics, limit=600)


def rw_premise_first(goal):
    if goal.depth > 1:
        return None
    for premise in goal.premises(4):
        tactics = f"rw [{premise}] <;> expose_names"
        if script := goal.split(tactics, prove, limit=300, parts=4):
            return script
    return None


def grind_2(goal):
    return goal.close("grind", limit=1200)


def grind_premises(goal):
    premises = ", ".join(goal.premises(6))
    if not premises:
        return None
    tactics = f"grind +lax [{premises}]"
    return goal.close(tactics, limit=1200)


def simp_all(goal):
    return goal.close("simp_all", limit=600)


def simp_all_definitions_hints_grind(goal):
    if goal.depth > 0:
        return None
    definitions = ", ".join(goal.definitions[:4])
    if not definitions:
        return None
    hints = ", ".join(goal.hints(6))
    if not hints:
        return None
    tactics = f"simp_all [{definitions}, {hints}] <;> grind +lax"
    return goal.close(tactics, limit=1800)


def simp_hint(goal):
    if goal.depth > 0:
        return None
    for hint in goal.hints(4):
        tactics = f"simp [{hint}]"
        if script := goal.close(tactics, limit=500):
            return script
    return None


def simp_all_definitions_first(goal):
    if goal.depth > 2:
        return None
    definitions = ", ".join(goal.definitions[:4])
    if not definitions:
        return None
    tactics = f"simp_all [{definitions}]"
    return goal.split(tactics, prove, limit=600, parts=4)


def apply_premise_simp_arith_first(goal):
    if goal.depth > 1:
        return None
    for premise in goal.premises(4):
        for hint in goal.hints(4):
            tactics = f"apply {premise} <;> (try simp +arith [{hint}] at *) <;> expose_names"
            if script := goal.split(tactics, prove, limit=800, parts=4):
                return script
    return None
