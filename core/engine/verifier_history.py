"""Binds a session to one verifier. Under a changed one, its solves must be verified again."""

from importlib.metadata import version
from itertools import batched

from ...sessions.queries.evolution import list_distinct_proofs
from ...sessions.recorder import Recorder
from ...sessions.records import Event
from ...sessions.session import Session
from ...trusted_lean.errors import TrustError
from ...trusted_lean.problem import Submission
from ...trusted_lean.results import Outcome
from ...trusted_lean.verifier import DEFAULT_LIMIT, Verifier
from ..concurrency import run_concurrently
from ..tasks import stored

_RECHECK_BATCH_SIZE = 64
_RECHECK_HEARTBEATS = 5 * DEFAULT_LIMIT


async def _count_recheck_failures(session: Session, verifier: Verifier) -> int:
    tasks = stored.load_stored_tasks(session)
    proofs = [proof for proof in list_distinct_proofs(session) if proof.task_id in tasks]
    failure_count = 0
    for batch in batched(proofs, _RECHECK_BATCH_SIZE, strict=False):
        results = await run_concurrently(
            verifier.check_submission(
                tasks[task_id].problem, Submission(proof, lemmas), _RECHECK_HEARTBEATS
            )
            for task_id, proof, lemmas in batch
        )
        failure_count += sum(result.outcome is not Outcome.SOLVED for result in results)
    return failure_count


def _create_change_error(previous_toolchain: str, toolchain: str) -> TrustError:
    subject = f"{toolchain} is"
    if toolchain == previous_toolchain:
        subject = "The trusted files or the project's libraries are"
    return TrustError(
        f"{subject} not what scored this session, so scoring has stopped. If that is "
        "intended, `leanevo run --recheck` verifies every stored solve and goes on."
    )


async def record_verifier(
    session: Session, recorder: Recorder, verifier: Verifier, recheck: bool = False
) -> None:
    """Record the verifier in use.

    If it has changed, every stored solve is verified again, provided that leanevo was upgraded or
    `recheck` is set. Raises `TrustError` after any other change, or if a stored solve fails.
    """
    launch = verifier.launch
    toolchain = str(launch.programs.toolchain)
    current = {
        "fingerprint": verifier.fingerprint.value,
        "toolchain": toolchain,
        "leanevo": version("leanevo"),
        "options": [list(option) for option in launch.programs.project.options],
    }
    last_event = session.find_last(Event, kind="verifier")
    previous = last_event.data if last_event else None
    if previous and previous["fingerprint"] != current["fingerprint"]:
        change = {"from": previous, "to": current}
        await recorder.commit_records(Event("", "verifier_changed", change))
        if not recheck and previous["leanevo"] == current["leanevo"]:
            raise _create_change_error(previous["toolchain"], toolchain)
        if failure_count := await _count_recheck_failures(session, verifier):
            raise TrustError(
                f"{failure_count} stored solves fail under the changed verifier. "
                "Start a new session."
            )
    if previous != current:
        await recorder.commit_records(Event("", "verifier", current))
    if not launch.sandbox.confine:
        await recorder.commit_records(Event("", "no_sandbox"))
