"""Asks the model once for a proof. That proof gets one check, and no repair."""

from tools import prompt


def solve(task, runtime):
    request = prompt("solve", context=task.context[-3000:], statement=task.statement)
    proof = runtime.extract(runtime.ask(request))
    return runtime.submit(proof.body, proof.lemmas)
