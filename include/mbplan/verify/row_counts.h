/* Measures many windows of one table with a single query: say which windows will be wanted, take
 * the census, then read them. Once taken it does not change, so threads may share it. */
#pragma once

#include "mbplan/state/measure.h"
#include "mbplan/verify/project_warehouse.h"

typedef struct MbCensus MbCensus;

MbCensus *mb_census_new(const MbTable *table);
void mb_census_free(MbCensus *census);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbCensus, mb_census_free)

/* A window as `model` sees it: in its zone, and hashed if the model or the table asks for that. */
void mb_census_want(MbCensus *census, const MbModel *model, MbWindow window);

/* What each of the model's batches in `window` reads of `input`, the census's table. */
void mb_census_want_reads(MbCensus *census, const MbModel *model, const MbInput *input,
                          MbWindow window);

void mb_census_want_repeats(MbCensus *census, GStrv unique_key);

/* `shapes` must know the table. */
bool mb_census_take(MbCensus *census, MbLink *link, const MbDialect *dialect, MbShapes *shapes,
                    MbPatience patience, GError **error);

/* Whether the census answers for this window, as it does for all that were wanted. */
bool mb_census_has(const MbCensus *census, const MbModel *model, MbWindow window);
MbMeasure mb_census_read(const MbCensus *census, const MbModel *model, MbWindow window);

/* Adds to an entry's `inputs` what the model's `window` reads of `input`, the census's table. */
void mb_census_put_input(const MbCensus *census, const MbModel *model, const MbInput *input,
                         MbWindow window, json_t *inputs);

/* How many values of the unique key repeat in the windows that were wanted. */
int64_t mb_census_repeats(const MbCensus *census);
