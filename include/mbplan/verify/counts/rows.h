/* Counts many windows of one table with a single query: say which windows will be wanted, ask a
 * reader, then read them. Once answered it does not change, so threads may share it. */
#pragma once

#include "mbplan/state/measure.h"
#include "mbplan/time/windows.h"
#include "mbplan/verify/reader/questions.h"

typedef struct MbRowCounts MbRowCounts;

MbRowCounts *mb_row_counts_new(const MbTable *table);
void mb_row_counts_free(MbRowCounts *counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbRowCounts, mb_row_counts_free)

/* A window as `model` sees it: in its zone, and hashed if the model or the table asks for that. */
void mb_row_counts_want(MbRowCounts *counts, const MbModel *model, MbWindow window);

/* What each of the model's batches in `window` reads of `input`, which is the table counted. */
void mb_row_counts_want_reads(MbRowCounts *counts, const MbModel *model, const MbInput *input,
                              MbWindow window);

/* That model's measures get a checksum, whatever the settings say. */
void mb_row_counts_add_hash(MbRowCounts *counts, const MbModel *model);

/* Saves the cost of a hash, whatever the settings say. */
void mb_row_counts_leave_out_hash(MbRowCounts *counts);

/* All of the table's time, and with no hash. */
void mb_row_counts_want_everything(MbRowCounts *counts);

void mb_row_counts_want_repeats(MbRowCounts *counts, GStrv unique_key);

/* Puts the question to `reader`, unless nothing is wanted. False if it cannot be put, as when
 * `known_columns` says that the table is not there. */
bool mb_row_counts_ask(MbRowCounts *counts, MbReader *reader, MbKnownColumns *known_columns,
                       MbTimeout timeout, GError **error);

/* In place of asking: an expression that counts without a hash as part of another statement, and
 * then the text that it gave. The second may be repeated, and replaces the answer. */
char *mb_row_counts_expression(MbRowCounts *counts, const MbDialect *dialect,
                               MbKnownColumns *known_columns, GError **error);
bool mb_row_counts_take_text(MbRowCounts *counts, const char *text, GError **error);

/* Whether there is an answer for this window, as it does for all that were wanted. */
bool mb_row_counts_has(const MbRowCounts *counts, const MbModel *model, MbWindow window);
MbMeasure mb_row_counts_read(const MbRowCounts *counts, const MbModel *model, MbWindow window);

/* Adds to an entry's `inputs` what the model's `window` reads of `input`, which is the table
 * counted. */
void mb_row_counts_put_input(const MbRowCounts *counts, const MbModel *model, const MbInput *input,
                             MbWindow window, GArray *inputs);

/* How many values of the unique key repeat in the windows that were wanted. The model's batches
 * that hold them are added to `where`. */
int64_t mb_row_counts_repeats(const MbRowCounts *counts, const MbModel *model, MbWindows *where);
