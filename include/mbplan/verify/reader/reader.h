/* A reader answers questions about tables, and changes none. Questions are gathered and then sent
 * together, so that a reader that is slow to start can serve as well as a connection does.
 *
 *     mb_ask_lookup(reader, orders, ..., &orders_error);
 *     mb_ask_lookup(reader, clicks, ..., &clicks_error);
 *     mb_reader_send(reader);
 *
 * Whatever a question points to must last until it is sent. Questions may share an error: the first
 * failure then stands, and the rest are dropped. questions.h and counts/rows.h have the questions.
 */
#pragma once

#include "mbplan/dialect/dialect.h"
#include "mbplan/project/project.h"
#include "mbplan/warehouse/warehouse.h"

typedef enum {
    MB_ASK_LOOKUP,  /* Whether the table is there, and its columns. */
    MB_ASK_COLUMNS, /* The columns that the one statement would yield. */
    MB_ASK_ROWS,    /* The rows of the last statement. */
} MbAsk;

/* The member that was asked for is set. */
typedef struct {
    MbLookup lookup;
    GArray *columns;
    MbRows *rows;
} MbAnswer;

typedef struct MbQuestion MbQuestion;

struct MbQuestion {
    MbAsk ask;
    const MbTable *table;  /* The one to look up, or that the statements are about. */
    GPtrArray *statements; /* Owned, like the next. */
    char *doing;           /* The start of an error's message, or NULL. */
    MbTimeout timeout;

    /* Makes sense of the answer, and may take its members over. */
    bool (*receive)(const MbQuestion *question, MbAnswer *answer, GError **error);
    void *result;
    MbKnownColumns *known_columns;
    GError **error;   /* May be NULL. */
    bool runs_model;  /* It holds the SQL of the table's model, which may depend on the zone. */
    guint *successes; /* Counts it, if it succeeds. Or NULL. */
};

/* How many more bytes the queries of some readers may read between them. */
typedef struct {
    _Atomic int64_t bytes_left;
    _Atomic bool is_spent; /* A query has been refused, with MB_ERROR_CANCELLED. */
} MbAllowance;

typedef struct MbReader MbReader;

struct MbReader {
    /* Passes each of `questions` that is still wanted to mb_question_deliver(), as its answer
     * comes, and returns whether all of them succeeded. It may give up, as `fatal` then says. */
    bool (*send)(MbReader *reader, const MbQuestion **fatal);
    const MbDialect *dialect;
    MbWarehouse *warehouse; /* Owned. NULL unless it asks through a driver. */
    GArray *questions;      /* MbQuestion */
    MbAllowance *allowance; /* Or NULL. Only where mb_warehouse_estimates(). */

    /* These are for a reader that may ask through dbt. */
    const MbProject *project;
    GCancellable *stop;
    GError *obstacle; /* Why it has no driver to try, or NULL. Owned. */
    bool asks_dbt;    /* So every sending takes seconds. */
    bool is_down;
    void *gathering; /* Of a reader that gather.h has made. */
};

/* `reader` has all but `questions` set. */
MbReader *mb_reader_new(MbReader reader);
void mb_reader_free(MbReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbReader, mb_reader_free)

void mb_reader_ask(MbReader *reader, MbQuestion question);

/* False if any question failed. */
bool mb_reader_send(MbReader *reader);

/* For questions that each have an error of their own. It fails only if the reader gave up, since
 * the warehouse is out of reach or the user said stop, and then with that question's error. */
bool mb_reader_send_each(MbReader *reader, GError **error);

/* Whether its last attempt to reach the warehouse failed. */
static inline bool mb_reader_is_down(const MbReader *reader)
{
    return reader->asks_dbt ? reader->is_down : mb_warehouse_is_down(reader->warehouse);
}

static inline bool mb_question_is_wanted(const MbQuestion *question)
{
    return question->error == NULL || *question->error == NULL;
}

/* Delivers the answer and clears it; or `failure`, unless that is NULL. */
bool mb_question_deliver(const MbQuestion *question, MbAnswer *answer, const GError *failure);
