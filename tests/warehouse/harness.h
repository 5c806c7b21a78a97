/* Building the fixture's model on a real engine, the way a run does. */
#pragma once

#include "dialect/fixture.h"

#include "mbplan/base/error.h"
#include "mbplan/warehouse/connection.h"

typedef struct {
    const char *name;
    const char *literal;   /* "{}" stands for a value's text, and "{type}" for `name`. Or NULL. */
    const char *collation; /* What follows the type in a column's definition. Or NULL. */
} EngineType;

/* A type of one engine that GROUP BY refuses, or might take for equal when it is not. The values
 * are SQL: `same` is `value` in another spelling, or NULL if there is none, and `other` is near it.
 */
typedef struct {
    const char *type, *value, *same, *other;
} EngineOddity;

/* The types that a diff is tried on. An array's text is JSON. */
typedef struct {
    EngineType text, json, array, instant, real;
    EngineType blind_text;   /* It ignores case, where the engine has such a collation. */
    const char *literal;     /* For a type without one of its own. NULL is a CAST of the text. */
    const char *definitions; /* Statements that the types need first. Or NULL. */
    bool has_no_null_arrays; /* It stores them as empty ones. */
    const EngineOddity *oddities; /* It ends in {0}. */
} EngineTypes;

/* The engine under test, which each program links one of. */
typedef struct {
    const char *type;
    bool limits_names;         /* They cannot hold quotes or most other punctuation. */
    void (*reset)(void);       /* Leaves it empty, but for an empty schema `raw`. */
    json_t *(*keys)(void);     /* Every connection of one test reaches the same database. */
    const char *endless_query; /* Yields an integer, in no time that a test would wait for. */

    /* Puts the script that sets up a test into the engine's own SQL. May be NULL. */
    char *(*translate)(const char *script);
    const char *local_type, *zoned_type; /* A timestamp without a zone, and one with. */
    bool is_slow;                        /* A batch takes seconds, so races get fewer rounds. */
    EngineTypes types;
} Engine;

extern const Engine engine;

MbConn *harness_connect(void);

/* Resets the engine and connects. */
MbConn *harness_start(void);

void harness_run(MbConn *conn, const char *script);

/* Rows are joined by " " and cells by ":". */
char *harness_query(MbConn *conn, const char *query);

/* False if the table is not there. */
bool harness_learn_columns(MbConn *conn, Fixture *fixture, const MbTable *table);

/* Learns the columns of the source and of the query, and creates the table if it is absent. */
void harness_prepare_table(MbConn *conn, Fixture *fixture);

/* "bucket:count", in order and with no zeros. */
char *harness_format_tally(const MbRows *tally, int64_t batches);

/* Replaces `window` and returns its formatted tally. On an error it abandons, and returns NULL. */
char *harness_replace(MbConn *conn, const Fixture *fixture, MbWindow window, GError **error);

/* The parts of the conformance suite that are in conformance_counts.c and conformance_diff.c. */
void add_count_cases(TCase *cases);
void add_diff_cases(TCase *cases);

#define assert_error(error, expected_code, words)                                                  \
    do {                                                                                           \
        ck_assert_ptr_nonnull(error);                                                              \
        assert_contains((error)->message, (words));                                                \
        ck_assert_int_eq((error)->code, (expected_code));                                          \
        g_clear_error(&(error));                                                                   \
    } while (0)
