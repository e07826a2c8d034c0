"""Model calls that are charged to one branch."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from ...sessions.session import Session
from .. import branches
from ..agents.solve_handler import AskModel
from ..budget import Account
from ..config.attempt import AttemptConfig
from ..config.settings import Settings
from ..llm import recovery
from ..llm.gateway import Gateway, Payer
from ..llm.library import load_litellm
from ..llm.model import Model


@dataclass(frozen=True)
class ModelAccess:
    session: Session
    gateway: Gateway
    branch: str
    get_account: Callable[[], Account]
    is_offline: bool
    """Replies come only from a recorded session, so they need no caps."""

    def create_drafter_caller(self, settings: Settings) -> AskModel:
        return self._create_caller(Model.for_drafting(settings), "draft", sample="")

    def create_solver_caller(self, config: AttemptConfig, purpose: str) -> AskModel:
        return self._create_caller(Model.for_solving(config.settings), purpose, config.sample)

    async def require_caps(self, settings: Settings) -> None:
        """Raise unless every configured model may be called under the branch's caps."""
        await self._require_caps_for(Model.list_configured(settings))

    async def require_solver_caps(self, settings: Settings) -> None:
        """As `require_caps`, for work that never calls the drafter's model."""
        if model := Model.for_solving(settings):
            await self._require_caps_for([model])

    async def probe_models(self, settings: Settings) -> None:
        for model in Model.list_configured(settings):
            await self.gateway.probe_model(model, self._create_payer("probe"))

    async def require_complete_replies(self) -> None:
        await self.gateway.require_complete_replies(self.branch)

    def _create_payer(self, purpose: str) -> Payer:
        return Payer(self.get_account(), self.branch, purpose)

    def _create_caller(self, model: Model | None, purpose: str, sample: str) -> AskModel:
        payer = self._create_payer(purpose)
        return partial(self.gateway.request_reply, model, sample=sample, payer=payer)

    async def _require_caps_for(self, models: Sequence[Model]) -> None:
        if not models or self.is_offline:
            return
        await asyncio.to_thread(load_litellm)
        for model in models:
            model.require_cap(branches.get_caps(self.session, self.branch))
        recovery.require_recovered(self.session, self.branch)
