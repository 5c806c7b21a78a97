/* A model's SQL, parsed. Variables and config() are settled at load; what is left depends on the
 * batch or the dialect. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct MbTable MbTable;
typedef struct MbInput MbInput;

typedef enum {
    MB_PART_TEXT,
    MB_PART_INPUT,       /* A ref() or source() that is filtered to the batch. */
    MB_PART_TABLE,       /* One that is not: it has no event time, or .render() was called. */
    MB_PART_THIS,        /* The table being written. */
    MB_PART_BATCH_START, /* model.batch.event_time_start */
    MB_PART_BATCH_END,
    MB_PART_BATCH_ID,
} MbPartKind;

typedef struct {
    MbPartKind kind;
    char *text;           /* TEXT */
    const MbInput *input; /* INPUT */
    const MbTable *table; /* INPUT and TABLE */
    bool needs_alias;     /* INPUT: it stands in a FROM clause and the SQL gives it no alias. */
} MbPart;

/* A model's template has no trailing semicolon, but may end in a line comment: whatever wraps it
 * must start a new line first. */
typedef struct {
    GArray *parts; /* MbPart */
} MbTemplate;
