/* What a diff adds to the JSON of `gaps` and of the report. */
#include "mbplan/report/diff.h"

static void put_count(json_t *object, const char *key, int64_t count)
{
    json_object_set_new(object, key, json_integer(count));
}

static json_t *names_json(GStrv names)
{
    json_t *list = json_array();
    for (; *names != NULL; names++) {
        json_array_append_new(list, mb_document_text(*names));
    }
    return list;
}

static json_t *model_json(const MbModelDiff *diff)
{
    json_t *item = mb_document_model(diff->model);
    put_count(item, "batches", mb_diff_compared(diff));
    put_count(item, "equal", diff->equal);
    put_count(item, "unstable", diff->unstable);
    put_count(item, "left_out", mb_diff_left_out(diff));
    put_count(item, "failed", diff->failed);
    put_count(item, "not_reached", mb_diff_not_reached(diff));
    json_object_set_new(item, "limited", json_boolean(diff->limited));
    json_object_set_new(item, "skipped", mb_document_text(diff->skipped));
    json_object_set_new(item, "error", mb_document_error(diff->error));
    return item;
}

static json_t *batch_json(const MbModel *model, MbWindow batch)
{
    json_t *item = mb_document_model(model);
    json_object_set_new(item, "start", mb_document_time(batch.start));
    json_object_set_new(item, "end", mb_document_time(batch.end));
    return item;
}

static json_t *difference_json(const MbModel *model, const MbDifference *difference)
{
    json_t *item = batch_json(model, difference->window);
    put_count(item, "rows", difference->rows);
    put_count(item, "expected_rows", difference->expected_rows);
    put_count(item, "only_in_table", difference->only_in_table);
    put_count(item, "only_expected", difference->only_expected);
    put_count(item, "changed", difference->changed);
    put_count(item, "copies", difference->copies);
    json_object_set_new(item, "columns", names_json(difference->columns));
    return item;
}

static json_t *side_json(const MbDifferingRow *row, const GPtrArray *values)
{
    json_t *side = values != NULL ? json_object() : json_null();
    for (guint i = 0; values != NULL && row->columns[i] != NULL; i++) {
        g_autofree char *name = g_utf8_make_valid(row->columns[i], -1);
        json_object_set_new(side, name, mb_document_text(values->pdata[i]));
    }
    return side;
}

static json_t *row_json(const MbModel *model, const MbDifferingRow *row)
{
    json_t *item = batch_json(model, row->batch);
    bool is_pair = row->in_table != NULL && row->expected != NULL;
    json_object_set_new(item, "in_table", side_json(row, row->in_table));
    json_object_set_new(item, "expected", side_json(row, row->expected));
    put_count(item, "times", is_pair ? 1 : ABS(row->held - row->wanted));
    return item;
}

void mb_diff_write(MbDocument *document, const GArray *diffs)
{
    guint rows = 0;
    mb_document_open_list(document, "compared");
    mb_foreach (const MbModelDiff, diff, diffs) {
        mb_document_item(document, model_json(diff));
        rows += diff->rows->len;
    }
    mb_document_open_list(document, "differences");
    mb_foreach (const MbModelDiff, diff, diffs) {
        mb_foreach (const MbDifference, difference, diff->differences) {
            mb_document_item(document, difference_json(diff->model, difference));
        }
    }
    if (rows == 0) {
        return;
    }
    mb_document_open_list(document, "differing_rows");
    mb_foreach (const MbModelDiff, diff, diffs) {
        mb_foreach (const MbDifferingRow, row, diff->rows) {
            mb_document_item(document, row_json(diff->model, row));
        }
    }
}

json_t *mb_compared_json(MbCompared compared)
{
    bool is_any = compared.compared > 0;
    return json_pack("{s:I, s:I, s:o, s:o}", "batches", (json_int_t)compared.compared, "of",
                     (json_int_t)compared.batches, "oldest",
                     is_any ? mb_document_time(compared.oldest) : json_null(), "latest",
                     is_any ? mb_document_time(compared.latest) : json_null());
}
