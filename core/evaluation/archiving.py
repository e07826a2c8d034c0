"""Keeps a branch's in-memory archive and the session's records in agreement."""

from collections import defaultdict
from dataclasses import dataclass

from ...sessions.recorder import Recorder
from ...sessions.records import Attempt, Benchmark, Member, Record, SearchRecord
from ...sessions.session import Session
from ...trusted_lean.fingerprint import Fingerprint
from .. import branches
from ..coevolution.archive import MAX_RETAINED_SEARCHES, ScoredAgent
from .branch_state import BranchState
from .charging import ChargeLog


@dataclass(frozen=True)
class Archiver:
    session: Session
    recorder: Recorder
    fingerprint: Fingerprint
    branch: BranchState
    charges: ChargeLog

    async def archive_agent(self, agent: ScoredAgent, *records: Record) -> None:
        """Commit the agent's membership and `records` atomically.

        Raises `TrustError` if the stored settings or the verifier have been changed.
        """
        branches.verify_settings(self.session, self.branch.name)
        self.fingerprint.require_unchanged()
        await self.recorder.commit_records(*records, agent.member)
        self.branch.archive.add_agent(agent)

    def load_archive(self, generation: int) -> None:
        """Load what was archived before `generation`, by the engine or by a manual edit."""
        archive = self.branch.archive
        for member in self.session.list_records(Member, branch=self.branch.name):
            if member.generation < generation and member.agent not in archive.agents:
                archive.add_agent(self._load_scored_agent(member))
        searches = self.session.list_records(SearchRecord, branch=self.branch.name)
        earlier_names = [search.name for search in searches if search.generation < generation]
        for search_name in earlier_names[-MAX_RETAINED_SEARCHES:]:
            if search_name not in archive.incomplete_by_search:
                self.load_incomplete_versions(search_name)

    def load_incomplete_versions(self, search_name: str) -> None:
        """Load the versions that a search checked on only part of the benchmark."""
        attempts_by_agent: dict[str, dict[str, Attempt]] = defaultdict(dict)
        for attempt in self.charges.list_charged_attempts(search_name, "check"):
            attempts_by_agent[attempt.agent][attempt.task] = attempt
        task_count = len(self.branch.benchmark.tasks)
        versions = []
        for agent_id, attempts in attempts_by_agent.items():
            if len(attempts) < task_count:
                workspace = branches.load_workspace(self.session, agent_id)
                versions.append(self.branch.build_scored_agent(workspace, attempts))
        self.branch.archive.add_incomplete_versions(search_name, versions)

    def _load_scored_agent(self, member: Member) -> ScoredAgent:
        session = self.session
        benchmark = session.get_last(Benchmark, branch=member.branch, version=member.benchmark)
        config_key = self.branch.attempt_config.key
        stored_attempts = session.list_records(Attempt, agent=member.agent, terms=config_key)
        attempts_by_task = {attempt.task: attempt for attempt in stored_attempts}
        attempts = {task_id: attempts_by_task[task_id] for task_id in benchmark.tasks}
        workspace = branches.load_workspace(session, member.agent)
        return ScoredAgent(workspace, member, benchmark.coefficient, attempts)
