/* Event-time columns: how each is spelled, how it keeps time, and conditions on it. */
#pragma once

#include "mbplan/project/partitions.h"
#include "mbplan/time/windows.h"
#include "traits.h"

/* The partitions of the table that a column is in. See pruning.h. */
typedef struct {
    const char *column; /* Unquoted. NULL if there are none to think of. */
    MbTimeType type;
    MbPartitionUnit unit;
    bool is_required; /* Every query needs a condition on it. */
    bool is_event_time;

    /* It is another column, and `within` of the event time once both are cut to the `grain`. */
    bool is_bounded;
    MbTime within;
    MbPartitionUnit grain;
} MbPruning;

struct MbTimeColumn {
    const MbDialect *dialect;
    char *name; /* Quoted. */
    MbTimeType type;
    const MbZone *zone;       /* Whose days its dates are. */
    const MbZone *local_zone; /* Whose local times it holds, or NULL. */
    MbPruning pruning;
    const MbWindows *only; /* Stands in for its own hull in every condition. Or NULL. */
};

static inline bool mb_time_type_is_number(MbTimeType type)
{
    return type == MB_TIME_TYPE_EPOCH_SECONDS || type == MB_TIME_TYPE_EPOCH_MILLIS ||
           type == MB_TIME_TYPE_YYYYMMDD;
}

/* The columns of `table`, or NULL if they are unknown. */
const GArray *mb_known_columns_of(MbKnownColumns *known_columns, const MbTable *table);

bool mb_writes_to_staging(const MbSqlModel *sql);

/* The columns of `sql->into`, or NULL. */
const GArray *mb_columns_of_into(const MbSqlModel *sql);

/* Whether the model's table, if it has `layout`, keeps this output only as its ingestion time. */
bool mb_column_is_moved(const MbSqlModel *sql, const MbLayout *layout, const MbColumn *output);

/* The rest of the output, as the columns of a table with `layout`. It borrows from both. */
GArray *mb_columns_to_store(const MbSqlModel *sql, const MbLayout *layout);

/* Sets `type` if `declared` is a kind of date or timestamp. False if a column of that type does not
 * say what its values mean. */
bool mb_time_type_of(const MbDialect *dialect, const char *declared, MbTimeType *type);

/* mb_sql_time_type() for a table that has these `columns`, which may be NULL. */
bool mb_time_type_among(const MbDialect *dialect, const MbTable *table, const GArray *columns,
                        MbTimeType *type, GError **error);

/* The table's event_time_zone, or else that of dbt's session; NULL for UTC. */
const MbZone *mb_local_zone_of(const MbTable *table);

/* Takes the column's timestamps for local times of `zone`, unless that is NULL or they have a zone
 * of their own. `declared` is the column in the warehouse, or NULL if that is unknown. */
void mb_time_column_localize(MbTimeColumn *column, const MbColumn *declared, const MbZone *zone);

/* A column that the project names, quoted. `known` is that column in the warehouse, or NULL. */
char *mb_column_spell(const MbSqlModel *sql, const char *name, const MbColumn *known);

/* The event time of `table`, which has `columns` if they are known, as the model sees it. */
MbTimeColumn mb_time_column(const MbSqlModel *sql, const MbTable *table, const GArray *columns);

/* The event time of the rows that the model's query yields. */
MbTimeColumn mb_time_column_of_output(const MbSqlModel *sql);

void mb_time_column_clear(MbTimeColumn *column);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbTimeColumn, mb_time_column_clear)

/* The pattern for the column's type, filled in with `value`. NULL if there is no such pattern. */
char *mb_time_expression(const MbTimeColumn *column, const MbTimePatterns *patterns,
                         const char *value);

/* condition.c turns a window into a condition. The column always stands bare, so that indexes and
 * partition pruning work; it is the bounds that take its type. */

/* May span lines, and binds as tightly as AND. Either end of `window` may be open, but not both.
 * `alias` qualifies the column, unless it is NULL. */
char *mb_condition(const MbTimeColumn *column, const char *alias, MbWindow window);

/* The number, from 0, of the batch of `window` that holds a row of that window. */
char *mb_batch_number(const MbGrid *grid, const MbTimeColumn *time, MbWindow window);

/* A bound as a literal of the column's type. */
char *mb_condition_bound(const MbTimeColumn *column, MbTime time);

/* "2025-03-01 00:00:00", in UTC. */
MbTimeText mb_condition_timestamp(MbTime time);

/* These two need a dialect that counts. They round down. The second numbers the slices of that
 * many seconds from 1970, with a date taken at its midnight in UTC. */
char *mb_divide(const MbDialect *dialect, const char *number, int64_t by);
char *mb_time_slice(const MbTimeColumn *time, int64_t seconds);
