"""The cost at which a speculative session reaches the validation score of a sequential one.

    python tests/benchmarks/whole_sessions.py DIRECTORY [SEED…]

Both have the shipped improver and the search benchmark's settings and tasks. Cost is all logical
heartbeats, up to the first generation with that score.
"""

import sys
from pathlib import Path

from search import evolve_session

GENERATION_COUNT = 6
MAX_COST_RATIO = 1.5


def compare_sessions(directory, seed):
    values = {
        "seed": seed,
        "tasks": "builtin",
        "improver": "shipped",
        "workers": 1,
        "effort": None,
    }
    sequential = evolve_session(directory / f"sequential-{seed}", GENERATION_COUNT, **values)
    target = max(sequential, key=lambda generation: generation.validation)
    sequential_cost = sequential[-1].heartbeats
    for generation_count in range(1, GENERATION_COUNT + 1):
        last = evolve_session(
            directory / f"speculative-{seed}", generation_count, search="speculative", **values
        )[-1]
        if last.validation >= target.validation:
            break
        if last.heartbeats > MAX_COST_RATIO * sequential_cost:
            break
    print(
        f"seed {seed}: sequential reaches {target.validation:.0%} at {target.heartbeats:,} of its "
        f"{sequential_cost:,}; speculative has {last.validation:.0%} at {last.heartbeats:,} "
        f"({last.heartbeats / target.heartbeats:.2f}×)",
        flush=True,
    )


if __name__ == "__main__":
    for seed in sys.argv[2:] or (1, 2, 3):
        compare_sessions(Path(sys.argv[1]), int(seed))
