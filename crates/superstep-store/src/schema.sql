-- Large values, each kept once however many entries or runs hold it.
CREATE TABLE payloads (
    id   INTEGER PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    json TEXT NOT NULL
) STRICT;

CREATE TABLE runs (
    n          INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    graph      TEXT NOT NULL,
    ledger     TEXT NOT NULL,
    shape      INTEGER NOT NULL REFERENCES payloads,
    definition INTEGER REFERENCES payloads,
    input      INTEGER REFERENCES payloads,
    status     TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    last_seq   INTEGER NOT NULL,
    -- Raised by a claim's first write, so that an older claim can write no more.
    epoch      INTEGER NOT NULL
) STRICT;

CREATE TABLE entries (
    run      INTEGER NOT NULL REFERENCES runs,
    seq      INTEGER NOT NULL,
    at       INTEGER NOT NULL,
    event    TEXT NOT NULL,
    -- [[position among the event's payloads, payloads.id], …] for those left as null in `event`.
    payloads TEXT,
    PRIMARY KEY (run, seq)
) STRICT, WITHOUT ROWID;

CREATE TABLE snapshots (
    run        INTEGER NOT NULL REFERENCES runs,
    seq        INTEGER NOT NULL,
    checkpoint TEXT NOT NULL,
    PRIMARY KEY (run, seq)
) STRICT;

-- The entry that holds each effect's latest record.
CREATE TABLE effects (
    ledger TEXT NOT NULL,
    key    TEXT NOT NULL,
    run    INTEGER NOT NULL,
    seq    INTEGER NOT NULL,
    PRIMARY KEY (ledger, key)
) STRICT, WITHOUT ROWID;
