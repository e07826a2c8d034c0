"""The notice about unsaved manual edits that precedes the deletion of a session."""

from ...sessions.session import Session


def describe_unsaved_edits(session: Session) -> str:
    """A heading and the path of each unsaved edit, or an empty string if there are none."""
    paths = session.list_unsaved_edits()
    if not paths:
        return ""
    lines = ["These hand edits were not kept as agents. They stay on disk:"]
    lines += [f"  {path}" for path in paths]
    return "\n".join(lines)
