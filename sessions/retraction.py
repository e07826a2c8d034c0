"""Deletes stored replies that no agent caused, and every record that depends on them.

A branch is rolled back to the first generation that used such a reply, so that running it again
repeats that generation. Other replies and attempts, agents' files and all charges for tokens stay.
"""

import itertools
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import msgspec

from .directories import DATABASE_NAME
from .records import Charge, Event, Generation, Reply
from .session import Session

INCOMPLETE_PROBLEMS = ("truncated", "empty")
_ROLLBACK_PARAMETERS = "WITH parameters AS (SELECT ?1, ?2, ?3) "
"""Lets a statement use only some of them: ?1 is the branch, ?2 the generation, ?3 the row."""
type AttemptKey = tuple[str, str, str]
"""The `agent`, `terms` and `task` fields of an attempt."""


class Checkpoint(msgspec.Struct, frozen=True):
    """The last row ids of three tables at one time."""

    reply_row: int = 0
    step_row: int = 0
    charge_row: int = 0


@dataclass(frozen=True)
class Retraction:
    reason: str
    reply_keys: Collection[str]
    attempts: Collection[AttemptKey]
    draft_charge_rows: Mapping[str, int]
    """By branch, the row of `charges` from which drafts may depend on the replies."""


def read_checkpoint(session: Session) -> Checkpoint:
    query = """SELECT (SELECT coalesce(max(rowid), 0) FROM replies),
        (SELECT coalesce(max(rowid), 0) FROM steps),
        (SELECT coalesce(max(rowid), 0) FROM charges)"""
    return Checkpoint(*session.fetch_rows(query)[0])


def has_complete_reply(session: Session) -> bool:
    return bool(session.fetch_value("SELECT 1 FROM replies WHERE problem = '' LIMIT 1"))


def plan_incomplete(session: Session, branch: str, start: Checkpoint) -> Retraction:
    """For the truncated and empty replies after `start`."""
    replies = "SELECT key FROM replies WHERE rowid > ? AND problem IN (?, ?)"
    steps = """SELECT agent, terms, task FROM steps
        WHERE rowid > ? AND call = 'ask' AND error IN (?, ?)"""
    reply_rows = session.fetch_rows(replies, start.reply_row, *INCOMPLETE_PROBLEMS)
    return Retraction(
        reason="were truncated or empty",
        reply_keys=[key for (key,) in reply_rows],
        attempts=set(session.fetch_rows(steps, start.step_row, *INCOMPLETE_PROBLEMS)),
        draft_charge_rows={branch: start.charge_row + 1},
    )


def plan_refusals(session: Session, refusals: Sequence[Reply]) -> Retraction:
    """For `refusals`, which cost no tokens."""
    keys, texts = {reply.key for reply in refusals}, {reply.text for reply in refusals}
    steps = "SELECT agent, terms, task, answer FROM steps WHERE call = 'ask' AND error = 'refused'"
    attempts = {row[:3] for row in session.fetch_rows(steps) if row[3] in texts}
    first_rows = dict(reversed(_find_refused_draft_calls(session, keys)))
    return Retraction("were errors of the model service", keys, attempts, first_rows)


def _find_refused_draft_calls(session: Session, keys: Collection[str]) -> list[tuple[str, int]]:
    """The branch and charge row of each. A draft does not name its replies, but replies and
    settled calls are written in the same order, so the count of paid ones aligns the tables."""
    paid_count, positions = 0, set()
    for key, tokens in session.fetch_rows("SELECT key, tokens FROM replies ORDER BY rowid"):
        paid_count += tokens > 0
        if key in keys:
            positions.add(paid_count)
    settled_calls = """SELECT real.branch, real.rowid, real.purpose, real.tokens + reserved.tokens
        FROM charges real JOIN charges reserved ON reserved.branch = real.branch
            AND reserved.key = substr(real.key, 1, length(real.key) - 5)
        WHERE real.key GLOB '*/real' AND real.purpose != 'probe' ORDER BY real.rowid"""
    paid_count, calls = 0, []
    for branch, row, purpose, tokens in session.fetch_rows(settled_calls):
        paid_count += tokens > 0
        if purpose == "draft" and not tokens and paid_count in positions:
            calls.append((branch, row))
    return calls


def _find_generation(session: Session, branch: str, charge_row: int) -> int:
    """The generation in which a charge was made, from each generation's cumulative heartbeats."""
    earlier = "SELECT total(heartbeats) FROM charges WHERE branch = ? AND rowid < ?"
    totals = "SELECT heartbeats FROM generations WHERE branch = ? ORDER BY number"
    cumulative = [heartbeats for (heartbeats,) in session.fetch_rows(totals, branch)]
    return bisect_left(cumulative, session.fetch_value(earlier, branch, charge_row) + 1)


def _create_backup(session: Session) -> str:
    """Copies the session into a subdirectory, which opens as a session. Returns its name."""
    names = (f"backup-{number}" for number in itertools.count(1))
    name = next(name for name in names if not (session.directory / name).exists())
    partial = session.directory / name / f"{DATABASE_NAME}.partial"
    partial.parent.mkdir()
    session.fetch_rows("VACUUM INTO ?", str(partial))
    partial.rename(partial.with_name(DATABASE_NAME))
    return name


def _execute_many(session: Session, statement: str, rows: Iterable[Sequence[object]]) -> None:
    for row in rows:
        session.fetch_rows(statement, *row)


