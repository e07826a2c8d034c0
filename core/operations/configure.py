"""Merges the sources of a command's settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

lazy from ..config.settings import read_config


def merge_settings(config_path: Path | None, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The values of the TOML file `config_path`, if there is one, with `overrides` applied."""
    config_values = read_config(config_path) if config_path else {}
    return {**config_values, **overrides}
