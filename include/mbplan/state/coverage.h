/* The state of every instant of one model, as merged spans. Its size follows the number of
 * troubles, not the length of the history. */
#pragma once

#include "mbplan/base/array.h"
#include "mbplan/state/compared.h"
#include "mbplan/state/loss.h"
#include "mbplan/state/notes.h"
#include "mbplan/time/windows.h"

#include <string.h>

/* The ledger stores these numbers, so they never change. */
typedef enum {
    MB_STATE_EMPTY = 0,
    MB_STATE_DONE = 1,
    MB_STATE_ACCEPTED = 2,
    MB_STATE_RUNNING = 3,
    MB_STATE_PARTIAL = 4,
    MB_STATE_STALE = 5,
    MB_STATE_LATE = 6,
    MB_STATE_MISSING = 7,
    MB_STATE_DRIFTED = 8,
    MB_STATE_FAILED = 9,
    MB_STATE_DIFFERS = 10,

    /* No span has these. They are what the project's settings make of a span that is done. */
    MB_STATE_SHRUNK = 11,
    MB_STATE_OUTDATED = 12,

    /* Nor is this stored with the spans. It is a fact about a test, and so about many batches. */
    MB_STATE_TEST_FAILED = 13,

    MB_STATE_WAITING = 14,
} MbState;

#define MB_STATE_COUNT (MB_STATE_WAITING + 1)

const char *mb_state_name(MbState state);

/* With rows or without. */
static inline bool mb_state_is_done(MbState state)
{
    return state == MB_STATE_DONE || state == MB_STATE_EMPTY;
}

/* A batch takes the worst state among its parts. */
bool mb_state_is_worse(MbState state, MbState than);

/* Neighbours that agree in all but their windows are one span. */
typedef struct {
    MbWindow window;
    MbState state;
    MbTime as_of; /* Of the deciding entry or finding. 0 when done or empty, so that those merge. */
    char *note;   /* Or NULL. One that is done or empty has a note only if it is unstable. */

    MbLoss loss;
    char *loss_note;        /* NULL without a loss. */
    const char *definition; /* As in MbEntry. */
    bool has_odd_strays;    /* Likewise. */
    char *audit_note;       /* What audits have warned of in its rows, or NULL. */

    /* Set if it is stale only in that what it reads is: the name of the model upstream in which the
     * staleness begins, and whether the repair of that one waits for a person. */
    const char *stale_from;
    bool awaits_decision;
} MbSpan;

/* A diff found that no rebuild makes it equal to the next. */
static inline bool mb_span_is_unstable(const MbSpan *span)
{
    return mb_state_is_done(span->state) && span->note != NULL;
}

static inline bool mb_span_outlasts_repair(const MbSpan *span)
{
    return span != NULL && span->state == MB_STATE_DRIFTED && span->note != NULL &&
           g_str_has_prefix(span->note, MB_NOTE_AFTER_REPAIR);
}

static inline void mb_note_add_surplus(char **note)
{
    g_autofree char *before = *note;
    *note = g_strconcat(before, MB_NOTE_SURPLUS, NULL);
}

static inline bool mb_span_has_surplus(const MbSpan *span)
{
    return span != NULL && span->note != NULL && strstr(span->note, MB_NOTE_SURPLUS) != NULL;
}

static inline bool mb_span_is_tied(const MbSpan *span)
{
    return span != NULL && span->note != NULL && strstr(span->note, MB_NOTE_TIED) != NULL;
}

/* An array of MbSpan that owns its notes. */
GArray *mb_spans_new(void);

/* Appends a copy of `span`, or grows the last span if they touch and agree. An empty one adds
 * nothing. */
void mb_spans_append(GArray *spans, const MbSpan *span);

/* Adds the parts of `span` that no span covers yet, wherever in time they lie. */
void mb_spans_fill(GArray *spans, const MbSpan *span);

/* Gives the time of each of `marks` that mark's state, with what goes with that, wherever the state
 * is not as bad already and was not accepted. Both arrays are in time order. */
void mb_spans_mark(GArray **spans, const GArray *marks);

/* The first of `spans` that overlaps `window`, or NULL. */
const MbSpan *mb_spans_find(const GArray *spans, MbWindow window);

bool mb_spans_have(const GArray *spans, MbState state);

/* Something about a model's table that is worth knowing, and is no gap. */
typedef struct {
    const char *kind; /* "duplicates", ... */
    MbWindow window;
    char *detail;
    MbTime at;
} MbNotice;

/* An array of them that owns their details. */
GArray *mb_notices_new(void);

/* This kind tells of an event, so it is shown only for a time. */
#define MB_NOTICE_RECREATED "recreated"
#define MB_RECREATED_SHOWN_FOR (14 * MB_DAY)

/* This kind says that a post_hook has yet to run through. It makes its window a failed one. */
#define MB_NOTICE_POST_HOOK "post_hook"

/* This kind names the columns that a diff left out. It puts no row in doubt. */
#define MB_NOTICE_LOAD_STAMP "load_stamp"

/* These two are worked out for each survey, and are not stored as notices. */
#define MB_NOTICE_AUDIT "audit"
#define MB_NOTICE_LOW_VOLUME "low_volume"

/* From the least thorough to the most. */
typedef enum {
    MB_CHECKED_BY_LEDGER,
    MB_CHECKED_BY_COUNTS,
    MB_CHECKED_BY_CHECKSUMS,
} MbCheckedBy;

/* "ledger", "counts", "checksums" and a NULL. */
extern const char *const mb_checked_by_names[];

/* The last time that a model's table was compared with the ledger. */
typedef struct {
    MbCheckedBy by; /* MB_CHECKED_BY_LEDGER if it never was. */
    MbTime at;
    bool is_partial; /* A range or verify_window left some of its batches out. */
} MbChecked;

/* How dbt is run for a model. */
typedef struct {
    const char *vars; /* Of its latest run, interned; NULL if that had none. See project/vars.h. */
    bool runs_tests;  /* The scheduled command is `dbt build`. */
    MbTime at;
} MbJob;

typedef struct {
    GArray *spans;    /* In time order. Time in no span is missing. */
    GArray *notices;  /* MbNotice */
    bool has_history; /* There is an entry, or a first build has begun. */
    bool has_success; /* So the table once existed. */
    bool first_build_unfinished;
    MbChecked checked;
    GArray *compared; /* MbComparedSpan */

    const char *direct_refusal; /* Set in a survey, from mb_ledger_refusal(). */

    /* Set in a survey, to the name of the model itself or of a parent, if its table was found gone.
     * No repair can work until that is back. */
    const char *lacks_table_of;

    /* A survey sets these too, in a project of dbt's. The arrays are of MbSpan, or NULL. */
    GArray *failed_tests; /* What was built by a run after which a test failed. */
    GArray *held;         /* Gaps that a table in between keeps from being repaired, and why. */

    /* And these, in any project. Either may be NULL. */
    GArray *awaited;    /* As from mb_awaited_add(), for parents that wait or have failed. */
    MbWindows *retries; /* For --due: the failed time whose next try has come. */
} MbCoverage;

MbCoverage *mb_coverage_new(void);
void mb_coverage_free(MbCoverage *coverage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbCoverage, mb_coverage_free)
