"""Fits the weights of `core/agents/retrieval/premise_ranking.py`, and prints them.

    python tests/benchmarks/premise_weights.py [--stride 2]

It reads the library's proofs of the embedded train tasks. A candidate is a positive example if the
proof names its theorem, in its direction. The goals are the task's own and its `simp` normal form.
"""

import argparse
import asyncio
import re
from dataclasses import replace

import numpy as np

from leanevo.core.agents.retrieval.pattern_index import PatternLibrary
from leanevo.core.agents.retrieval.premise_ranking import Features
from leanevo.core.agents.retrieval.retriever import Retriever
from leanevo.core.config.settings import Settings
from leanevo.core.task_sources import specs
from leanevo.trusted_lean.verifier import Verifier, prepare_launch

NORMALIZATION = ("simp_all", 400)
NAME_USE = re.compile(r"(← ?)?([^\W\d][\w'!?]*(?:\.[^\W\d][\w'!?]*)*)")
PROJECTIONS = re.compile(r"(?:\.(?:symm|mp|mpr|trans))+$")
USE_FEATURES = ("rewrites", "rewrites_in_reverse", "applies")
L2_PENALTY = 2.0
RECALL_COUNT = 8


def label_candidates(task, candidates):
    """Whether the task's reference proof uses each of `candidates`."""
    namespace = task.name.rpartition(".")[0]
    theorem_names = {candidate.theorem.name for candidate in candidates}
    uses = set()
    for arrow, identifier in NAME_USE.findall(task.reference):
        written = PROJECTIONS.sub("", identifier)
        names = {name for name in theorem_names if f".{name}".endswith(f".{written}")}
        names = names & {f"{namespace}.{written}"} or names & {written} or names
        if "_" in written and len(names) <= 2:
            uses.update((name, bool(arrow)) for name in names)
    lists_simp_lemmas = "simp only" in task.reference
    labels = []
    for theorem, use, _ in candidates:
        is_reverse = use == "rewrite_reverse"
        is_redundant = lists_simp_lemmas and theorem.is_simp and not is_reverse
        labels.append((theorem.name, is_reverse) in uses and not is_redundant)
    return labels


async def collect_examples(tasks, settings):
    """The features and the labels of each goal's candidates."""
    options = replace(settings.verifier_options, workers=1)
    examples = []
    async with Verifier(prepare_launch(options, print), options) as verifier:
        library = PatternLibrary(verifier)
        for task in tasks:
            retriever = Retriever(verifier, library, task.problem, context_proofs=True)
            _, ranker = await retriever.load_sources()
            result = await verifier.run_tactics(task.problem, (), *NORMALIZATION)
            if not result.reason and not result.goals:
                continue
            for path in [(), ((NORMALIZATION, 0),)][: 1 + bool(result.goals)]:
                candidates = ranker.list_candidates(await retriever.fetch_goal_patterns(path))
                features = np.array([candidate.features for candidate in candidates], dtype=float)
                examples.append((features, np.array(label_candidates(task, candidates))))
    return [example for example in examples if len(example[1])]


def fit_weights(features, labels):
    """Newton's method on the log loss with an L2 penalty."""
    penalty = np.diag([0] + [L2_PENALTY] * (len(Features._fields) - 1))
    weights = np.zeros(len(Features._fields))
    for _ in range(20):
        probabilities = 1 / (1 + np.exp(-features @ weights))
        gradient = features.T @ (probabilities - labels) + penalty @ weights
        hessian = (features.T * probabilities * (1 - probabilities)) @ features + penalty
        weights -= np.linalg.solve(hessian, gradient)
    return weights


def is_matched(features):
    """For each row of `features`, whether its theorem matches the goal."""
    columns = [Features._fields.index(name) for name in USE_FEATURES]
    return features[:, columns].any(axis=1)


def measure_recall(examples, matched_weights, unmatched_weights):
    """The share of the positive examples that rank among their goal's first `RECALL_COUNT`."""
    hit_count = 0
    for features, labels in examples:
        scores = np.where(
            is_matched(features), features @ matched_weights, features @ unmatched_weights
        )
        hit_count += labels[np.argsort(-scores)[:RECALL_COUNT]].sum()
    return hit_count / sum(labels.sum() for _, labels in examples)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stride", type=int, default=2, help="use every nth task")
    settings = Settings()
    tasks = specs.load_tasks(["builtin:train"], settings, print)[:: parser.parse_args().stride]
    examples = asyncio.run(collect_examples(tasks, settings))
    features, labels = map(np.concatenate, zip(*examples, strict=True))
    rows = is_matched(features)
    matched = fit_weights(features[rows], labels[rows])
    unmatched = fit_weights(features[~rows], labels[~rows])
    print("MATCHED_WEIGHTS =", Features(*matched.round(2).tolist()))
    print("UNMATCHED_WEIGHTS =", Features(*unmatched.round(2).tolist()))
    print(
        f"Recall at {RECALL_COUNT} on these tasks: {measure_recall(examples, matched, unmatched):.2f}"
    )


if __name__ == "__main__":
    main()
