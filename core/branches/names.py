"""Lists a session's branches, and looks one up by name."""

from ...sessions.records import Branch
from ...sessions.session import Session
from ..errors import InputError

MAIN_BRANCH = "main"


def list_branch_names(session: Session) -> list[str]:
    return [branch.name for branch in session.list_records(Branch)]


def get_branch(session: Session, name: str | None) -> Branch:
    """The branch `name`, by default the main branch. Raises `InputError` if there is none."""
    if branch := session.find_last(Branch, name=name or MAIN_BRANCH):
        return branch
    existing_names = ", ".join(list_branch_names(session))
    raise InputError(f"{session.name} has no branch {name!r}. It has {existing_names}.")
