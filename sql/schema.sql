-- Format 1. Times are microseconds since 1970 in UTC, and windows are half-open: [lo, hi).
-- The numbers for status, origin and state are those of include/mbplan/state.

-- One model on one target.
CREATE TABLE series (
    id             INTEGER PRIMARY KEY,
    target         TEXT NOT NULL,
    model          TEXT NOT NULL,
    has_success    INTEGER NOT NULL DEFAULT 0,
    first_build    INTEGER NOT NULL DEFAULT 0, -- 1 while a first build is unfinished.
    first_build_at INTEGER,                    -- When that last changed; the newest wins a merge.
    unsettled_lo   INTEGER,                    -- These three: include/mbplan/ledger/staleness.h.
    unsettled_hi   INTEGER,
    stale_premises TEXT,
    UNIQUE (target, model)
);

-- The truth. Rows are only added, except that one with status 0 may be given its outcome, and
-- one of dbt's may gain what another account of it knew (src/ledger/merge.c).
--
-- The key is the only index. It turns away an entry that is known, finds those that overlap a
-- window (see entries_overlapping.sql), and keeps a model's history together on disk.
CREATE TABLE entries (
    id           INTEGER NOT NULL, -- The order of recording.
    series       INTEGER NOT NULL REFERENCES series,
    reach        INTEGER NOT NULL, -- hi - lo, rounded up to a power of two.
    uid          INTEGER NOT NULL,
    lo           INTEGER NOT NULL,
    hi           INTEGER NOT NULL,
    status       INTEGER NOT NULL,
    origin       INTEGER NOT NULL,
    regular      INTEGER NOT NULL,
    as_of        INTEGER NOT NULL,
    rank         INTEGER, -- These three are NULL where they equal as_of.
    read_at      INTEGER,
    written_at   INTEGER,
    row_count    INTEGER,
    stray_rows   INTEGER,
    duration     INTEGER,
    bytes_billed INTEGER,
    note         TEXT,
    sql_hash     TEXT,
    checksum     TEXT,
    inputs       TEXT,
    job          TEXT,
    PRIMARY KEY (series, reach, lo, uid)
) WITHOUT ROWID;

-- One row: the highest id among the entries.
CREATE TABLE last_entry (id INTEGER NOT NULL);
INSERT INTO last_entry VALUES (0);

-- The table that a full refresh is building aside, or left behind. It is no part of the history,
-- and is not exported: only the holder of this ledger's lock can know that its builder is dead.
CREATE TABLE scratch_tables (
    target TEXT NOT NULL,
    model  TEXT NOT NULL,
    name   TEXT NOT NULL,
    PRIMARY KEY (target, model)
) WITHOUT ROWID;

-- Jobs that a run started on the warehouse and has not seen end. Not exported, for the same reason.
CREATE TABLE open_jobs (
    target TEXT NOT NULL,
    handle TEXT NOT NULL, -- The key goes first, or SQLite 3.40's integrity check sees a NULL.
    model  TEXT NOT NULL,
    PRIMARY KEY (target, handle)
) WITHOUT ROWID;

-- The distinct reaches among a series' entries.
CREATE TABLE reaches (
    series INTEGER NOT NULL REFERENCES series,
    reach  INTEGER NOT NULL,
    PRIMARY KEY (series, reach)
) WITHOUT ROWID;

-- The entries that the series' holder has begun and not finished. An entry with status 0 that is
-- not listed here has no process behind it, and counts as failed.
CREATE TABLE in_flight (
    series INTEGER NOT NULL,
    reach  INTEGER NOT NULL,
    lo     INTEGER NOT NULL,
    uid    INTEGER NOT NULL,
    PRIMARY KEY (series, reach, lo, uid),
    FOREIGN KEY (series, reach, lo, uid) REFERENCES entries
) WITHOUT ROWID;

-- The replay of the entries, merged. It changes in the same transaction as they do.
CREATE TABLE spans (
    series INTEGER NOT NULL REFERENCES series,
    lo     INTEGER NOT NULL,
    hi     INTEGER NOT NULL,
    state  INTEGER NOT NULL,
    shrunk INTEGER NOT NULL,
    as_of  INTEGER NOT NULL,
    note   TEXT,
    PRIMARY KEY (series, lo)
) WITHOUT ROWID;

