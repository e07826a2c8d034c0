"""Split assignment for mined libraries, by families of files. It uses no prover's results."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from random import Random

from ..tasks.task import Split
from .near_duplicates import Candidate, cluster_near_duplicates, find_module_families

MAX_TASKS_PER_FILE = 55
_SPLIT_SHARES: dict[Split, float] = {"held-out": 0.25, "validation": 0.15}
_PARTITION_SAMPLE_COUNT = 200
_MAX_QUOTA_ATTEMPTS = 100_000

type _Partition = dict[Split, list[Candidate]]


@dataclass(frozen=True)
class Quota:
    """The minimum size and diversity of a split."""

    task_count: int
    domain_count: int


def _sample_partition(
    groups: list[list[Candidate]], quotas: Mapping[Split, Quota], random: Random
) -> _Partition:
    """Fill held-out and validation with whole random groups. Train gets the remaining groups."""
    remaining_groups = random.sample(groups, len(groups))
    partition: _Partition = {"held-out": [], "validation": []}
    for split, members in partition.items():
        while remaining_groups and len(members) < quotas[split].task_count:
            members += remaining_groups.pop()
    partition["train"] = [candidate for group in remaining_groups for candidate in group]
    return partition


def _invert_partition(partition: _Partition) -> dict[Candidate, Split]:
    return {candidate: split for split, members in partition.items() for candidate in members}


def assign_splits_by_quota(
    candidates: Sequence[Candidate],
    quotas: Mapping[Split, Quota],
    max_tasks_per_file: int,
    get_domain: Callable[[str], str],
    random: Random,
) -> dict[Candidate, Split]:
    """Keep one candidate of each near-duplicate cluster, and assign whole families to splits.

    The first random partition that meets `quotas` is used, with validation and held-out sampled
    down to exactly theirs. Raises `ValueError` if none does.
    """

    def meets_quota(members: list[Candidate], quota: Quota) -> bool:
        domains = {get_domain(candidate.module) for candidate in members}
        return len(members) >= quota.task_count and len(domains) >= quota.domain_count

    clusters = cluster_near_duplicates(candidates)
    representatives: dict[str, list[Candidate]] = defaultdict(list)
    for cluster in random.sample(clusters, len(clusters)):
        candidate = random.choice(cluster)
        if len(representatives[candidate.module]) < max_tasks_per_file:
            representatives[candidate.module].append(candidate)
    groups = []
    for family in find_module_families(clusters):
        groups.append([candidate for module in family for candidate in representatives[module]])
    for _ in range(_MAX_QUOTA_ATTEMPTS):
        partition = _sample_partition(groups, quotas, random)
        if all(meets_quota(members, quotas[split]) for split, members in partition.items()):
            for split in _SPLIT_SHARES:
                partition[split] = random.sample(partition[split], quotas[split].task_count)
            return _invert_partition(partition)
    raise ValueError("the library has too few distinct theorems for these quotas")


def _sample_candidates(
    candidates: Sequence[Candidate], max_task_count: int, random: Random
) -> list[Candidate]:
    """Files are capped only if there are more than `max_task_count` candidates."""
    shuffled = random.sample(candidates, len(candidates))
    if len(shuffled) <= max_task_count:
        return shuffled
    module_counts: Counter[str] = Counter()
    sampled = []
    for candidate in shuffled:
        module_counts[candidate.module] += 1
        if module_counts[candidate.module] <= MAX_TASKS_PER_FILE:
            sampled.append(candidate)
    return sampled[:max_task_count]


def assign_splits_by_share(
    candidates: Sequence[Candidate], max_task_count: int, random: Random
) -> dict[Candidate, Split]:
    """Assign up to `max_task_count` candidates to splits at about 60:15:25.

    The unit is a family of files. If that leaves train under half, it is a near-duplicate cluster,
    and then a single theorem.
    """
    sampled = _sample_candidates(candidates, max_task_count, random)
    quotas = {
        split: Quota(task_count=round(share * len(sampled)), domain_count=0)
        for split, share in _SPLIT_SHARES.items()
    }
    clusters = cluster_near_duplicates(sampled)
    families = []
    for modules in find_module_families(clusters):
        families.append([candidate for candidate in sampled if candidate.module in modules])
    singletons = [[candidate] for candidate in sampled]
    for groups in (families, clusters, singletons):
        samples = (
            _sample_partition(groups, quotas, random) for _ in range(_PARTITION_SAMPLE_COUNT)
        )
        partition = max(samples, key=lambda sample: len(sample["train"]))
        if 2 * len(partition["train"]) >= len(sampled):
            break
    return _invert_partition(partition)
