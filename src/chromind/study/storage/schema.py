"""The tables of a study's database, and how those of an earlier release become them."""

import sqlite3

from chromind.io.versioned import Format

# Digests of the keys and Prolific IDs that open nothing any more. No row is tied to a participant.
_RETIRED = """CREATE TABLE IF NOT EXISTS retired (
    digest TEXT PRIMARY KEY,
    reason TEXT NOT NULL
) WITHOUT ROWID"""

SCHEMA = f"""
CREATE TABLE IF NOT EXISTS study (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS participants (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- so that a withdrawn number is never given again
    key_digest TEXT NOT NULL UNIQUE,
    prolific_id TEXT UNIQUE COLLATE NOCASE,
    seed INTEGER NOT NULL,
    rotation INTEGER NOT NULL,
    trials INTEGER NOT NULL DEFAULT 0,
    progress REAL NOT NULL DEFAULT 0,
    started_s REAL NOT NULL,
    saved_s REAL NOT NULL,
    details TEXT NOT NULL,
    upcoming TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS trials (
    participant INTEGER NOT NULL REFERENCES participants ON DELETE CASCADE,
    number INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (participant, number)
);
CREATE TABLE IF NOT EXISTS events (
    participant INTEGER NOT NULL REFERENCES participants ON DELETE CASCADE,
    id TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (participant, id)
);
{_RETIRED};
"""


def _add_retired(connection: sqlite3.Connection) -> sqlite3.Connection:
    connection.execute(_RETIRED)
    return connection


STORE_FORMAT = Format("study database", 2, migrations={1: _add_retired})