def _roll_back_branch(session: Session, branch: str, generation: int, row: int) -> None:
    """Deletes what `generation` and later ones decided, and the heartbeats of their searches and
    drafts, which are charged again when they are repeated. A hand edit of an earlier agent stays,
    and so does an improver whose training ended before `row` of `charges`."""
    later = "branch = ?1 AND generation >= ?2"
    searches = f"SELECT name FROM searches WHERE {later}"
    is_kept = """drafter = 'hand' AND generation = ?2 AND parent IN (
        SELECT agent FROM members WHERE branch = ?1 AND generation < ?2)"""
    # A training search is named `training VERSION.…`.
    training, version = "search GLOB 'training *'", "CAST(substr(search, 10) AS INTEGER)"
    statements = [
        f"""DELETE FROM improvers WHERE branch = ?1 AND version > 0 AND since >= ?2
            AND (since > ?2 OR version IN (SELECT {version} FROM charges
                WHERE branch = ?1 AND {training} AND rowid >= ?3))""",
        f"""DELETE FROM charges WHERE branch = ?1 AND {training}
            AND {version} NOT IN (SELECT version FROM improvers WHERE branch = ?1)""",
        f"DELETE FROM charges WHERE branch = ?1 AND search IN ({searches})",
        f"""DELETE FROM charges WHERE branch = ?1
            AND key IN (SELECT stream FROM drafts WHERE {later})""",
        f"""DELETE FROM events WHERE branch = ?1 AND kind = 'search_ended'
            AND json_extract(data, '$.search') IN ({searches})""",
        f"DELETE FROM plans WHERE {later}",
        f"DELETE FROM searches WHERE {later}",
        f"DELETE FROM drafts WHERE {later} AND NOT ({is_kept})",
        f"DELETE FROM members WHERE {later} AND NOT ({is_kept})",
        f"DELETE FROM benchmarks WHERE {later} AND version > 0",
        "DELETE FROM generations WHERE branch = ?1 AND number >= ?2",
    ]
    for statement in statements:
        session.fetch_rows(_ROLLBACK_PARAMETERS + statement, branch, generation, row)


def _delete_attempts(session: Session, attempts: Collection[AttemptKey]) -> None:
    for table in ("attempts", "steps"):
        _execute_many(
            session, f"DELETE FROM {table} WHERE (agent, terms, task) = (?, ?, ?)", attempts
        )
    _execute_many(
        session,
        "DELETE FROM events WHERE kind = 'compared' AND json_extract(data, '$.agent') = ?",
        {key[:1] for key in attempts},
    )


def _delete_hand_edits(session: Session, charges: Sequence[Charge]) -> None:
    """A hand edit is scored after its generation has ended, so a rollback can leave it behind."""
    edits = set()
    for charge in charges:
        if charge.purpose == "benchmark":
            agent = charge.key.split("/")[-3]
            edits.add((charge.branch, agent))
    _execute_many(
        session, "DELETE FROM members WHERE (branch, agent, drafter) = (?, ?, 'hand')", edits
    )
    _execute_many(
        session, "DELETE FROM drafts WHERE (branch, child, drafter) = (?, ?, 'hand')", edits
    )


def _recompute_totals(session: Session) -> None:
    session.fetch_rows("""UPDATE spent SET heartbeats = (
        SELECT coalesce(sum(heartbeats), 0) FROM charges WHERE branch = spent.branch)""")
    session.fetch_rows("DELETE FROM error_counts")
    session.fetch_rows("""INSERT INTO error_counts
        SELECT error, count(*) FROM steps WHERE error != '' GROUP BY error""")


def _clear_finished_state(session: Session, branch: str, generation: int) -> None:
    """Mark a finished `branch` as stopped if it is about to lose `generation`."""
    state = session.find_last(Event, kind="state", branch=branch)
    is_finished = state is not None and state.data["state"] == "finished"
    if is_finished and session.find_last(Generation, branch=branch, number=generation):
        reason = f"Stored replies were retracted. Run it to resume at generation {generation}."
        session.append_records(Event(branch, "state", {"state": "stopped", "reason": reason}))


def apply_retraction(
    session: Session, retraction: Retraction, starting_branch: str, *events: Event
) -> None:
    """Back up the session, then apply `retraction` and append `events` in one transaction.

    The caller holds the engine lock, no branch is running, and `starting_branch` runs next.
    """
    session.enable_writes()
    first_rows, charges = dict(retraction.draft_charge_rows), []
    for row, *fields in session.fetch_rows("SELECT rowid, * FROM charges ORDER BY rowid"):
        charge = Charge(*fields)
        if tuple(charge.key.split("/")[-3:]) in retraction.attempts:
            first_rows[charge.branch] = min(row, first_rows.get(charge.branch, row))
            charges.append(charge)
    generations = {name: _find_generation(session, name, row) for name, row in first_rows.items()}
    summary = {
        "reason": retraction.reason,
        "replies": len(retraction.reply_keys),
        "attempts": len(retraction.attempts),
        "generations": generations,
        "backup": _create_backup(session),
    }
    with session.write_transaction():
        # First, so that the row ids of deleted events are not reused.
        session.append_records(Event("", "retraction", summary), *events)
        _execute_many(session, "DELETE FROM replies WHERE key = ?", zip(retraction.reply_keys))
        for branch, generation in generations.items():
            if branch != starting_branch:
                _clear_finished_state(session, branch, generation)
            _roll_back_branch(session, branch, generation, first_rows[branch])
        _delete_attempts(session, retraction.attempts)
        _delete_hand_edits(session, charges)
        charge_keys = [(charge.branch, charge.key) for charge in charges]
        _execute_many(session, "DELETE FROM charges WHERE (branch, key) = (?, ?)", charge_keys)
        _recompute_totals(session)
