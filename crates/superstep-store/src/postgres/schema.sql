CREATE SCHEMA superstep;

CREATE TABLE superstep.version (version integer NOT NULL);
INSERT INTO superstep.version VALUES (1);

-- JSON is kept as text, so that it comes back byte for byte.
CREATE TABLE superstep.runs (
    n           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id          text NOT NULL UNIQUE,
    graph       text NOT NULL,
    source      text,
    ledger      text NOT NULL,
    thread      text,
    turn_number bigint,
    turn        text,
    record      text NOT NULL,
    -- Its summary before its first entry. The columns from `status` on are the present.
    summary     text NOT NULL,
    -- What a search looks through, in lower case.
    beginning   text NOT NULL,
    outcome     text NOT NULL DEFAULT '',
    started_at  bigint NOT NULL,
    status      text NOT NULL DEFAULT 'running',
    standing    text NOT NULL DEFAULT 'running',
    updated_at  bigint NOT NULL,
    last_seq    bigint NOT NULL DEFAULT 0,
    cancel_requested boolean NOT NULL DEFAULT false,
    -- Raised by each claim. Every write names its claim's, so an older claim can write no more.
    epoch       bigint NOT NULL DEFAULT 1,
    -- The advisory lock of the process that has the claim.
    owner       bigint,
    UNIQUE (thread, turn_number)
);

CREATE INDEX ON superstep.runs (standing, n);
CREATE INDEX ON superstep.runs (graph, n);
CREATE INDEX ON superstep.runs (ledger);

CREATE TABLE superstep.entries (
    run   bigint NOT NULL,
    seq   bigint NOT NULL,
    entry text NOT NULL,
    -- For a barrier, its graph's address and its superstep.
    graph text,
    step  bigint,
    PRIMARY KEY (run, seq)
);

CREATE TABLE superstep.snapshots (
    run        bigint NOT NULL,
    seq        bigint NOT NULL,
    checkpoint text NOT NULL,
    PRIMARY KEY (run, seq)
);

-- Each effect's latest record. It outlives the run that wrote it.
CREATE TABLE superstep.effects (
    n      bigint GENERATED ALWAYS AS IDENTITY,
    ledger text NOT NULL,
    key    text NOT NULL,
    line   text NOT NULL,
    PRIMARY KEY (ledger, key)
);

-- PostgreSQL frees a process's lock when its connection ends.
CREATE FUNCTION superstep.is_alive(owner bigint) RETURNS boolean LANGUAGE sql AS
    'SELECT CASE WHEN owner IS NULL THEN false ELSE NOT pg_try_advisory_xact_lock_shared(owner) END';
