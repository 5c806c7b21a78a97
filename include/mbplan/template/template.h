/* The types of the template parser: what a template can see, and what parsing it gives. */
#pragma once

#include "mbplan/template/value.h"

/* Where engines differ on what is a string or a comment. All zero is standard SQL. */
typedef struct {
    bool backslash_escapes;
    const char *line_comment; /* Besides "--". */
} MbSqlSyntax;

/* The arguments of a call of ref() or source(). */
typedef struct {
    bool is_source;
    const char *first, *second; /* NULL unless they are positional strings. */
    json_t *version;            /* The value of `v=` or `version=`, or NULL. */
} MbReference;

/* What a template can see. All zero is an empty scope. */
typedef struct {
    const json_t *vars;
    const char *target_name;
    MbSqlSyntax syntax;
    bool secret;      /* Whatever env_var() reads is a secret. */
    bool connects;    /* It goes into a connection alone, and never into a script. */
    bool in_dbt_file; /* It was not written for mbplan, so more of Jinja's filters are read. */

    /* Set only for the code of dbt's models. Gives the key of the table, or NULL if unsure. */
    const char *(*look_up)(const void *data, MbReference reference);
    const void *look_up_data;
} MbScope;

/* One argument of a call. */
typedef struct {
    char *keyword; /* NULL for a positional one. */
    MbOwnedValue value;
} MbArgument;

typedef enum {
    MB_PART_TEXT,
    MB_PART_INPUT,       /* A ref() or source() that is filtered to the batch. */
    MB_PART_TABLE,       /* One that is not: it has no event time, or .render() was called. */
    MB_PART_THIS,        /* The table being written. */
    MB_PART_BATCH_START, /* model.batch.event_time_start */
    MB_PART_BATCH_END,
    MB_PART_BATCH_ID,
} MbPartKind;

/* A tag whose value is not known at load. */
typedef struct {
    MbPartKind kind; /* Never TEXT. Every ref() and source() is INPUT, or TABLE after .render(). */
    char *key;       /* INPUT and TABLE: the table that it names, as "orders" or "raw.orders". */
    bool is_source;
    MbPlace place;
    size_t offset; /* Of the one MB_SLOT_MARK that stands for it in the text. */
    bool in_comment;
    bool needs_alias;
} MbSlot;

/* Whether it is a use of model.batch. */
static inline bool mb_slot_names_batch(const MbSlot *slot)
{
    return !slot->in_comment && slot->kind >= MB_PART_BATCH_START;
}

#define MB_SLOT_MARK '?'

/* SQL whose names have not been looked up yet. */
typedef struct {
    GString *text;
    GArray *slots;  /* MbSlot, in order. */
    GArray *config; /* The MbArgument of every config(), each with a keyword. */
    bool is_blank;  /* It holds comments at most. */
} MbParsedSql;
