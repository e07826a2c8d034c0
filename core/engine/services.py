"""The composition root: what one process needs to run agents for a session.

Only `core.engine` and `core.operations` use it. Lower layers receive the parts that they need.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial

from ...sessions.recorder import Recorder, open_recorder
from ...sessions.session import Session
from ...trusted_lean.process import LaunchConfig
from ...trusted_lean.toolchain import Notify
from ...trusted_lean.verifier import Verifier
from .. import branches, cluster
from ..agents.attempt import AttemptRunner
from ..agents.launcher import AgentLauncher
from ..agents.premises import PremiseFinder
from ..budget import Account
from ..config.settings import Settings
from ..evaluation.charging import ChargeLog
from ..evaluation.evaluator import Evaluator
from ..evaluation.model_access import ModelAccess
from ..llm.gateway import Gateway

_DRAIN_TIMEOUT_SECONDS = 1.0


@dataclass
class SessionServices:
    session: Session
    recorder: Recorder
    verifier: Verifier
    runner: AttemptRunner
    gateway: Gateway
    original: Session | None = None
    """The session that this one replays."""
    _accounts: dict[str, Account] = field(default_factory=dict)

    def get_account(self, branch: str) -> Account:
        """Branches that share caps share one account."""
        cap_owner = branches.get_cap_owner(self.session, branch)
        if cap_owner not in self._accounts:
            get_caps = partial(branches.get_caps, self.session, cap_owner)
            self._accounts[cap_owner] = Account(self.session, self.recorder, get_caps)
        return self._accounts[cap_owner]

    def create_charge_log(self, branch: str) -> ChargeLog:
        return ChargeLog(self.session, self.recorder, branch, partial(self.get_account, branch))

    def create_model_access(self, branch: str) -> ModelAccess:
        return ModelAccess(
            session=self.session,
            gateway=self.gateway,
            branch=branch,
            get_account=partial(self.get_account, branch),
            is_offline=self.original is not None,
        )

    def create_evaluator(self, branch: str, settings: Settings, *, is_metered: bool) -> Evaluator:
        """Unless `is_metered`, its heartbeats are not charged to the session."""
        concurrency = settings.concurrency
        if not settings.model:  # No model service limits the rate, so keep every worker busy.
            concurrency = max(concurrency, 2 * self.verifier.workers.worker_count)
        return Evaluator(
            session=self.session,
            recorder=self.recorder,
            runner=self.runner,
            models=self.create_model_access(branch),
            charges=self.create_charge_log(branch) if is_metered else None,
            branch=branch,
            concurrency=concurrency,
            original=self.original,
        )


@asynccontextmanager
async def open_runner(
    launch: LaunchConfig, settings: Settings, notify: Notify
) -> AsyncIterator[AttemptRunner]:
    """Start Lean and the agent launcher, which need no session."""
    options = settings.verifier_options
    cluster_workers = None
    if settings.cluster:
        cluster_workers = await cluster.connect_cluster(settings.cluster, launch, options, notify)
    async with (
        Verifier(launch, options, cluster_workers) as verifier,
        AgentLauncher(launch.sandbox) as launcher,
    ):
        yield AttemptRunner(launcher, verifier, PremiseFinder(verifier))


@asynccontextmanager
async def open_services(
    session: Session,
    launch: LaunchConfig,
    settings: Settings,
    notify: Notify,
    original: Session | None = None,
) -> AsyncIterator[SessionServices]:
    """With `original`, model replies come only from that session's records."""
    async with open_recorder(session) as recorder, open_runner(launch, settings, notify) as runner:
        gateway = Gateway(original or session, recorder, offline=original is not None)
        try:
            yield SessionServices(session, recorder, runner.verifier, runner, gateway, original)
        finally:
            await gateway.drain_calls(_DRAIN_TIMEOUT_SECONDS)
