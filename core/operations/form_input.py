"""Forks, budget changes and new sessions whose settings were typed as text, field by field."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...sessions.directories import DATABASE_NAME, locate_session
from ...sessions.session import Session
from .. import branches
from ..budget import CAP_SETTINGS
from ..config.settings import Settings, parse_inline_settings
from ..errors import InputError
from .control import update_budget
lazy from .run import launch_session

INLINE_SETTINGS_FIELD = "other"
"""The field that holds any further settings, as in `kappa = 0, effort = 5`."""
_NUMBER_TYPES = {
    "generations": int,
    "seed": int,
    "max_heartbeats": int,
    "max_tokens": int,
    "max_usd": float,
}


def parse_setting_fields(fields: Mapping[str, str]) -> dict[str, Any]:
    """The setting values in `fields`, whose keys are setting names or `INLINE_SETTINGS_FIELD`.

    Empty fields are omitted. A malformed number stays text, so that `Settings` rejects it.
    """
    values = parse_inline_settings(fields.get(INLINE_SETTINGS_FIELD, ""))
    for name, text in fields.items():
        if text and name != INLINE_SETTINGS_FIELD:
            values[name] = text
            if number_type := _NUMBER_TYPES.get(name):
                with suppress(ValueError):
                    values[name] = number_type(text)
    return values


def get_default_generation_limit() -> int:
    return Settings().generations


def replace_budget(session: Session, branch: str, values: Mapping[str, Any]) -> None:
    """Apply `values` to `branch`, and remove each cap that they omit.

    If `branch` shares the main branch's caps, those are the ones that change.
    """
    caps = {name: values.get(name) for name in CAP_SETTINGS}
    other_values = {name: value for name, value in values.items() if name not in CAP_SETTINGS}
    update_budget(session, branches.get_cap_owner(session, branch), caps)
    update_budget(session, branch, other_values)


def launch_new_session(name: str, values: Mapping[str, Any]) -> Path:
    """Create a session, start its engine in the background, and return its directory.

    Raises `InputError` if a session of that name exists.
    """
    directory = locate_session(name)
    if (directory / DATABASE_NAME).exists():
        raise InputError(f"{directory.name} exists. Choose another name.")
    launch_session(directory, None, values, lambda _: None)
    return directory
