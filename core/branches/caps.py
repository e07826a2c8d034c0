"""Determines which caps a branch's spending counts against."""

from ...sessions.session import Session
from ..budget import CAP_SETTINGS, Caps
from .names import MAIN_BRANCH, list_branch_names
from .settings import get_stored_setting
lazy from ..config.settings import Settings


def build_caps(settings: Settings) -> Caps:
    """The caps of `settings` that are not stored yet, and so apply to no branch."""
    return Caps([], settings.max_heartbeats, settings.max_tokens, settings.max_usd)


def get_cap_owner(session: Session, branch: str) -> str:
    """`branch` if it sets any cap. Otherwise the main branch, whose caps it shares."""
    if branch == MAIN_BRANCH:
        return MAIN_BRANCH
    has_caps = any(get_stored_setting(session, branch, name) is not None for name in CAP_SETTINGS)
    return branch if has_caps else MAIN_BRANCH


def get_caps(session: Session, branch: str) -> Caps:
    owner = get_cap_owner(session, branch)
    branch_names = list_branch_names(session)
    return Caps(
        branches=[name for name in branch_names if get_cap_owner(session, name) == owner],
        heartbeats=get_stored_setting(session, owner, "max_heartbeats"),
        tokens=get_stored_setting(session, owner, "max_tokens"),
        usd=get_stored_setting(session, owner, "max_usd"),
    )
