"""Helpers that `solve` and `improve` share."""

from pathlib import Path
from string import Template


def prompt(name, /, **values):
    """The text of prompts/NAME.md, with each `$key` filled in."""
    path = Path(__file__).parent / "prompts" / f"{name}.md"
    return Template(path.read_text(encoding="utf-8")).substitute(values)
