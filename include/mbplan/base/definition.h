/* A model's definition is all that decides which rows a batch gets from given inputs. Each batch
 * keeps the one that it was built from, so it is a short string: its parts, with tabs between. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Ledgers keep the parts in this order. */
typedef enum {
    MB_DEFINITION_SQL, /* A hash, which leaves out comments and spacing, and takes in the vars. */
    MB_DEFINITION_TIMEZONE,
    MB_DEFINITION_BATCH_SIZE,
    MB_DEFINITION_EVENT_TIME,
    MB_DEFINITION_READS,
    MB_DEFINITION_TABLE,
    MB_DEFINITION_PARTS,
} MbDefinitionPart;

/* "sql", "timezone", ... */
const char *mb_definition_part_name(MbDefinitionPart part);

/* A part that is NULL is empty. */
char *mb_definition_join(const char *const parts[MB_DEFINITION_PARTS]);

/* Always MB_DEFINITION_PARTS strings. */
GStrv mb_definition_split(const char *definition);

bool mb_definition_has_same(const char *a, const char *b, MbDefinitionPart part);

/* "its SQL or vars changed; timezone was UTC" */
char *mb_definition_changes(const char *then, const char *now);
