"""Migrates a session from an earlier format. `schema.sql` is always the latest."""

import sqlite3

_MIGRATIONS = {
    1: [
        "ALTER TABLE attempts ADD COLUMN verifier TEXT DEFAULT ''",
        # Format 1 names its verifiers only in events. If there was just one, it gave every verdict.
        """UPDATE attempts SET verifier = coalesce((
            SELECT CASE WHEN min(name) = max(name) THEN name END FROM (
                SELECT substr(json_extract(data, '$.fingerprint'), 1, 12) AS name
                FROM events WHERE kind = 'verifier')), '')""",
    ],
}
"""By format, the statements that migrate it to the next."""
FORMAT = len(_MIGRATIONS) + 1


def migrate_database(db: sqlite3.Connection) -> None:
    """In one transaction, so that an interruption leaves the old format intact."""
    with db:
        db.execute("BEGIN IMMEDIATE")
        stored_format = db.execute("PRAGMA user_version").fetchone()[0]
        for source_format in range(stored_format, FORMAT):
            for statement in _MIGRATIONS[source_format]:
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {FORMAT}")
