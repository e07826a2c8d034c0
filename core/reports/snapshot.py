"""A branch as it is now: its history, with its settings, spend and state."""

from functools import lru_cache

from ...sessions.activity import Evaluation, get_activity
from ...sessions.queries.reports import get_outcomes
from ...sessions.session import Session
from .. import branches
from ..agents.workspace import Workspace, diff_files
from ..budget import get_spend
from ..config.attempt import AttemptConfig
from .branch_state import get_branch_state
from .history import BranchHistory


class Snapshot(BranchHistory):
    def __init__(self, session: Session, branch: str | None) -> None:
        super().__init__(session, branch)
        self._store_version: tuple[int, bool] | None = None
        self.load_workspace = lru_cache(maxsize=256)(self._load_workspace)
        self.refresh_from_store()

    def refresh_from_store(self) -> bool:
        """Read what has changed. Returns False if certainly nothing has."""
        session, branch = self.session, self.branch
        store_version = (session.get_revision(), session.has_engine)
        if store_version == self._store_version:
            return False
        self._store_version = store_version
        with session.read_transaction():
            self.read_new_records()
            self.settings = branches.get_settings(session, branch)
            self.caps = branches.get_caps(session, branch)
            self.spent = get_spend(session, self.caps.branches)
            self.state, self.reason = get_branch_state(session, branch)
            self.activity = get_activity(session)
        self.config_key = AttemptConfig(self.settings).key
        return True

    @property
    def running_evaluations(self) -> list[Evaluation]:
        """Those of this branch."""
        return [item for item in self.activity.evaluations if item.branch == self.branch]

    def _load_workspace(self, agent_id: str) -> Workspace:
        return branches.load_workspace(self.session, agent_id)

    def diff_agents(self, base_id: str, agent_id: str) -> str:
        """The unified diff from the files of `base_id` to those of `agent_id`."""
        return diff_files(self.load_workspace(base_id).files, self.load_workspace(agent_id).files)

    def get_outcomes(self, agent_id: str, include_held_out: bool = False) -> dict[str, str]:
        """The outcomes by task id, under this branch's attempt configuration.

        Only a report that labels held-out results may set `include_held_out`.
        """
        return get_outcomes(self.session, agent_id, self.config_key, include_held_out)

    def list_branch_names(self) -> list[str]:
        """Every branch of the session, including this one."""
        return branches.list_branch_names(self.session)
