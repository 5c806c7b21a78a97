/* SQL text for each engine. Nothing here connects. Statements carry no closing semicolon, and
 * returned strings and arrays belong to the caller. */
#pragma once

#include "mbplan/dialect/quoting.h"
#include "mbplan/project/model.h"
#include "mbplan/time/windows.h"

/* A date is a day of the model's zone. This is the first one that starts at or after `time`, as
 * that date's midnight in UTC. */
MbTime mb_sql_day(const MbZone *zone, MbTime time);

/* Whose days the dates of `table` are to `model`: its own zone's, or those of dbt's session. */
const MbZone *mb_sql_day_zone(const MbModel *model, const MbTable *table);

/* A query for the zone of a session that sets none, as dbt's does. It yields one row, with the name
 * in its second column. Only for an engine whose tables have a `dbt_session`. */
const char *mb_sql_users_zone(const MbDialect *dialect);

/* A local time is a timestamp without a zone, in a table whose event_time_zone is not UTC. This is
 * that zone as `model` reads or writes the table, or NULL. For a model that dbt builds it goes by
 * mb_table_dbt_zone(), which is how dbt's own filter and DELETE take such a timestamp. */
const MbZone *mb_sql_local_zone(const MbModel *model, const MbTable *table);

/* A local time stands for its mb_zone_instant(). This is the first one that stands for `time` or
 * later, as if it were in UTC. It never decreases with `time`, so adjacent windows share out all
 * local times, even those that the clocks repeat or skip. `zone` may be NULL. */
MbTime mb_sql_local_time(const MbZone *zone, MbTime time);

/* Times outside the years 1900 to 2200 are placeholders, and some column types cannot hold them. */
#define MB_PLAUSIBLE_TIMES ((MbWindow){-25567 * MB_DAY, 84006 * MB_DAY})

/* What is known of the tables' columns, from the warehouse or from the ledger's memory:
 * MbTable.key to a GArray of MbColumn. A table that is not in it is unknown. */
typedef GHashTable MbKnownColumns;

MbKnownColumns *mb_known_columns_new(void);

/* Keeps a reference to `columns`. NULL makes the table unknown. */
void mb_known_columns_put(MbKnownColumns *known_columns, const MbTable *table, GArray *columns);

/* How `table` keeps its event time: as the project states it, else by its column's type, else
 * UNKNOWN. Fails with MB_ERROR_INPUT if the column is not there, or if its type leaves the
 * meaning open, as an integer does. */
bool mb_sql_time_type(const MbDialect *dialect, const MbTable *table, MbKnownColumns *known_columns,
                      MbTimeType *type, GError **error);

/* The names of those `columns` that hold times or dates. */
GStrv mb_sql_time_columns(const MbDialect *dialect, const GArray *columns);

/* The model to write SQL for. mb_sql_check() must have accepted it. */
typedef struct {
    const MbDialect *dialect;
    const MbModel *model;
    MbKnownColumns *known_columns;
    const MbRelation *into; /* The table to write, and `this`: the model's, or its staging table. */
    const GArray *output;   /* The MbColumn that the model's query yields, or NULL if unknown. */
    bool into_is_plain;     /* See MbLookup.is_plain. */
    bool this_ends_at_batch; /* `this` is only the rows before the batch, as in a first build. */

    /* What mb_sql_replace() is to count besides, each from mb_sql_row_counts_as_text(). Or NULL. */
    const GPtrArray *input_counts;

    /* The caller fails a replacement whose rows are all stray. So one that commits before its tally
     * is read must change nothing then. */
    bool refuses_only_strays;

    /* The MbAuditedBatch that the model's audits are to judge, or NULL. See gates.h. */
    const GArray *audited;
    const char *this_rows; /* A query that stands for `this`, or NULL. */

    /* For a classic incremental model: the windows to replace together, whose hull is then the
     * window. The query is cut down to them, and the tally has a bucket for each year. */
    const MbWindows *only;
} MbSqlModel;

/* The model as it writes to its own table, with its output still unknown. */
static inline MbSqlModel mb_sql_model(const MbDialect *dialect, const MbModel *model,
                                      MbKnownColumns *known_columns)
{
    return (MbSqlModel){dialect, model, known_columns, .into = &model->table.relation};
}

