"""Gives a free prover most of the heartbeats, and asks the model only if that fails."""

import fast_path
import with_model


def solve(task, runtime):
    share = runtime.heartbeats_left * 3 // 4
    return runtime.within(share, lambda: verified(task, runtime)) or with_model.solve(task, runtime)


def verified(task, runtime):
    answer = fast_path.solve(task, runtime)
    if answer["proof_body"] and runtime.check(answer["proof_body"], answer.get("lemmas", "")).ok:
        return answer
    return None
