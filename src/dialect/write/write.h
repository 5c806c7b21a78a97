/* The statements from which the replacement of one window is put together. */
#pragma once

#include "dialect/pruning.h"

struct MbWrite {
    const MbDialect *dialect;
    char *table;     /* Quoted. */
    MbWindow window; /* MB_ALL_TIME replaces every row. */
    char *from;      /* Where the new rows are: a table, or a query in parentheses. */
    char *with;      /* What that query needs before the outermost SELECT. Mostly empty. */
    MbTimeColumn table_time, output_time;

    /* The quoted column of the new rows that chooses their partition. NULL if there is none, or if
     * their event time chooses their ingestion time. */
    char *partition_source;

    /* The columns written, quoted, as the table and as the new rows spell them, and their types
     * in the table. All are NULL when the columns are unknown. */
    GStrv table_columns, output_columns, types;
};

/* `from` NULL means the model's query for `window`. */
MbWrite *mb_write_new(const MbSqlModel *sql, MbWindow window, const char *from);
void mb_write_free(MbWrite *write);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbWrite, mb_write_free)

/* From now on the new rows are read from `table`. */
void mb_write_read_from(MbWrite *write, const char *table);

/* A scratch table for the window's rows. It is named for its first batch, so that one left by a
 * failed batch is never taken for another's. */
char *mb_write_stage_name(const MbSqlModel *sql, MbWindow window);

/* Adds statements that put the new rows into `stage`, and reads them from there from now on. */
void mb_write_stage(GPtrArray *statements, MbWrite *write, const char *stage);

/* For a write whose new rows are those of the model's own table, with its partitions. */
void mb_write_prune_source(MbWrite *write, const MbSqlModel *sql);

/* "a, b", each name after `prefix`, over as many lines as it takes. */
char *mb_write_list(GStrv names, const char *prefix);

/* Puts `expression` in the place of `name` in a list of columns, which may be NULL. */
void mb_write_substitute(GStrv columns, const char *name, const char *expression);

/* From now on the event time is converted to the table's type, where the dialect knows how. */
void mb_write_convert_time(MbWrite *write);

/* The new rows that lie in the window. Unless it is for all time, it ends in a WHERE clause. */
char *mb_write_select(const MbWrite *write);

/* The window's rows in the table, as what follows a FROM. */
char *mb_write_old_rows(const MbWrite *write);

char *mb_write_delete(const MbWrite *write);
char *mb_write_insert(const MbWrite *write);

/* The DELETE, and whatever the engine needs to fail if that leaves rows behind. */
void mb_write_checked_delete(GPtrArray *statements, const MbWrite *write);

/* BEGIN and the lock on `window`, and COMMIT; each only where the engine has it. */
void mb_write_begin(GPtrArray *statements, const MbWrite *write, MbWindow window);
void mb_write_commit(GPtrArray *statements, const MbDialect *dialect);

/* The one statement that replaces the window. NULL if that takes a DELETE and an INSERT. */
char *mb_write_one_statement(const MbWrite *write);

/* Replaces the window, within a transaction that has begun and holds its lock. */
void mb_write_replace(GPtrArray *statements, const MbWrite *write);

/* The same after a lock on the whole table, where the method takes one. */
void mb_write_lock_and_replace(GPtrArray *statements, const MbWrite *write);

/* replace.c is for when mbplan runs the SQL itself, and so needs a tally: a query that counts the
 * rows written to each batch, the stray rows, and the rows replaced. */

MbReplacement *mb_replacement_new(void);

static inline guint mb_input_counts_length(const MbSqlModel *sql)
{
    return sql->input_counts != NULL ? sql->input_counts->len : 0;
}

/* The grid whose batches are the buckets of the tally. */
MbGrid mb_replace_grid(const MbSqlModel *sql);

/* The condition that an output row lies in the window or its margins; NULL if it has none. */
char *mb_replace_within_margins(const MbSqlModel *sql, const MbWrite *write);

/* The WHEN clause of a tally for the rows in the margins, which may be empty. */
char *mb_replace_margin_bucket(const MbSqlModel *sql, const MbWrite *write);

/* The tally of `write->from`. `replaced` counts the rows replaced, and is what follows the bucket
 * in a SELECT, as in "count(*) FROM gone". NULL counts those that the window has in the table. */
char *mb_replace_tally(const MbSqlModel *sql, const MbWrite *write, const char *replaced);

/* A `write_and_tally` for engines whose temporary tables are cheap, and part of the transaction. */
void mb_replace_in_transaction(MbReplacement *replacement, const MbSqlModel *sql, MbWrite *write);
