/* Compares batches of one model with what its query gives now. It knows nothing of the ledger. Once
 * made it does not change, so threads may share it, each with a reader of its own. */
#pragma once

#include "mbplan/judge/classic.h"
#include "mbplan/plan/diff.h"
#include "mbplan/verify/reader/reader.h"

typedef struct MbComparer MbComparer;

/* Looks up the model's table and all that it reads, and asks what the query yields for `batch`. */
MbComparer *mb_comparer_new(MbReader *reader, const MbModel *model, MbWindow batch, GError **error);
void mb_comparer_free(MbComparer *comparer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbComparer, mb_comparer_free)

/* Fills in `difference`, given its window. Its `load_stamps` may come in as a guess, such as those
 * of another batch, which saves a query if it is right, and its `plain_times` as what others have
 * shown. An equal batch takes one query. */
bool mb_compare_batch(const MbComparer *comparer, MbReader *reader, MbDifference *difference,
                      GError **error);

/* mb_column_changes_describe(), from the table to the query. */
char *mb_comparer_column_changes(const MbComparer *comparer);

/* Whether a classic model's rows say when they were loaded. */
bool mb_comparer_has_load_times(const MbComparer *comparer);

/* Compares `all->window` of a classic model in one pass, or in up to three where it differs. It
 * returns an MbClassicWindow for each batch that has rows on either side, and puts their totals in
 * `all`. `new_from` is as in MbSqlDiff. */
GArray *mb_compare_by_slice(const MbComparer *comparer, MbReader *reader, MbDifference *all,
                            MbTime new_from, GError **error);

/* An array that owns its MbDifferingRow. */
GArray *mb_differing_rows_new(void);

/* Appends rows of a batch that was found to differ, until there are `most`. */
bool mb_compare_rows(const MbComparer *comparer, MbReader *reader, const MbDifference *difference,
                     guint most, GArray *rows, GError **error);
