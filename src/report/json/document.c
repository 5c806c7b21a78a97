#include "mbplan/report/document.h"

#include "mbplan/base/secret.h"
#include "mbplan/state/entry.h"

static void close_list(MbDocument *document)
{
    if (document->in_list) {
        fputs(document->list_is_empty ? "]" : "\n  ]", document->file);
    }
    document->in_list = false;
}

static void write_value(const MbDocument *document, json_t *value)
{
    /* json_dumpf() would make a call to stdio for every token. */
    g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    fputs(text, document->file);
    json_decref(value);
}

MbDocument mb_document_open(const MbPage *page, MbTime now, const char *target)
{
    MbDocument document = {.file = page->file};
    fputs("{\n  \"version\": 1", document.file);
    mb_document_field(&document, "now", mb_document_time(now));
    mb_document_field(&document, "target", mb_document_text(target));
    return document;
}

void mb_document_close(MbDocument *document)
{
    close_list(document);
    fputs("\n}\n", document->file);
}

void mb_document_field(MbDocument *document, const char *key, json_t *value)
{
    close_list(document);
    fprintf(document->file, ",\n  \"%s\": ", key);
    write_value(document, value);
}

void mb_document_open_list(MbDocument *document, const char *key)
{
    close_list(document);
    fprintf(document->file, ",\n  \"%s\": [", key);
    document->in_list = document->list_is_empty = true;
}

void mb_document_item(MbDocument *document, json_t *item)
{
    fputs(document->list_is_empty ? "\n    " : ",\n    ", document->file);
    document->list_is_empty = false;
    write_value(document, item);
}

void mb_document_messages(MbDocument *document, const char *key, const GPtrArray *messages)
{
    mb_document_open_list(document, key);
    mb_foreach_ptr (const char, message, messages) {
        mb_document_item(document, mb_document_message(message));
    }
}

json_t *mb_document_text(const char *text)
{
    if (text == NULL) {
        return json_null();
    }
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *mb_document_message(const char *message)
{
    g_autofree char *redacted = mb_secret_redact_message(message);
    return mb_document_text(redacted);
}

json_t *mb_document_error(const GError *error)
{
    return mb_document_message(error != NULL ? error->message : NULL);
}

json_t *mb_document_time(MbTime time)
{
    return json_string(mb_time_iso(time).text);
}

json_t *mb_document_count(int64_t count)
{
    return count == MB_UNKNOWN ? json_null() : json_integer(count);
}

json_t *mb_document_seconds(int64_t microseconds)
{
    return microseconds == MB_UNKNOWN ? json_null() : json_real((double)microseconds / MB_SECOND);
}

json_t *mb_document_model(const MbModel *model)
{
    return json_pack("{s:o}", "model", mb_document_text(model->name));
}

json_t *mb_document_batches(const MbModel *model, MbWindow window)
{
    json_t *object = mb_document_model(model);
    json_object_set_new(object, "start", mb_document_time(window.start));
    json_object_set_new(object, "end", mb_document_time(window.end));
    json_object_set_new(object, "batches", json_integer(mb_grid_count(&model->grid, window)));
    return object;
}
