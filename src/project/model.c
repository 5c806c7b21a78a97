#include "mbplan/project/model.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"

enum {
    MOST_NAMES = 10
};

char *mb_models_names(const GPtrArray *models)
{
    GString *names = g_string_new(NULL);
    for (guint i = 0; i < MIN(models->len, MOST_NAMES); i++) {
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "",
                               ((const MbModel *)models->pdata[i])->name);
    }
    if (models->len > MOST_NAMES) {
        g_string_append_printf(names, " and %u more", models->len - MOST_NAMES);
    }
    return g_string_free(names, FALSE);
}

static void clear_part(void *element)
{
    g_free(((MbPart *)element)->text);
}

MbTemplate *mb_template_new(void)
{
    MbTemplate *template = g_new0(MbTemplate, 1);
    template->parts = mb_array_new(sizeof(MbPart), clear_part);
    return template;
}

void mb_template_free(MbTemplate *template)
{
    g_array_unref(template->parts);
    g_clear_pointer(&template->by_batch, g_hash_table_unref);
    g_free(template);
}

void mb_template_add_text(MbTemplate *template, const char *text, size_t length)
{
    if (length > 0) {
        MbPart part = {.kind = MB_PART_TEXT, .text = g_strndup(text, length)};
        g_array_append_val(template->parts, part);
    }
}

/* Ledgers keep this hash, so the kinds' numbers and this encoding must not change. */
char *mb_template_hash(const MbTemplate *template)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    mb_foreach (const MbPart, part, template->parts) {
        const char *text = part->table != NULL ? part->table->key : part->text;
        g_checksum_update(checksum, (const guchar[]){0, (guchar)part->kind}, 2);
        g_checksum_update(checksum, (const guchar *)(text != NULL ? text : ""), -1);
    }
    return g_strndup(g_checksum_get_string(checksum), MB_HASH_DIGITS);
}

void mb_model_go_without_sql(const MbModel *model, const char *reason)
{
    MbDbtModel *dbt = model->dbt;
    g_clear_pointer(&((MbModel *)model)->sql, mb_template_free);
    dbt->is_compiled = false;
    dbt->compile_refusal = mb_text_one_line(reason);
    if (dbt->direct_refusal == NULL) {
        dbt->direct_refusal = g_strdup(dbt->compile_refusal);
    }
}

MbWindow mb_model_reads(const MbModel *model, MbPeriod before, MbPeriod after, MbWindow window)
{
    return (MbWindow){mb_period_before(before, model->grid.zone, window.start),
                      mb_period_after(after, model->grid.zone, window.end)};
}

MbWindow mb_model_with_margins(const MbModel *model, MbWindow window)
{
    MbWindow read = window;
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        read = mb_window_hull(read, mb_model_reads(model, input->before, input->after, window));
    }
    read.start =
        read.start < window.start ? mb_grid_batch(&model->grid, read.start).start : read.start;
    return read;
}

int64_t mb_model_reads_after(const MbModel *model, MbWindow window)
{
    MbTime until = window.end;
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        if (model->dbt == NULL || input->is_unfiltered) {
            until = MAX(until, mb_period_after(input->after, model->grid.zone, window.end));
        }
    }
    for (guint i = 0; model->dbt == NULL && i < model->parents->len; i++) {
        MbPeriod after = g_array_index(model->parents, MbParent, i).after;
        until = MAX(until, mb_period_after(after, model->grid.zone, window.end));
    }
    return until - window.end;
}

GPtrArray *mb_model_tables_read(const MbModel *model)
{
    GPtrArray *tables = g_ptr_array_new();
    g_ptr_array_extend(tables, model->read_whole, NULL, NULL);
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        if (input->is_in_query && !g_ptr_array_find(tables, input->table, NULL)) {
            g_ptr_array_add(tables, (void *)input->table);
        }
    }
    return tables;
}

bool mb_model_feeds_batches(const MbModel *model)
{
    bool feeds = model->reads_this;
    mb_foreach_ptr (const MbModel, child, model->children) {
        mb_foreach (const MbParent, parent, child->parents) {
            feeds |= parent->model == model && parent->by_window;
        }
    }
    return feeds;
}

/* An upper bound on the error in undoing a margin. A calendar margin cannot be undone exactly: a
 * month before both 28 and 31 March is 28 February. */
static MbTime slack(MbPeriod margin)
{
    if (margin.count == 0 || margin.unit < MB_UNIT_DAY) {
        return 0;
    }
    return margin.unit < MB_UNIT_MONTH ? 3 * MB_HOUR : 4 * MB_DAY;
}

MbWindow mb_model_fed_by(const MbModel *child, const MbParent *parent, MbWindow changed)
{
    if (mb_window_is_empty(changed)) {
        return changed;
    }
    const MbGrid *grid = &child->grid;
    MbWindow fed = mb_model_reads(child, parent->after, parent->before, changed);
    if (fed.start > MB_TIME_MIN) {
        MbWindow first = mb_grid_batch(grid, fed.start - slack(parent->after));
        while (first.end <= changed.start &&
               mb_period_after(parent->after, grid->zone, first.end) <= changed.start) {
            first = mb_grid_batch(grid, first.end);
        }
        fed.start = first.start;
    }
    if (fed.end < MB_TIME_MAX) {
        MbWindow last = mb_grid_batch(grid, fed.end + slack(parent->before) - 1);
        while (last.start >= changed.end &&
               mb_period_before(parent->before, grid->zone, last.start) >= changed.end) {
            last = mb_grid_batch(grid, last.start - 1);
        }
        fed.end = last.end;
    }
    return fed;
}

static bool splits_days(MbPeriod margin)
{
    return margin.count > 0 && margin.unit < MB_UNIT_DAY;
}

bool mb_model_check_grain(const MbModel *model, const MbTable *table, MbTimeType type,
                          GError **error)
{
    if (type != MB_TIME_TYPE_DATE && type != MB_TIME_TYPE_YYYYMMDD) {
        return true;
    }
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        if (input->table == table && input->is_unfiltered) {
            return true;
        }
    }
    const char *column = table->event_time != NULL ? table->event_time : "the event time";
    if (!mb_grid_is_whole_days(&model->grid)) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "%s: model '%s' has batches of %s, but %s of '%s' holds only dates; use a "
                       "batch_size of a day or more, or a timestamp column",
                       model->origin, model->name, mb_period_format(model->grid.size).text, column,
                       table->key);
    }
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        MbPeriod margin = splits_days(input->before) ? input->before : input->after;
        if (input->table == table && splits_days(margin)) {
            return mb_fail(error, MB_ERROR_INPUT,
                           "%s: model '%s' reads a margin of %s, but %s of '%s' holds only dates; "
                           "give the margin in days",
                           model->origin, model->name, mb_period_format(margin).text, column,
                           table->key);
        }
    }
    return true;
}
