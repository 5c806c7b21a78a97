/* Reaching a project's warehouse, and asking it about the project's tables. */
#pragma once

#include "mbplan/dialect/dialect.h"
#include "mbplan/project/project.h"
#include "mbplan/warehouse/warehouse.h"

/* The dialect of the project's target; an error that says what to add if it has no target. */
const MbDialect *mb_project_dialect(const MbProject *project, GError **error);

/* A link to the project's target. It has not connected yet. */
MbWarehouse *mb_project_warehouse(const MbProject *project, bool read_only, GCancellable *stop,
                                  GError **error);

/* How long to wait for the model's own SQL, and for questions about its tables. */
MbTimeout mb_model_timeout(const MbModel *model);
MbTimeout mb_model_lookup_timeout(const MbModel *model);

/* Looks `table` up on behalf of `model`, and notes in `known_columns` what columns it has, or that
 * it has none. A failure means "unknown", and says so. */
bool mb_site_lookup(MbWarehouse *warehouse, const MbModel *model, const MbTable *table,
                    MbKnownColumns *known_columns, MbLookup *lookup, GError **error);

/* The same for each of the model's inputs. */
bool mb_site_lookup_inputs(MbWarehouse *warehouse, const MbSqlModel *sql, GError **error);

/* The MbColumn that the model's query yields, as the warehouse compiles it for `batch`. */
GArray *mb_site_output(MbWarehouse *warehouse, const MbSqlModel *sql, MbWindow batch,
                       GError **error);

/* A sentence about event times in `table` that the engine cannot read, or NULL in `report` if there
 * are none. */
bool mb_site_unreadable_times(MbWarehouse *warehouse, const MbSqlModel *sql, const MbTable *table,
                              char **report, GError **error);
