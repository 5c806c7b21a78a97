/* A source may be emptied and reloaded while a run is under way. A count from before, or after,
 * then matches the source of tomorrow though the batch read half of it. So where the engine can,
 * the inputs are counted in the very snapshot that the query reads. Elsewhere they are counted just
 * before each statement and again after it. A hash is always taken before: if the rows change in
 * between, it makes the batch look late, which is the safe side. */
#include "parts.h"

#include "mbplan/base/error.h"
#include "mbplan/plan/batch_spans.h"
#include "run/counts/inputs.h"
#include "run/guards/shrink.h"

static bool count_in_statement(MbReads *reads, const MbBuild *build, const MbInput *input)
{
    if (!mb_sql_counts_while_writing(build->sql.dialect) || !input->is_in_query ||
        !g_hash_table_contains(build->sql.known_columns, input->table->key)) {
        return false;
    }
    g_autoptr(MbRowCounts) counts = mb_row_counts_new(input->table);
    mb_row_counts_want_reads(counts, build->model, input, mb_task_window(reads->task));
    char *expression =
        mb_row_counts_expression(counts, build->sql.dialect, build->sql.known_columns, NULL);
    if (expression != NULL) {
        g_ptr_array_add(reads->inputs, (void *)input);
        g_ptr_array_add(reads->counts, g_steal_pointer(&counts));
        g_ptr_array_add(reads->expressions, expression);
    }
    return expression != NULL;
}

/* The guard compares counts only where there is history. */
static bool guard_needs_counts(const MbSession *session, const MbTask *task)
{
    if (!mb_shrink_applies(session, task)) {
        return false;
    }
    const MbModel *model = task->step->model;
    g_autoptr(GArray) spans = mb_batch_spans(model, mb_survey_coverage(session->survey, model),
                                             mb_task_window(task), session->survey->now);
    mb_foreach (const MbBatchSpan, span, spans) {
        if (span->state != MB_STATE_MISSING) {
            return true;
        }
    }
    return false;
}

MbReads mb_reads_begin(MbWorker *worker, const MbTask *task, GPtrArray *entries)
{
    const MbModel *model = task->step->model;
    const MbBuild *build = mb_session_build(worker->session, model);
    MbReads reads = {
        .task = task,
        .entries = entries,
        .inputs = g_ptr_array_new(),
        .counts = g_ptr_array_new_with_free_func((GDestroyNotify)mb_row_counts_free),
        .expressions = g_ptr_array_new_with_free_func(g_free),
    };
    bool counts_first = model->inputs->len == 0 || model->table.checksum ||
                        guard_needs_counts(worker->session, task);
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        counts_first |= !count_in_statement(&reads, build, input) || input->table->checksum;
    }
    if (!mb_sql_counts_while_writing(build->sql.dialect)) {
        mb_counts_record_afresh(worker, task, entries);
    } else if (counts_first && ((const MbEntry *)entries->pdata[0])->inputs == NULL) {
        mb_counts_record_inputs(worker, task, entries);
    }
    return reads;
}

void mb_reads_clear(MbReads *reads)
{
    g_ptr_array_unref(reads->inputs);
    g_ptr_array_unref(reads->counts);
    g_ptr_array_unref(reads->expressions);
}

/* Whether the guard might have refused the batch, had it known what the query would find. */
static bool misled_guard(const MbSession *session, const MbTask *task, guint index,
                         const MbInput *input, const MbMeasure *first, const MbMeasure *now)
{
    bool keeps_oldest = now->rows > 0 && now->oldest <= first->oldest;
    MbLoss loss = {keeps_oldest ? MB_LOSS_DELETED : MB_LOSS_EXPIRED, input->table->key};
    return mb_loss_shows(first, now) && mb_shrink_applies(session, task) &&
           !mb_shrink_lets(session, task, index, loss);
}

bool mb_reads_take(const MbSession *session, MbReads *reads, guint index, const char *text,
                   GError **error)
{
    const MbModel *model = reads->task->step->model;
    const MbInput *input = reads->inputs->pdata[index];
    if (!mb_row_counts_take_text(reads->counts->pdata[index], text != NULL ? text : "", error)) {
        return false;
    }
    bool has_moved = false;
    for (guint i = 0; i < reads->entries->len; i++) {
        MbEntry *entry = reads->entries->pdata[i];
        const MbMeasure *first = mb_input_count(entry->inputs, model, input, entry->window);
        MbMeasure now =
            mb_row_counts_read(reads->counts->pdata[index], model,
                               mb_model_reads(model, input->before, input->after, entry->window));
        has_moved |= first != NULL && misled_guard(session, reads->task, i, input, first, &now);
        mb_counts_replace(model, input, entry, now);
    }
    reads->has_moved = has_moved;
    return !has_moved || mb_counts_fail_moved(input, error);
}

bool mb_reads_confirm(MbWorker *worker, MbReads *reads, const int64_t *rows, GError **error)
{
    const MbModel *model = reads->task->step->model;
    /* A batch that has written a row for each that was counted has seen them all. */
    bool is_proved = true;
    for (guint i = 0; i < reads->entries->len; i++) {
        is_proved &= rows[i] == mb_entry_rows_read(reads->entries->pdata[i]);
    }
    reads->has_written = true;
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        if (!is_proved && !g_ptr_array_find(reads->inputs, input, NULL) &&
            !mb_counts_confirm(worker, reads->task, input, reads->entries, &reads->has_moved,
                               error)) {
            return false;
        }
    }
    return true;
}
