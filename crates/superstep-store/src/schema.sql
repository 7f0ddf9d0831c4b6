-- A `checksum` covers the other values of its row.

-- Large values, each kept once however many entries or runs hold it.
CREATE TABLE payloads (
    id       INTEGER PRIMARY KEY,
    hash     BLOB NOT NULL UNIQUE,
    -- A value or a piece of one. If `pieced`, the ids of a long value's pieces, as a JSON list.
    text     TEXT NOT NULL,
    pieced   INTEGER NOT NULL,
    checksum INTEGER NOT NULL
) STRICT;

-- `shape`, `definition`, `input`, `state` and `turn_note` are ids of payloads.
CREATE TABLE runs (
    -- Never used twice, so that a claim on a deleted run cannot write to a new one.
    n           INTEGER PRIMARY KEY AUTOINCREMENT,
    id          TEXT NOT NULL UNIQUE,
    graph       TEXT NOT NULL,
    source      TEXT,
    ledger      TEXT NOT NULL,
    parent      TEXT,
    thread      TEXT,
    turn        INTEGER,
    turn_note   INTEGER,
    shape       INTEGER NOT NULL,
    definition  INTEGER,
    input       INTEGER,
    input_start TEXT NOT NULL,
    state       INTEGER,
    status      TEXT NOT NULL,
    standing    TEXT NOT NULL,
    started_at  INTEGER NOT NULL,
    updated_at  INTEGER NOT NULL,
    last_seq    INTEGER NOT NULL,
    -- Raised by a claim's first write, so that an older claim can write no more.
    epoch       INTEGER NOT NULL,
    checksum    INTEGER NOT NULL
) STRICT;

CREATE UNIQUE INDEX turns ON runs (thread, turn) WHERE thread IS NOT NULL;

-- What a search looks through, in lower case.
CREATE TABLE words (
    run       INTEGER PRIMARY KEY,
    beginning TEXT NOT NULL,
    outcome   TEXT NOT NULL
) STRICT;

-- Runs that somebody without their claim wants cancelled.
CREATE TABLE cancellations (run INTEGER PRIMARY KEY) STRICT;

CREATE TABLE entries (
    run      INTEGER NOT NULL,
    seq      INTEGER NOT NULL,
    at       INTEGER NOT NULL,
    event    TEXT NOT NULL,
    -- [[position among the event's payloads, payloads.id], …] for those left as null in `event`.
    payloads TEXT,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (run, seq)
) STRICT, WITHOUT ROWID;

-- The last barrier of each superstep of each graph.
CREATE TABLE steps (
    run      INTEGER NOT NULL,
    graph    TEXT NOT NULL,
    step     INTEGER NOT NULL,
    seq      INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (run, graph, step)
) STRICT, WITHOUT ROWID;

CREATE TABLE snapshots (
    run        INTEGER NOT NULL,
    seq        INTEGER NOT NULL,
    checkpoint TEXT NOT NULL,
    checksum   INTEGER NOT NULL,
    PRIMARY KEY (run, seq)
) STRICT;

-- One for each family of runs. `keys` is the sum of the checksums of its effects' keys.
CREATE TABLE ledgers (
    name TEXT PRIMARY KEY,
    keys INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- Each effect's latest record, kept as an entry's event is. It outlives the run that wrote it.
CREATE TABLE effects (
    ledger   TEXT NOT NULL,
    key      TEXT NOT NULL,
    event    TEXT NOT NULL,
    payloads TEXT,
    checksum INTEGER NOT NULL,
    UNIQUE (ledger, key)
) STRICT;
