"""Parses an ARM of the command line."""

import re
from dataclasses import dataclass, field
from typing import Any

from ... import branches
from ...agents.workspace import Workspace
from ...budget import CAP_SETTINGS
from ...config.settings import parse_inline_settings
from ...errors import InputError
from ...search.registry import STRATEGIES

NAMED_ARMS: dict[str, dict[str, Any]] = {
    "default": {},
    "fixed": {"kappa": 0},
    "random-swaps": {"swaps": "random"},
    "random-parents": {"parents": "random"},
    "no-references": {"references": False},
    "lemmas": {"lemma_reward": 0.25},
    **{name: {"search": name} for name in STRATEGIES},
}
_SHARED_SETTINGS = {*CAP_SETTINGS, "seed", "tasks", "task_heartbeats"}
_CUSTOM_ARM_PATTERN = re.compile(r"(?P<name>[\w-]{1,40}):(?P<settings>\s*[\w-]+\s*=.*)", re.DOTALL)


@dataclass(frozen=True)
class Arm:
    name: str
    overrides: dict[str, Any] = field(default_factory=dict)
    """The settings in which the arm differs from the experiment."""
    agent: Workspace | None = None
    """For an arm that does not evolve, its agent, or None for the seed agent."""
    evolves: bool = True

    @classmethod
    def from_text(cls, text: str) -> Arm:
        if text in NAMED_ARMS:
            return cls(text, NAMED_ARMS[text])
        if match := _CUSTOM_ARM_PATTERN.fullmatch(text):
            overrides = parse_inline_settings(match["settings"])
            if shared := _SHARED_SETTINGS.intersection(overrides):
                raise InputError(f"All arms share {min(shared)}. Set it for the whole experiment.")
            return cls(match["name"], overrides)
        agent = branches.resolve_standalone_agent(text)
        if agent or text == "seed":
            return cls(text, agent=agent, evolves=False)
        raise InputError(
            f"There is no arm {text!r}. Use {', '.join(NAMED_ARMS)}, NAME:key=value,…, or an "
            "agent: seed, tactic:TEXT, reference:NAME or a directory."
        )