-- The time that was last found stale by a parent's change. It can always be worked out again.
CREATE TABLE stale_spans (
    series INTEGER NOT NULL REFERENCES series,
    lo     INTEGER NOT NULL,
    hi     INTEGER NOT NULL,
    as_of  INTEGER NOT NULL,
    note   TEXT NOT NULL,
    PRIMARY KEY (series, lo)
) WITHOUT ROWID;

-- What was noticed of a model's table as a whole. `detail` is NULL once that no longer holds.
CREATE TABLE notices (
    series INTEGER NOT NULL REFERENCES series,
    kind   TEXT NOT NULL,
    lo     INTEGER NOT NULL,
    hi     INTEGER NOT NULL,
    at     INTEGER NOT NULL,
    detail TEXT,
    PRIMARY KEY (series, kind)
) WITHOUT ROWID;

-- What one report leaves for the next: see include/mbplan/ledger/memo.h.
CREATE TABLE memos (
    target TEXT NOT NULL,
    kind   TEXT NOT NULL,
    key    TEXT NOT NULL,
    at     INTEGER NOT NULL,
    value  TEXT NOT NULL,
    PRIMARY KEY (target, kind, key)
);

-- The highest read_at or written_at among a target's entries.
CREATE TABLE clocks (
    target TEXT NOT NULL PRIMARY KEY,
    latest INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE remembered_columns (
    target    TEXT NOT NULL,
    table_key TEXT NOT NULL,
    seen_at   INTEGER NOT NULL,
    columns   TEXT NOT NULL, -- JSON: [{"name": ..., "type": ...}, ...]
    PRIMARY KEY (target, table_key)
);

-- The views are the public interface: see docs/ledger.md.

CREATE VIEW attempts AS
SELECT e.id, s.target, s.model,
       strftime('%Y-%m-%dT%H:%M:%SZ', e.lo / 1000000, 'unixepoch') AS "start",
       strftime('%Y-%m-%dT%H:%M:%SZ', e.hi / 1000000, 'unixepoch') AS "end",
       CASE e.status
           WHEN 0 THEN CASE WHEN f.uid IS NULL THEN 'failed' ELSE 'running' END
           WHEN 1 THEN 'success' WHEN 2 THEN 'failed' WHEN 3 THEN 'stale'
           WHEN 4 THEN 'accepted' WHEN 5 THEN 'void'
       END AS status,
       strftime('%Y-%m-%dT%H:%M:%SZ', e.as_of / 1000000, 'unixepoch') AS as_of,
       e.row_count AS "rows", e.duration / 1e6 AS duration,
       CASE WHEN e.status = 0 AND f.uid IS NULL THEN 'its process died before the batch finished'
            ELSE e.note
       END AS note,
       CASE e.origin
           WHEN 0 THEN 'run' WHEN 1 THEN 'record' WHEN 2 THEN 'import'
           WHEN 3 THEN 'adopt' WHEN 4 THEN 'verify' WHEN 5 THEN 'dbt'
       END AS origin,
       e.stray_rows, e.bytes_billed, e.sql_hash, e.job
FROM entries AS e
JOIN series AS s ON s.id = e.series
LEFT JOIN in_flight AS f USING (series, reach, lo, uid)
WHERE e.status <= 5;

CREATE VIEW coverage AS
SELECT s.target, s.model,
       strftime('%Y-%m-%dT%H:%M:%SZ', p.lo / 1000000, 'unixepoch') AS "start",
       strftime('%Y-%m-%dT%H:%M:%SZ', p.hi / 1000000, 'unixepoch') AS "end",
       CASE p.state
           WHEN 0 THEN 'empty' WHEN 1 THEN 'done' WHEN 2 THEN 'accepted' WHEN 3 THEN 'running'
           WHEN 4 THEN 'partial' WHEN 5 THEN 'stale' WHEN 6 THEN 'late'
           WHEN 8 THEN 'drifted' WHEN 9 THEN 'failed'
       END AS state,
       CASE WHEN p.state > 1 THEN strftime('%Y-%m-%dT%H:%M:%SZ', p.as_of / 1000000, 'unixepoch')
       END AS as_of,
       p.shrunk, p.note
FROM spans AS p
JOIN series AS s ON s.id = p.series;
