/* What sets one engine's SQL apart. Each dialect is one constant MbDialect in a file of its own;
 * the shared code asks these traits, and never which engine it writes for. */
#pragma once

#include "mbplan/dialect/dialect.h"

typedef struct MbTimeColumn MbTimeColumn;
typedef struct MbWrite MbWrite;

/* What the engine does to a name that is written without quotes. */
typedef enum {
    MB_FOLD_NONE, /* Case does not matter, quoted or not. */
    MB_FOLD_LOWER,
    MB_FOLD_UPPER,
} MbFold;

typedef enum {
    MB_ESCAPE_DOUBLED,         /* A quote is doubled, and a backslash is ordinary. */
    MB_ESCAPE_DOUBLED_BOTH,    /* Both are doubled. */
    MB_ESCAPE_BACKSLASH,       /* Both, and line ends, take a backslash. */
    MB_ESCAPE_DOUBLED_OR_FLAG, /* Both are doubled, in E'...' if there is a backslash. */
} MbEscape;

/* SQL that depends on the type of a time. In each pattern "{}" stands for the value, and "{zone}"
 * for the name of the model's zone. A type without a pattern takes `other`. */
typedef struct {
    const char *date, *timestamp, *timestamptz, *yyyymmdd, *other;
    const char *local; /* In place of `timestamp`, for a local time of the zone "{local}". */
} MbTimePatterns;

/* For an engine whose columns hold any kind of value, whatever their declared type. */
typedef struct {
    char *(*condition)(const MbTimeColumn *column, const char *name, MbWindow window);
    char *(*readable)(const MbTimeColumn *column); /* Never yields NULL for a value. */

    /* Tests of a value in a column that is not of numbers. The second may hold for a date too. */
    char *(*is_date)(const char *name);
    char *(*lacks_zone)(const char *name);

    char *(*define_columns)(const MbSqlModel *sql);
} MbLooseTyping;

/* The expressions of the query that counts rows. Each yields a 64-bit integer. */
typedef struct {
    MbTimePatterns seconds;       /* Since 1970; it may have a fraction. */
    MbTimePatterns latest_millis; /* An aggregate. */
    const char *least;            /* The aggregate of the oldest time, where min() will not do. */
    const char *divide;           /* "{}" by "{by}", rounded down. */
    const char *hash_sum;         /* An aggregate of "{}", a list of values. */
    bool groups_by_expression;    /* GROUP BY may not take the number of a column. */
    bool wraps_hashed_list;       /* That list is broken into lines. */
    char *(*hashable)(const char *name, const char *type);      /* NULL if every column is. */
    char *(*partitionable)(const char *name, const char *type); /* The same, for PARTITION BY. */
    const char *no_number;                                      /* NULL, as an integer. */
    const char *before_hashing; /* Makes a value's text the same in every session. Or NULL. */

    /* The aggregate that joins texts with a separator. It is set only if `write_and_tally` counts
     * the inputs in the snapshot that the model's query reads. */
    const char *join_texts;

    /* A value rounded down to a slice, where that is cheaper to group by than the slice's number.
     * It or its result may be NULL. */
    char *(*slice_start)(const MbTimeColumn *column, int64_t slice_seconds);

    /* In place of `divide` and `hash_sum`, where no fixed pattern will do. */
    char *(*write_divide)(const char *number, int64_t by);
    char *(*write_hash_sum)(GStrv values);
} MbCounting;

/* SQL for the values of some types. In a list of these the first that fits counts, and {0} ends it.
 */
typedef struct {
    const char *types;   /* A regular expression, in which case does not matter. */
    const char *pattern; /* "{}" stands for the value. NULL is the same as no rule. */
} MbTypeRule;

