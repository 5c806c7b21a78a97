/* An entry is one record about a window of one model: an attempt, a person's word, or a finding.
 * Entries are the truth; every state is derived from them by mb_replay(). */
#pragma once

#include "mbplan/state/loss.h"
#include "mbplan/state/measure.h"
#include "mbplan/state/notes.h"

/* Whose history: each target's is kept apart. */
typedef struct {
    const char *target;
    const char *model;
} MbSeries;

/* The ledger stores these numbers, so they never change. */
typedef enum {
    MB_ENTRY_RUNNING = 0,
    MB_ENTRY_SUCCESS = 1,
    MB_ENTRY_FAILED = 2,
    MB_ENTRY_STALE = 3, /* Someone marked it so. */
    MB_ENTRY_ACCEPTED = 4,
    MB_ENTRY_VOID = 5, /* A full refresh: what came before no longer counts. */

    /* Findings. Each judges the attempt whose rank it carries, and replaces earlier findings. */
    MB_ENTRY_SOUND = 6,  /* Nothing is wrong. */
    MB_ENTRY_WHOLE = 7,  /* Built before its end, and yet nothing was missed. */
    MB_ENTRY_SHRUNK = 8, /* An input lost rows. */
    MB_ENTRY_LATE = 9,
    MB_ENTRY_DRIFTED = 10,

    /* These two leave the window in the state that it had. */
    MB_ENTRY_CURRENT = 11,  /* Someone said that its rows will do for today's definition. */
    MB_ENTRY_WITHHELD = 12, /* An attempt that wrote nothing: it would lose rows, or was put off. */

    MB_ENTRY_EMPTY = 13, /* A finding: rows were expected, and what built it left none. */

    /* Findings about a diff. They replace only each other, since no count can confirm or end them.
     * A diff that finds a batch equal records a success. */
    MB_ENTRY_DIFFERS = 14,
    MB_ENTRY_KEPT = 15,      /* It differs only in rows that `on_shrink` says to keep. */
    MB_ENTRY_CHECKSUMS = 16, /* Of the inputs before a repair, and of the table after it. */
    MB_ENTRY_UNSTABLE = 17,  /* It differs though those checksums, which it repeats, still hold. */

    MB_ENTRY_WAITING = 18, /* A run found that it was not ready to be built. */

    /* Findings of the model's audits, in rows that were published without them. These too replace
     * only each other. The first has a note if an audit warned. */
    MB_ENTRY_AUDITED = 19,
    MB_ENTRY_AUDIT_FAILED = 20,
} MbEntryStatus;

/* Stored too. */
typedef enum {
    MB_ORIGIN_RUN = 0,
    MB_ORIGIN_RECORD = 1,
    MB_ORIGIN_IMPORT = 2,
    MB_ORIGIN_ADOPT = 3,
    MB_ORIGIN_VERIFY = 4,
    MB_ORIGIN_DBT = 5,
    MB_ORIGIN_DIFF = 6,

    /* A run's word to other machines that it may write the window before it next reports. It counts
     * only while it has no outcome. See src/ledger/sharing/announce.c. */
    MB_ORIGIN_PLAN = 7,
} MbOrigin;

#define MB_ENTRY_STATUS_COUNT (MB_ENTRY_AUDIT_FAILED + 1)
#define MB_ORIGIN_COUNT (MB_ORIGIN_PLAN + 1)

#define MB_UNKNOWN INT64_C(-1)

/* The note of a failure that overrules two attempts which overlapped in time. */
#define MB_NOTE_BUILT_TWICE "two runs built it at once, so it may hold its rows twice"

