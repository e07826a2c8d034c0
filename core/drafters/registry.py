"""The drafters, by the name that the `drafters` setting gives them.

To add one, implement `Drafter`, add its factory to `DRAFTERS`, and allow its name in `Settings`.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from ...sessions.records import Attempt
from ...sessions.session import Session
from ...trusted_lean.verifier import Verifier
from ..agents.launcher import AgentLauncher
from ..agents.solve_handler import AskModel
from ..agents.workspace import Workspace
from ..config.settings import Settings
from .drafter import Drafter
from .model import ModelDrafter
from .synthesis.drafter import SynthesisDrafter


@dataclass(frozen=True)
class DrafterContext:
    """What a drafter can be built from. It is created anew for each draft."""

    settings: Settings
    session: Session
    verifier: Verifier
    launcher: AgentLauncher
    ask_model: AskModel
    """Calls the drafter's model, and charges the branch."""
    run_smoke_test: Callable[[Workspace], Awaitable[Attempt]]


def _create_synthesis_drafter(context: DrafterContext) -> Drafter:
    return SynthesisDrafter(context.verifier, context.settings)


def _create_model_drafter(context: DrafterContext) -> Drafter:
    return ModelDrafter(
        context.launcher,
        context.session,
        context.ask_model,
        context.run_smoke_test,
        context.settings,
    )


DRAFTERS: dict[str, Callable[[DrafterContext], Drafter]] = {
    "synthesis": _create_synthesis_drafter,
    "model": _create_model_drafter,
}