/* How a diff compares values. A list may be NULL. */
typedef struct {
    /* A value as a column of the type would store it, where a CAST does not give that. */
    const MbTypeRule *stored;

    /* Where GROUP BY refuses the type, or does not go by value: a form that it compares rightly. */
    const MbTypeRule *comparable;

    const MbTypeRule *partition_key; /* Where PARTITION BY refuses that form. */

    const char *any_as_text;   /* For --rows, which also pairs keys by it. */
    const MbTypeRule *as_text; /* For the types that it does not suit. */

    /* A pattern that depends on the parts of `type`, or NULL to go by the above. It may be NULL. */
    char *(*nested_as_text)(const char *type);

    const char *doubles, *singles; /* Regular expressions for the types of floats, or NULL. */
    const MbTypeRule *exact_part;  /* Where such a column holds other values too: only those. */
    const char *is_integer;        /* And a test for an integer, two of which have no noise. */
    const char *read_only;         /* Keeps the query after it from writing. Or NULL. */
} MbComparing;

/* How an engine replaces the rows of a window atomically.
 *
 * Method               Engines            What is sent                      A transaction
 * DELETE_INSERT        SQLite, DuckDB     BEGIN, DELETE, INSERT, COMMIT     stays open
 * LOCK_DELETE_INSERT   Redshift           the same, with a lock first       stays open
 * LOCK_ONE_STATEMENT   PostgreSQL         BEGIN, lock, statement, COMMIT    stays open
 * STAGE_DELETE_INSERT  Snowflake          a temporary table, and then       ends with its request,
 *                                         BEGIN, DELETE, INSERT, COMMIT     or at any DDL
 * STAGE_ONE_STATEMENT  BigQuery           a temporary table, statement      is not used
 * ONE_STATEMENT        Trino, Databricks  statement                         is not used
 *
 * Where a transaction stays open, it can hold DDL too, and mbplan looks at the tally before it
 * commits. Elsewhere the rows must be counted beforehand, and the write is one request. */
typedef enum {
    MB_REPLACE_DELETE_INSERT,
    MB_REPLACE_LOCK_DELETE_INSERT,
    MB_REPLACE_LOCK_ONE_STATEMENT,
    MB_REPLACE_STAGE_DELETE_INSERT,
    MB_REPLACE_STAGE_ONE_STATEMENT,
    MB_REPLACE_ONE_STATEMENT,
} MbReplaceMethod;

/* Grouped by subject, not by size. NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding) */
struct MbDialect {
    const char *name;

    /* Names and strings. */
    char quote;
    MbEscape name_escape, string_escape;
    MbFold fold;
    bool folds_table_names;     /* dbt leaves them unquoted here, so they fold as columns do. */
    const char *default_schema; /* Spelled out where a bare name could find another table. */
    bool has_no_databases;
    bool quotes_as_dbt; /* Nothing is known of how names fold, so a bare one stays bare. */

    /* Times. */
    MbTimePatterns literal; /* Of "2025-03-01 00:00:00" in UTC; `other` is for an unknown type. */
    bool untyped_midnight_is_date; /* Only then does the literal suit a date column too. */
    bool plain_timestamp_is_zoned;
    const char *users_zone; /* See mb_sql_users_zone(). */
    const MbLooseTyping *loose_typing;

    /* Where a model yields another type of time than its table keeps, the engine would convert it
     * in a zone of its own choice. Rows would then land outside their window, and a rerun would
     * double them. So the model's type is converted to an instant, and that to the table's type.
     * Without the first pattern nothing is converted; without the second the instant is written. */
    MbTimePatterns to_instant, from_instant;
    const char *day_of_24_hours; /* An interval. It is needed where those have a `local`. */

    /* For an engine without those: converts the event time among `values`, where it is a date that
     * goes into a timestamp. Or NULL. */
    void (*convert_date)(const MbWrite *write, GStrv values);

    /* Reading. */
    bool prunes_partitions; /* It goes by a table's MbLayout, and by the project's MbStorage. */
    bool hoists_recursion;  /* WITH RECURSIVE may only start a statement's query, and no MERGE's. */

