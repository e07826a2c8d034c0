"""The progress of a search, computed from its charges in the ledger."""

from collections import defaultdict
from dataclasses import dataclass

from ...sessions.queries.reports import get_token_counts, list_search_charges
from ...sessions.records import Draft, Plan, SearchRecord
from .snapshot import Snapshot


@dataclass(frozen=True)
class SearchProgress:
    search: SearchRecord | None
    """None under a strategy that records no searches."""
    drafts: list[Draft]
    plans: list[Plan]
    costs: dict[str, int]
    """Heartbeats by purpose, and `tokens` if a model is configured."""
    checked_tasks: dict[str, list[str]]
    """The ids of the tasks that each version has attempted, by agent id."""

    @property
    def accepted_ids(self) -> set[str]:
        return {draft.child for draft in self.drafts if not draft.refusal}

    @property
    def root_ids(self) -> list[str]:
        """The agents from which the drafts descend."""
        if self.search:
            return [self.search.root]
        accepted_ids = self.accepted_ids
        parent_ids = dict.fromkeys(draft.parent for draft in self.drafts)
        return [parent_id for parent_id in parent_ids if parent_id not in accepted_ids]


def get_search_progress(
    snapshot: Snapshot, generation: int, search: SearchRecord | None
) -> SearchProgress:
    """The progress of `search`, or with None that of the drafts of `generation`."""
    session, settings = snapshot.session, snapshot.settings
    name = search.name if search else ""
    drafts = [
        draft
        for draft in snapshot.drafts
        if draft.generation == generation and draft.search == name
    ]
    plans = session.list_records(Plan, branch=snapshot.branch, generation=generation, search=name)
    costs: dict[str, int] = defaultdict(int)
    checked_tasks = defaultdict(list)
    for charge in list_search_charges(session, snapshot.branch, name):
        costs[charge.purpose] += charge.heartbeats
        if charge.purpose == "check":
            _, agent_id, _, task_id = charge.key.split("/")
            checked_tasks[agent_id].append(task_id)
    if snapshot.drafts and (settings.model or settings.drafter_model):
        costs["tokens"] += sum(draft.tokens for draft in drafts)
    if settings.model:
        for agent_id, task_ids in checked_tasks.items():
            token_counts = get_token_counts(session, agent_id, snapshot.config_key)
            costs["tokens"] += sum(token_counts.get(task_id, 0) for task_id in task_ids)
    return SearchProgress(search, drafts, plans, dict(costs), dict(checked_tasks))
