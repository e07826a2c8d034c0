"""The workbench's three forms. Each passes its fields to one operation."""

from pathlib import Path

from ...core.operations import form_input
from ...core.reports.snapshot import Snapshot
from ...sessions.session import Session
from .screens.dialogs import Field, Form
lazy from ...core.operations.fork import ForkResult, fork_branch

_INLINE_SETTINGS = Field(
    form_input.INLINE_SETTINGS_FIELD, "Other settings", hint="such as: kappa = 0, effort = 5"
)
_CAP_LABELS = {"heartbeats": "Max heartbeats", "tokens": "Max tokens", "usd": "Max dollars"}


def create_fork_form(snapshot: Snapshot, agent_id: str, sandbox: bool) -> Form:
    """A form whose result is a `ForkResult`."""

    def submit_fork(texts: dict[str, str]) -> ForkResult:
        name = texts.pop("name") or None
        values = form_input.parse_setting_fields(texts) | {"sandbox": sandbox}
        with Session(snapshot.session.directory) as session:
            return fork_branch(session, snapshot.branch, agent_id, name, values)

    fields = [
        Field("name", "Name", hint="by default fork-1, fork-2, …"),
        Field("generations", "Generations", str(snapshot.settings.generations)),
    ]
    for unit, label in _CAP_LABELS.items():
        fields.append(Field(f"max_{unit}", label, hint="empty shares the session's cap"))
    fields += [
        Field("note", "Note to drafter", snapshot.settings.note, "read by the model drafter"),
        _INLINE_SETTINGS,
    ]
    return Form(f"Fork a new branch from {agent_id}", fields, submit_fork)


def create_budget_form(snapshot: Snapshot) -> Form:
    """A form whose result is True. It shows the caps in force, which can be shared ones."""

    def submit_budget(texts: dict[str, str]) -> bool:
        values = form_input.parse_setting_fields(texts)
        with Session(snapshot.session.directory) as session:
            form_input.replace_budget(session, snapshot.branch, values)
        return True

    fields = [Field("generations", "Generations", str(snapshot.settings.generations))]
    for unit, label in _CAP_LABELS.items():
        cap = getattr(snapshot.caps, unit)
        fields.append(Field(f"max_{unit}", label, "" if cap is None else str(cap), "no cap"))
    return Form(f"Budget of {snapshot.branch}", fields, submit_budget)


def create_session_form(sandbox: bool) -> Form:
    """A form whose result is the directory of the new session."""

    def submit_session(texts: dict[str, str]) -> Path:
        name = texts.pop("name")
        values = form_input.parse_setting_fields(texts) | {"sandbox": sandbox}
        return form_input.launch_new_session(name, values)

    fields = [
        Field("name", "Name"),
        Field("generations", "Generations", str(form_input.get_default_generation_limit())),
        Field("tasks", "Tasks", "builtin", "builtin, a JSONL file or a directory"),
        Field("model", "Model", hint="empty evolves for free, without one"),
        Field("max_usd", "Max dollars", hint="a paid model needs this"),
        _INLINE_SETTINGS,
    ]
    return Form("Start a new session", fields, submit_session)
