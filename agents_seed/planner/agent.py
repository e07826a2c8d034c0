"""A reference agent, not a result of evolution: plans a sketch, proves its holes, assembles it."""

from tools import prompt

PLANS = 2
MOST_HOLES = 6
CHECK_LIMIT = 2500


def solve(task, runtime):
    context = task.context[-3000:]
    for sample in range(PLANS):
        try:
            request = prompt("plan", context=context, statement=task.statement, number=sample + 1)
            plan = runtime.extract(runtime.ask(request))
            sketch = runtime.sketch(plan.body, plan.lemmas, limit=CHECK_LIMIT)
            if sketch.ok and len(sketch.holes) <= MOST_HOLES:
                answer = fill(sketch, context, runtime)
                if answer:
                    return answer
        except runtime.ModelError:
            continue
    return runtime.submit("")


def fill(sketch, context, runtime):
    proofs = {}
    for hole in sketch.holes:
        proofs[hole] = prove(hole.statement, context, runtime)
        if not proofs[hole]:
            return None
    whole = sketch.assemble(proofs)
    if not runtime.check(whole.body, whole.lemmas).ok:
        return None
    items = {hole.statement: proof for hole, proof in proofs.items()}
    return runtime.submit(whole.body, whole.lemmas, items)


def prove(statement, context, runtime):
    request = prompt("solve", context=context, statement=statement)
    proof = runtime.extract(runtime.ask(request), statement)
    return proof if runtime.check(proof.body, proof.lemmas, statement, CHECK_LIMIT).ok else None
