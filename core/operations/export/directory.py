"""Writes an agent as a reusable directory that also contains the session's results."""

from pathlib import Path

from ....sessions.records import Attempt, Event, ImproverRecord
from ....sessions.session import Session
from ....trusted_lean.certificate import build_certificate, get_certificate_name
from ....trusted_lean.problem import Submission
from ... import atomic
from ...agents.workspace import CERTIFICATES_DIRECTORY, RESULTS_DIRECTORY, Workspace
from ...errors import InputError
from ...improver.weights import decode_improver
from ...tasks import stored
from .report import render_report
from .tables import write_tables


def _write_certificates(session: Session, agent: Workspace, directory: Path) -> int:
    """Write one for each stored task that `agent` solved, and return their number."""
    directory.mkdir()
    tasks = stored.load_stored_tasks(session)
    verifier_event = session.find_last(Event, kind="verifier")
    toolchain = verifier_event.data["toolchain"] if verifier_event else ""
    options = verifier_event.data.get("options", ()) if verifier_event else ()
    solved_attempts = session.list_records(Attempt, agent=agent.id, outcome="solved")
    last_attempts = {attempt.task: attempt for attempt in solved_attempts if attempt.task in tasks}
    for task_id, attempt in last_attempts.items():
        task = tasks[task_id]
        submission = Submission(attempt.proof, attempt.lemmas)
        certificate = build_certificate(
            task.problem, submission, attempt.theorem, attempt.axioms, toolchain, options
        )
        (directory / get_certificate_name(task.name, task_id)).write_text(certificate, "utf-8")
    return len(last_attempts)


def _write_results(
    session: Session, branch: str, agent: Workspace, directory: Path, include_steps: bool
) -> None:
    directory.mkdir()
    (directory / "report.html").write_text(render_report(session, branch, agent), "utf-8")
    improver = decode_improver(session.get_last(ImproverRecord, branch=branch))
    improver.write_file(directory / "improver.json")
    write_tables(session, directory, include_steps)


def export_agent(
    session: Session, branch: str, agent: Workspace, output_directory: Path, include_steps: bool
) -> int:
    """Create `output_directory` atomically, and return the number of certificates in it.

    The large table of steps is written only with `include_steps`. Raises `InputError` if the
    directory cannot be written.
    """
    try:
        with (
            atomic.create_directory(output_directory, "agent.py") as staging_directory,
            session.read_transaction(),
        ):
            agent.write_directory(staging_directory)
            _write_results(
                session, branch, agent, staging_directory / RESULTS_DIRECTORY, include_steps
            )
            return _write_certificates(session, agent, staging_directory / CERTIFICATES_DIRECTORY)
    except OSError as error:
        raise InputError(
            f"Cannot write to {output_directory}: {error.strerror}. Name another directory."
        ) from error
