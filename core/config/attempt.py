"""The configuration under which an attempt runs."""

from dataclasses import dataclass
from functools import cached_property

from ...trusted_lean.problem import compute_digest
from .settings import Settings


@dataclass(frozen=True)
class AttemptConfig:
    """Everything that an attempt's result depends on, besides the agent and the task."""

    settings: Settings
    sample: str = ""
    """Identifies an independent run, for which no stored attempt or model reply is reused."""

    @cached_property
    def key(self) -> str:
        """The digest that is stored in the `terms` column of attempts and steps."""
        settings = self.settings
        model_fields: tuple[object, ...] = ()
        if settings.model:
            model_fields = (
                settings.model,
                settings.temperature,
                settings.reply_tokens_key,
                settings.task_tokens,
            )
        key_fields: list[object] = [settings.task_heartbeats, model_fields, self.sample]
        # The default adds no field, so that the keys of stored attempts stay valid.
        if not settings.context_proofs:
            key_fields.append("no context proofs")
        return compute_digest(repr(tuple(key_fields)))[:8]
