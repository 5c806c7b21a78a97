/* What verifying and adopting have in common: gather every model's windows, count each table once,
 * then judge. */
#pragma once

#include "mbplan/judge/finding.h"
#include "mbplan/verify/counts/retention.h"
#include "mbplan/verify/counts/rows.h"
#include "mbplan/verify/options.h"

typedef struct {
    const MbInspectOptions *options;
    MbReader *reader; /* Not owned. */
    MbKnownColumns *known_columns;
    GHashTable *tables;  /* MbTable to what was learnt of it. */
    GPtrArray *in_order; /* The same, as they were wanted. */
    GArray *inspections; /* MbInspection */
    MbRetentions *retentions;
    GHashTable *audited; /* MbModel to its MbAudited: see published.h. */
} MbInspector;

void mb_inspector_init(MbInspector *inspector, const MbInspectOptions *options, MbReader *reader);
void mb_inspector_clear(MbInspector *inspector);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbInspector, mb_inspector_clear)

/* Adds an inspection of each model, with its window or skipped. With `limit`, verify_window
 * applies.
 */
bool mb_inspector_add_models(MbInspector *inspector, bool limit, GError **error);

/* Adds an inspection of just those batches, in place of all earlier ones and their counts. */
MbInspection *mb_inspector_restart(MbInspector *inspector, const MbModel *model,
                                   const MbWindows *batches);

/* Narrows its window to the model's verify_window, if that has one. */
void mb_inspection_limit(MbInspection *inspection, MbTime now);

/* Fails if the inspection has more batches than can be looked at. `verb` is "adopt" or the like. */
bool mb_inspector_check_size(const MbInspection *inspection, const char *verb, GError **error);

/* Asks for `window` of the model's table, and for what it reads of each input: as `record` read it,
 * if that is not NULL. */
void mb_inspector_want(MbInspector *inspector, const MbModel *model, MbWindow window,
                       const MbEntry *record);

/* NULL if nothing of the table was wanted. */
MbRowCounts *mb_inspector_counts(const MbInspector *inspector, const MbTable *table);

/* Looks every table up, and then counts them all. A failure becomes the error of each model that it
 * concerns, and an error here means that the warehouse cannot be reached at all. */
bool mb_inspector_count(MbInspector *inspector, GError **error);

bool mb_inspector_is_absent(const MbInspector *inspector, const MbTable *table);

/* A window that was wanted, as it is now. */
MbWindowCounts mb_inspector_read(const MbInspector *inspector, const MbModel *model,
                                 MbWindow window, const MbEntry *record);