typedef struct {
    int64_t id;  /* The order of recording in this ledger. */
    int64_t uid; /* Names the entry in every ledger that it is exported to. */

    /* In an entry from a shared store, its id in the ledger that recorded it; otherwise 0. */
    int64_t serial;

    MbWindow window;
    MbEntryStatus status;
    MbOrigin origin;
    bool regular; /* Part of a regular run, as against a range or a repair. */

    /* Though it is regular, it is known to change rows that its window had: a parent has rewritten
     * what it reads, or it put rows into time that the last build had already seen. Or it is a
     * diff's, and the rows have been edited since they were found to differ. */
    bool rewrites;

    bool has_odd_strays; /* It left out rows that nothing explains: see judge/strays.h. */

    MbTime as_of;        /* The clock before it read anything. */
    int64_t reads_after; /* How far past the end of its window it reads, in microseconds. */

    /* The highest rank decides, and the one recorded last breaks a tie. It is as_of, except that
     * mbplan's own attempt takes at least the rank of all that its window held, a finding takes
     * that of the attempt it judges, and adoption takes MB_TIME_MIN. */
    MbTime rank;

    /* When it began to read and when its rows became visible, for comparing a child with its
     * parent. They are as_of for work done elsewhere. mbplan's own attempts take them from a clock
     * that never repeats or runs back within a target, so --now and skew cannot disorder them. */
    MbTime read_at;
    MbTime written_at;

    /* These five may be MB_UNKNOWN. */
    int64_t rows;          /* What the window held afterwards. */
    int64_t rows_affected; /* What dbt heard from the engine: a merge affects only some rows. In a
                              finding of a diff, the rows that a rebuild would write. */
    int64_t stray_rows;
    int64_t duration; /* Microseconds. */
    int64_t bytes_billed;

    /* These five may be NULL. */
    char *note;     /* The error, the reason, or what differs. */
    char *sql_hash; /* Of the SQL that it was built from, as that was written. */
    char *checksum; /* Of the rows written. */
    char *job;      /* The warehouse's or dbt's name for the work. */
    GArray *inputs; /* An MbInputCount for each input that was counted before it was read. */

    const char *definition; /* What it was built from, interned; NULL if that is not known. */

    /* The hash of the audits that a success passed, interned; or NULL. `note` has their warnings.
     */
    const char *audits;

    MbLoss loss; /* What a rebuild was seen to put at risk. `note` tells of it. */
} MbEntry;

/* An entry with its rank and both stamps at `as_of`, and everything optional unknown. */
MbEntry *mb_entry_new(MbWindow window, MbEntryStatus status, MbOrigin origin, MbTime as_of);
void mb_entry_free(MbEntry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbEntry, mb_entry_free)

/* An array that owns its MbEntry. */
GPtrArray *mb_entries_new(void);

bool mb_entry_is_finding(const MbEntry *entry);

static inline int64_t mb_entry_serial(const MbEntry *entry)
{
    return entry->serial != 0 ? entry->serial : entry->id;
}

/* Orders entries by when they were recorded, alike in every ledger that shares them. A ledger's
 * next id is above every serial that it has seen, so an entry comes after all that its machine
 * knew of. Between two that knew nothing of each other, any fixed order will do. */
int mb_entry_compare_recorded(const MbEntry *first, const MbEntry *second);

static inline bool mb_entry_is_audit_finding(const MbEntry *entry)
{
    return entry->status == MB_ENTRY_AUDITED || entry->status == MB_ENTRY_AUDIT_FAILED;
}

/* Whether it is a success that wrote nothing: the rows were there already. */
static inline bool mb_entry_only_looked(const MbEntry *entry)
{
    return entry->origin == MB_ORIGIN_ADOPT || entry->origin == MB_ORIGIN_DIFF;
}

/* Whether its rows are known to be what the model yields from the inputs that it counted. */
static inline bool mb_entry_is_true_to_inputs(const MbEntry *entry)
{
    return (entry->origin == MB_ORIGIN_RUN || entry->origin == MB_ORIGIN_DIFF) &&
           entry->inputs != NULL;
}

/* The event time up to which it had all that it reads. From there on, it is partial. */
static inline MbTime mb_entry_whole_until(const MbEntry *entry)
{
    return entry->as_of - entry->reads_after;
}

static inline bool mb_entry_is_whole(const MbEntry *entry)
{
    return mb_entry_whole_until(entry) >= entry->window.end;
}

/* Whether its window is not empty, and every time lies within MB_ALL_TIME. */
bool mb_entry_has_sound_times(const MbEntry *entry);

/* Makes a running entry a failure, for want of a process that could finish it. */
void mb_entry_mark_died(MbEntry *entry);

/* The rows of all its inputs; MB_UNKNOWN if there are none, or if margins are counted in. */
int64_t mb_entry_rows_read(const MbEntry *entry);

/* The rows to show for it: the count if there is one, and else the rows affected. */
static inline int64_t mb_entry_rows(const MbEntry *entry)
{
    return entry->rows != MB_UNKNOWN ? entry->rows : entry->rows_affected;
}

/* The lower-case words of the enums: "success", "run". */
const char *mb_entry_status_name(MbEntryStatus status);
const char *mb_origin_name(MbOrigin origin);
