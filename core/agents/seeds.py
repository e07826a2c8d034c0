"""Loads the shipped agents, and builds the agent with which a session starts."""

import json
from pathlib import Path

from .workspace import Workspace
lazy from ..config.settings import Settings

_SEED_DIRECTORY = Path(__file__).parents[2] / "agents_seed"
REFERENCE_AGENT_NAMES = ("repair", "planner", "search")
"""The names of the reference agents."""
_IMPROVE_FILES = ("improve.py", "tools.py", "prompts/improve.md")


def _read_seed_files(name: str) -> dict[str, str]:
    return dict(Workspace.read_directory(_SEED_DIRECTORY / name).files)


def load_reference_agent(name: str) -> Workspace:
    """The model seed's tools, prompts and `improve`, with another solver. `search` calls no model,
    so it has only its own files."""
    if name == "search":
        return Workspace(_read_seed_files(name))
    return Workspace(_read_seed_files("model") | _read_seed_files(name))


def load_evolved_agent(name: str) -> Workspace:
    """A default agent of `prove`. docs/proving.md has the commands that evolved each."""
    return Workspace.read_directory(_SEED_DIRECTORY / f"evolved_{name}")


def create_tactic_agent(tactics: str) -> Workspace:
    """A baseline that submits only `tactics`, and so gives them the whole budget."""
    source = (
        '"""Tries one tactic."""\n\n\ndef solve(task, runtime):\n'
        f"    return runtime.answer({json.dumps(tactics, ensure_ascii=False)})\n"
    )
    return Workspace({"agent.py": source})


def build_starting_agent(start: Workspace | None, settings: Settings) -> Workspace:
    """`start`, or else the default seed, adapted to `settings`.

    If the session has a model, an agent that never calls one becomes the fast path of the model
    seed. An agent without `improve` gets the model seed's, if the model drafter is enabled.
    """
    model_files = _read_seed_files("model")
    if start:
        files = dict(start.files)
    else:
        files = model_files if settings.model else _read_seed_files("tactic")
    calls_model = any(".ask(" in text for path, text in files.items() if path != "improve.py")
    if settings.model and not calls_model:
        solvers = {"fast_path.py": files["agent.py"], "with_model.py": model_files["agent.py"]}
        files = model_files | files | solvers | _read_seed_files("mixed")
    if "model" in settings.drafter_names and "improve.py" not in files:
        files = {path: model_files[path] for path in _IMPROVE_FILES} | files
    return Workspace(files)
