/* A JSON result, written as it is made, so that a list of a million items is never in memory.
 * Every json_t passed in is consumed. */
#pragma once

#include "mbplan/project/model.h"
#include "mbplan/report/page.h"

#include <jansson.h>

typedef struct {
    FILE *file;
    bool in_list;
    bool list_is_empty;
} MbDocument;

/* Starts with the fields that every result has: version, now and target. */
MbDocument mb_document_open(const MbPage *page, MbTime now, const char *target);
void mb_document_close(MbDocument *document);

void mb_document_field(MbDocument *document, const char *key, json_t *value);

/* The next field, list or mb_document_close() closes a list that is still open. */
void mb_document_open_list(MbDocument *document, const char *key);
void mb_document_item(MbDocument *document, json_t *item);
void mb_document_messages(MbDocument *document, const char *key, const GPtrArray *messages);

/* Exactly as it is: a name, a command, mbplan's wording, or a note from the ledger. NULL is null.
 */
json_t *mb_document_text(const char *text);

/* An error or a warning, with secrets masked. NULL is null. */
json_t *mb_document_message(const char *message);
json_t *mb_document_error(const GError *error);

json_t *mb_document_time(MbTime time);

/* MB_UNKNOWN is null. */
json_t *mb_document_count(int64_t count);
json_t *mb_document_seconds(int64_t microseconds);

/* {"model"} */
json_t *mb_document_model(const MbModel *model);

/* {"model", "start", "end", "batches"} */
json_t *mb_document_batches(const MbModel *model, MbWindow window);
