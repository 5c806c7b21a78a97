/* Reaching a project's warehouse, and asking it about the project's tables. */
#pragma once

#include "mbplan/dialect/dialect.h"
#include "mbplan/ledger/ledger.h"
#include "mbplan/project/project.h"
#include "mbplan/warehouse/warehouse.h"

/* The dialect of the project's target; an error that says what to add if it has no target. */
const MbDialect *mb_site_dialect(const MbProject *project, GError **error);

/* A link to the project's target. It has not connected yet. */
MbLink *mb_site_link(const MbProject *project, bool read_only, GCancellable *stop, GError **error);

/* How long to wait for the model's own SQL, and for questions about its tables. */
MbPatience mb_site_patience(const MbModel *model);
MbPatience mb_site_lookup_patience(const MbModel *model);

/* Has the ledger remember the columns. Call it in a transaction. */
bool mb_shapes_remember(MbShapes *shapes, MbLedger *ledger, const MbProject *project, MbTime now,
                        GError **error);

/* Looks `table` up on behalf of `model`, and notes in `shapes` what columns it has, or that it has
 * none. A failure means "unknown", and says so. */
bool mb_site_lookup(MbLink *link, const MbModel *model, const MbTable *table, MbShapes *shapes,
                    MbLookup *lookup, GError **error);

/* The same for each of the model's inputs. */
bool mb_site_lookup_inputs(MbLink *link, const MbSqlModel *sql, GError **error);

/* The MbColumn that the model's query yields, as the warehouse compiles it for `batch`. */
GArray *mb_site_output(MbLink *link, const MbSqlModel *sql, MbWindow batch, GError **error);

/* A sentence about event times in `table` that the engine cannot read, or NULL in `report` if there
 * are none. */
bool mb_site_unreadable_times(MbLink *link, const MbSqlModel *sql, const MbTable *table,
                              char **report, GError **error);
