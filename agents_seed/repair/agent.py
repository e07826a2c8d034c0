"""A reference agent, not a result of evolution: asks for a proof, then repairs it a few times."""

import re

from tools import prompt

ROUNDS = 4
CHECK_LIMIT = 5000


def solve(task, runtime):
    request = prompt("solve", context=task.context[-3000:], statement=task.statement)
    messages = [{"role": "user", "content": request}]
    for _ in range(ROUNDS):
        try:
            reply = runtime.ask(messages)
            proof = runtime.extract(reply)
            result = runtime.check(proof.body, proof.lemmas, limit=CHECK_LIMIT)
            if result.ok:
                return runtime.submit(proof.body, proof.lemmas)
            advice = prompt("repair", errors=result.text[:3000], names=name_advice(result, runtime))
        except runtime.ModelError as error:
            reply, advice = error.text, f"Your reply was {error.kind}. Give a shorter proof."
        messages.append({"role": "assistant", "content": reply or "(nothing)"})
        messages.append({"role": "user", "content": advice})
    return runtime.submit("")


def name_advice(result, runtime):
    """For each name that does not exist, the theorems that do and are named most like it."""
    unknown = [
        found[1]
        for message in result.messages
        if message.kind == "unknown_name" and (found := re.search(r"`([^`]+)`", message.text))
    ]
    lines = []
    for name in list(dict.fromkeys(unknown))[:4]:
        lines.append(f"`{name}` does not exist. These do:")
        nearby = filter(None, map(runtime.lookup, runtime.search(name[:200], 4)))
        lines += [f"- `{found.name} : {found.type}`" for found in nearby]
    return "\n".join(lines)
