/* The state of every instant of one model, as merged spans. Its size follows the number of
 * troubles, not the length of the history. */
#pragma once

#include "mbplan/base/array.h"
#include "mbplan/time/instant.h"

/* From best to worst: a batch takes the worst state among its parts. The ledger stores these. */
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
} MbState;

#define MB_STATE_COUNT (MB_STATE_FAILED + 1)

const char *mb_state_name(MbState state);

/* Neighbours that agree in all but their windows are one span. */
typedef struct {
    MbWindow window;
    MbState state;
    bool shrunk;  /* A notice, whose text is `note`. */
    MbTime as_of; /* Of the deciding entry or finding. 0 when done or empty, so that those merge. */
    char *note;   /* Or NULL. */
} MbSpan;

/* An array of MbSpan that owns its notes. */
GArray *mb_spans_new(void);

/* Appends a copy of `span`, or grows the last span if they touch and agree. An empty one adds
 * nothing. */
void mb_spans_append(GArray *spans, const MbSpan *span);

/* Adds the parts of `span` that no span covers yet, wherever in time they lie. */
void mb_spans_fill(GArray *spans, const MbSpan *span);

/* Something about a model's table that is worth knowing, and is no gap. */
typedef struct {
    const char *kind; /* "duplicates", ... */
    MbWindow window;
    char *detail;
    MbTime at;
} MbNotice;

/* This kind tells of an event, so it is shown only for a time. */
#define MB_NOTICE_RECREATED "recreated"
#define MB_RECREATED_SHOWN_FOR (14 * MB_DAY)

typedef struct {
    GArray *spans;    /* In time order. Time in no span is missing. */
    GArray *notices;  /* MbNotice */
    bool has_history; /* There is an entry, or a first build has begun. */
    bool has_success; /* So the table once existed. */
    bool first_build_unfinished;
} MbCoverage;

MbCoverage *mb_coverage_new(void);
void mb_coverage_free(MbCoverage *coverage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbCoverage, mb_coverage_free)
