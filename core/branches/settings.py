"""Reads, verifies and updates the stored settings of a branch."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import msgspec

from ...sessions.queries.branch_settings import get_setting_value, get_settings_json
from ...sessions.records import Event, SettingsRecord
from ...sessions.session import Session
from ...trusted_lean.errors import TrustError
from ...trusted_lean.problem import compute_digest
from ..errors import InputError

# Importing pydantic takes longer than running `leanevo status`.
lazy from ..config.settings import ADJUSTABLE_SETTINGS, Settings


def _compute_settings_digest(values: Mapping[str, Any]) -> str:
    return compute_digest(msgspec.json.encode(values).decode())


def create_settings_record(branch: str, settings: Settings) -> SettingsRecord:
    values = settings.model_dump(mode="json")
    return SettingsRecord(branch, values, _compute_settings_digest(values))


@lru_cache(maxsize=64)
def _parse_settings(settings_json: str) -> Settings:
    return Settings.model_validate_json(settings_json)


def get_settings(session: Session, branch: str) -> Settings:
    return _parse_settings(get_settings_json(session, branch))


def get_stored_setting(session: Session, branch: str, name: str) -> Any:
    """The stored value of one scalar setting. Unlike `get_settings`, it does not load pydantic."""
    return get_setting_value(session, branch, name)


def verify_settings(session: Session, branch: str) -> None:
    """Raise `TrustError` if the stored settings do not match their digest."""
    record = session.get_last(SettingsRecord, branch=branch)
    if _compute_settings_digest(record.settings) != record.digest:
        raise TrustError(f"The settings of {branch} were changed outside leanevo. Restore a copy.")


def update_settings(session: Session, branch: str, values: Mapping[str, Any]) -> Settings:
    """Store `values` and return the new settings.

    Raises `InputError` if `values` change a setting that is not in `ADJUSTABLE`."""
    try:
        verify_settings(session, branch)
    except TrustError:
        session.append_records(Event(branch, "settings_changed"))
        raise
    old_settings = get_settings(session, branch)
    new_settings = old_settings.with_values(values)
    if new_settings.reply_tokens != old_settings.reply_tokens:
        pinned_key = {"initial_reply_tokens": old_settings.reply_tokens_key}
        old_settings = old_settings.model_copy(update=pinned_key)
        new_settings = new_settings.model_copy(update=pinned_key)
    for name in new_settings.list_differences(old_settings):
        if name not in ADJUSTABLE_SETTINGS:
            raise InputError(
                f"{session.name} was created with {name} = {getattr(old_settings, name)!r}, which "
                "cannot change. Leave that setting out, or start a new session or a fork."
            )
    if new_settings != old_settings:
        session.append_records(create_settings_record(branch, new_settings))
    return new_settings
