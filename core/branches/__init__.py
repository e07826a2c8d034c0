"""A session's branches: their names, settings, caps, generations and agents."""

from .agents import load_workspace, resolve_agent, resolve_standalone_agent
from .caps import build_caps, get_cap_owner, get_caps
from .generations import get_last_started_generation, select_best_agent
from .names import MAIN_BRANCH, get_branch, list_branch_names
from .settings import (
    create_settings_record,
    get_settings,
    get_stored_setting,
    update_settings,
    verify_settings,
)

__all__ = [
    "MAIN_BRANCH",
    "build_caps",
    "create_settings_record",
    "get_branch",
    "get_cap_owner",
    "get_caps",
    "get_last_started_generation",
    "get_settings",
    "get_stored_setting",
    "list_branch_names",
    "load_workspace",
    "resolve_agent",
    "resolve_standalone_agent",
    "select_best_agent",
    "update_settings",
    "verify_settings",
]