/* Checks the event-time columns of the model and its inputs against the model's grain. */
bool mb_sql_check(const MbSqlModel *sql, GError **error);

/* The model's query, or one of its hooks, for `window`. */
char *mb_sql_render(const MbSqlModel *sql, const MbTemplate *template, MbWindow window);

/* Statements that create the table empty, with its schema and its index where the engine has
 * them. The CREATE TABLE is a plain one, which fails if the table is there after all. */
GPtrArray *mb_sql_create(const MbSqlModel *sql, MbWindow first_batch);

/* The rows of a tally are (bucket, count). Buckets from 0 up are the window's batches in order,
 * and count the rows written. A bucket that counts nothing may be left out. */
enum {
    MB_TALLY_STRAY = -1,      /* Output rows beyond the window's margins, or with no event time. */
    MB_TALLY_UNREADABLE = -2, /* Output rows whose event time the engine cannot read. */
    MB_TALLY_REPLACED = -3,   /* Rows that the window held before. */
    MB_TALLY_LEFT = -4,       /* Of those, the rows that the DELETE left behind. */
    MB_TALLY_MARGIN = -5,     /* Output rows outside the window, but within its margins. */
    MB_TALLY_READ = -6,       /* From here down, the text that each of `input_counts` gave. */
};

/* Whether two replacements of one window wait for each other, and so cannot double its rows. */
bool mb_sql_writers_take_turns(const MbDialect *dialect);

/* Whether a replacement can count its inputs exactly as the model's query sees them. */
bool mb_sql_counts_while_writing(const MbDialect *dialect);

/* Which tally tells what was written. In the last two, that of `prepare` is only a forecast, and
 * `apply` ends in another. */
typedef enum {
    MB_TALLIED_BY_PREPARE,
    MB_TALLIED_BY_INSERT, /* The same, but the one batch's rows are counted by MbRows.inserted. */
    MB_TALLIED_BY_APPLY,  /* Only a caller that may abandon needs to send `prepare`. */
    MB_TALLIED_BY_BOTH,   /* Only `prepare` sees the stray rows. */
} MbTallied;

/* Replaces one window atomically. Each list of statements is sent as one mb_conn_run(). */
typedef struct {
    GPtrArray *prepare; /* Changes nothing that others see. Its last statement is the tally. */
    GPtrArray *audits;  /* Queries to send next, one by one. Else the tally of `apply` has their
                           rows,  and `apply` changes nothing if an audit fails. */
    GPtrArray *apply;   /* Makes the new rows visible, all at once. */
    GPtrArray *abandon; /* Undoes `prepare`, however far it got. */
    GPtrArray *cleanup; /* After either; its failure loses nothing. */
    MbTallied tallied;
} MbReplacement;

/* For execution. `window` is one batch or several adjacent ones. The columns written are those of
 * the table that `output` has too, by name. NULL for a dialect that is only for scripts. */
MbReplacement *mb_sql_replace(const MbSqlModel *sql, MbWindow window);
void mb_replacement_free(MbReplacement *replacement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbReplacement, mb_replacement_free)

/* A query for the number of rows that the model gives for `window`, but dates in another. */
char *mb_sql_count_strays(const MbSqlModel *sql, MbWindow window);

/* Leaves each unique_key of `built` in the last batch there that has it, and nowhere else, as dbt's
 * merges would. It is a script for PostgreSQL, or NULL if the model has no such key. */
char *mb_sql_delete_moved(const MbSqlModel *sql, const MbWindows *built);

/* Whether even a query that names no column depends on a table's MbLayout. */
bool mb_sql_goes_by_layout(const MbDialect *dialect);

/* A query that yields a row if `table` has any. The table should have been looked up just now, if
 * the dialect goes by its layout. */
char *mb_sql_has_rows(const MbDialect *dialect, const MbTable *table,
                      MbKnownColumns *known_columns);

/* A query for one row (count, example) about the values in `table`'s event time that fall in no
 * window because the engine cannot read them. NULL where columns have real types. */
char *mb_sql_unreadable_times(const MbDialect *dialect, const MbTable *table,
                              MbKnownColumns *known_columns);
