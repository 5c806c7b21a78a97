/* dbt's JSON log, turned into what happened to each batch. It is fed a line at a time, so it serves
 * both a finished file and one that dbt is still writing. */
#pragma once

#include "mbplan/dbt/artifacts/listener.h"
#include "mbplan/project/project.h"
#include "mbplan/state/entry.h"

typedef struct MbDbtEvents MbDbtEvents;

/* What an invocation was asked to do. */
typedef struct {
    bool known;
    bool builds; /* It is run, build or retry. */
    bool retry;
    bool elsewhere; /* A retry of the results that --state names. */
    bool full_refresh;
    bool ranged;
    bool empty;
    bool sample;
} MbDbtFlags;

/* From the `args` of run results. A retry has the args of what it repeats. */
MbDbtFlags mb_dbt_flags_of_args(const json_t *args);

/* Called once as a batch starts, with a running entry, and once as it ends, with a success or a
 * failure; and with a void before the first success of a build from scratch. The two entries of a
 * batch have the same uid, which run_results.json gives that batch too. The callee may change the
 * entry, and must not keep it. Returning false stops the reading. */
typedef bool (*MbDbtSink)(const MbModel *model, MbEntry *entry, void *context, GError **error);

MbDbtEvents *mb_dbt_events_new(const MbProject *project, MbDbtSink sink, void *context);
void mb_dbt_events_free(MbDbtEvents *events);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbDbtEvents, mb_dbt_events_free)

/* Has the reader say what it passes over, with the sink's context. It may say so repeatedly. */
void mb_dbt_events_set_remarks(MbDbtEvents *events, MbRemarkSink remark);

/* Adds flags to every invocation. A log shows neither variables nor what a retry repeats. */
void mb_dbt_events_assume(MbDbtEvents *events, MbDbtFlags flags);

/* One whole line. MB_ERROR_INPUT if it is no event of dbt's. */
bool mb_dbt_events_feed(MbDbtEvents *events, const char *line, size_t length, GError **error);

/* The same for a line that need not be an event. */
bool mb_dbt_events_offer(MbDbtEvents *events, const char *line, size_t length, bool *is_event,
                         GError **error);

/* The log is over, so a batch that started and never ended has failed. */
bool mb_dbt_events_end(MbDbtEvents *events, GError **error);
