/* Telling apart the files that dbt leaves behind, and reading its run results and its logs.
 * Errors are MB_ERROR_INPUT, or the sink's. */
#pragma once

#include "mbplan/dbt/artifacts/events.h"

#include <stdio.h>

typedef enum {
    MB_ARTIFACT_UNKNOWN,
    MB_ARTIFACT_RESULTS,
    MB_ARTIFACT_LOG,   /* JSON, text or both. */
    MB_ARTIFACT_OTHER, /* dbt's, with no batches in it: a manifest, say. */
    MB_ARTIFACT_LINES, /* mbplan's JSON Lines. */
} MbArtifact;

enum {
    MB_ARTIFACT_HEAD_BYTES = 64 << 10
};

/* What a file is, from its first MB_ARTIFACT_HEAD_BYTES. `began` becomes the time of a log's first
 * event, or MB_TIME_MIN. */
MbArtifact mb_artifact_recognise(const char *head, size_t length, MbTime *began);

/* Reads a run_results.json. The sink gets no running entries. `is_foreign` is set if the reading
 * failed because the file is another project's. */
bool mb_dbt_read_results(const MbDbtListener *listener, FILE *in, const char *shown_as,
                         bool *is_foreign, GError **error);

typedef struct {
    int64_t events;
    int64_t text;   /* Lines of a text log. */
    int64_t broken; /* Lines that are cut off, or longer than MB_MAX_LINE_BYTES. */
} MbLogCounts;

/* Feeds a log to `events` in constant memory, and does not end it: the next file may go on. */
bool mb_dbt_read_log(MbDbtEvents *events, FILE *in, const char *shown_as, MbLogCounts *counts,
                     GError **error);