    /* Creating. A hook that is NULL adds nothing; `create_schema` then means the standard form. */
    bool schemas_are_files;   /* They are attached, and never created. */
    bool lookup_needs_schema; /* So a table that was found absent has its schema already. */
    bool lacks_create_as_if_absent;
    char *(*create_schema)(const MbSqlModel *sql);
    char *(*table_options)(const MbSqlModel *sql);
    char *(*create_index)(const MbSqlModel *sql, const char *column, bool if_absent);

    /* Where no query can create the table: its columns' definitions, and else NULL. The second
     * then gives it the rows of `from`, all at once. */
    char *(*column_list)(const MbSqlModel *sql);
    void (*copy_listed)(GPtrArray *statements, const MbSqlModel *sql, const char *from,
                        bool replaces);

    bool retypes_with_using;    /* ALTER COLUMN takes an expression that converts the values. */
    bool alters_before_writing; /* A transaction cannot alter a table that it has written to. */

    /* A full refresh without an open transaction ends in CREATE OR REPLACE TABLE. */
    const char *keep_grants; /* The clause that makes that keep the table's grants, or NULL. */
    bool prefers_old_table;  /* As that loses grants, do it only if columns go or change type. */

    /* Writing. */
    const char *temp_prefix; /* Qualifies a temporary table. NULL: scratch tables are real ones. */
    bool inserts_by_name;

    /* Replacing a window. The method decides what is sent; the rest is how the engine spells it. */
    MbReplaceMethod replace_method;
    const char *begin;
    const char *rollback_guard; /* Lets the ROLLBACK after it succeed with no transaction open. */

    /* Keeps other writers off `window` of the table until the transaction ends. DELETE_INSERT sends
     * it only where something comes before the DELETE, and only if the engine has one. */
    char *(*lock)(const MbWrite *write, MbWindow window);

    /* The statement of the ONE_STATEMENT methods, and unset for the others. It returns NULL if it
     * needs columns that are unknown, or cannot hold the query; a DELETE and an INSERT then take
     * its place. */
    char *(*one_statement)(const MbWrite *write);

    /* Where a trigger or a policy can keep rows from a DELETE, and no tally will be read: these add
     * statements that fail if the window has rows left. The first follows a DELETE, and the second
     * goes before `one_statement`. Either may be NULL. */
    void (*check_after_delete)(GPtrArray *statements, const MbWrite *write);
    void (*check_before_one_statement)(GPtrArray *statements, const MbWrite *write);

    /* Adds the statements that write and tally the window, less the BEGIN, lock and COMMIT of a
     * transaction that stays open. */
    void (*write_and_tally)(MbReplacement *replacement, const MbSqlModel *sql, MbWrite *write);

    /* Either is NULL if mbplan only writes scripts for the engine. */
    const MbCounting *counting;
    const MbComparing *comparing;

    /* Scripts. */
    const char *script_advice;
    const char *raise;      /* An expression that fails, with an error that quotes "{message}". */
    const char *text_type;  /* NULL for varchar. */
    const char *session[3]; /* Statements, and a NULL. */
    const char *unknown_columns_cost; /* Beyond inserting by position. */
    bool client_runs_chunks;          /* An error drops only the rest of a chunk; see script.c. */
};

static inline bool mb_keeps_transaction_open(const MbDialect *dialect)
{
    return dialect->replace_method == MB_REPLACE_DELETE_INSERT ||
           dialect->replace_method == MB_REPLACE_LOCK_DELETE_INSERT ||
           dialect->replace_method == MB_REPLACE_LOCK_ONE_STATEMENT;
}

static inline bool mb_ddl_commits(const MbDialect *dialect)
{
    return dialect->replace_method == MB_REPLACE_STAGE_DELETE_INSERT;
}

static inline bool mb_has_transactions(const MbDialect *dialect)
{
    return mb_keeps_transaction_open(dialect) || mb_ddl_commits(dialect);
}
