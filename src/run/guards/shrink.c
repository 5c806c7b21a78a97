#include "shrink.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"

bool mb_shrink_is_allowed(const MbSession *session, const MbModel *model)
{
    const MbRequest *request = &session->request;
    bool follows = !mb_shrink_keeps_any(model) && !mb_model_is_classic(model);
    return request->allow_shrink &&
           (request->parents == NULL || follows || g_ptr_array_find(request->parents, model, NULL));
}

bool mb_shrink_lets(const MbSession *session, const MbTask *task, guint index, MbLoss loss)
{
    const MbModel *model = task->step->model;
    return mb_shrink_permits(model, loss, mb_batch_purpose(mb_task_batch(task, index)),
                             mb_shrink_is_allowed(session, model));
}

bool mb_shrink_applies(const MbSession *session, const MbTask *task)
{
    const MbModel *model = task->step->model;
    bool applies = mb_shrink_keeps_any(model) && !mb_shrink_is_allowed(session, model);
    for (guint i = 0; i < task->count; i++) {
        applies |= mb_batch_purpose(mb_task_batch(task, i)) != MB_FOR_RANGE;
    }
    return applies && session->presence[model->index] != MB_TABLE_ABSENT &&
           session->presence[model->index] != MB_TABLE_EMPTY;
}

GArray *mb_shrink_assess(MbWorker *worker, const MbTask *task, const GPtrArray *entries,
                         GError **error)
{
    if (mb_shrink_applies(worker->session, task)) {
        return mb_risks_assess(worker, task->step, entries, error);
    }
    return g_array_set_size(g_array_new(FALSE, TRUE, sizeof(MbRisk)), entries->len);
}

static bool withhold(MbEntry *entry, MbLoss loss, char *note, GError **error)
{
    g_free(entry->note);
    entry->status = MB_ENTRY_WITHHELD;
    entry->loss = loss;
    entry->note = note;
    return mb_fail(error, MB_ERROR_REFUSED, "it would lose rows");
}

bool mb_shrink_check(const MbSession *session, const MbTask *task, guint index, const MbRisk *risk,
                     MbEntry *entry, GError **error)
{
    return mb_shrink_lets(session, task, index, risk->found.loss) ||
           withhold(entry, risk->found.loss, g_strdup(risk->found.note), error);
}

GArray *mb_shrink_guard(MbWorker *worker, const MbTask *task, GPtrArray *entries, GError **error)
{
    g_autoptr(GArray) risks = mb_shrink_assess(worker, task, entries, error);
    for (guint i = 0; risks != NULL && i < task->count; i++) {
        if (!mb_shrink_check(worker->session, task, i, &g_array_index(risks, MbRisk, i),
                             entries->pdata[i], error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&risks);
}

bool mb_shrink_check_result(const MbSession *session, const MbTask *task, guint index, char *why,
                            MbEntry *entry, GError **error)
{
    MbLoss loss = {MB_LOSS_UNEXPLAINED, NULL};
    if (why == NULL || mb_shrink_lets(session, task, index, loss)) {
        g_free(why);
        return true;
    }
    return withhold(entry, loss, why, error);
}

static const char *reason_to_keep(const MbModel *model, MbLoss loss)
{
    if (mb_shrink_policy(model, loss) == MB_ON_SHRINK_KEEP) {
        return "on_shrink is keep";
    }
    if (loss.kind == MB_LOSS_DELETED) {
        return "on_shrink is not follow";
    }
    return loss.kind == MB_LOSS_EMPTIED ? "the input is now empty" : "they have expired there";
}

static void append_override(GString *text, const MbSession *session, const MbModel *model,
                            MbWindow window)
{
    g_string_append(text, ": mbplan backfill");
    mb_text_append_flag(text, "select", model->name);
    mb_text_append_flag(text, "start", mb_grid_label(&model->grid, window.start).text);
    mb_text_append_flag(text, "end", mb_grid_label(&model->grid, window.end).text);
    bool is_direct =
        mb_model_is_direct(model) ||
        (mb_model_only_merges(model) && mb_survey_direct_obstacle(session->survey, model) == NULL);
    g_string_append_printf(text, "%s --allow-shrink --execute%s", is_direct ? " --direct" : "",
                           session->options->target_flags);
}

void mb_shrink_settle_batch(const MbSession *session, const MbModel *model, const MbEntry *entry,
                            MbBatch *batch)
{
    const char *note = entry->note != NULL ? entry->note : "it has lost rows";
    bool is_of_input = mb_loss_is_of_input(entry->loss);
    GString *text = g_string_new(NULL);
    if (is_of_input) {
        g_string_printf(text, "%s (%s), and the old rows were kept since %s",
                        entry->loss.input != NULL ? "an input shrank" : "it would lose rows", note,
                        reason_to_keep(model, entry->loss));
    } else {
        g_string_printf(text, "%s, so they were kept", note);
    }
    if (batch->is_needed) {
        g_string_append(text, is_of_input ? "; to give them up and rebuild from what is left"
                                          : "; if that is intended");
        append_override(text, session, model, batch->window);
    } else if (mb_shrink_permits(model, entry->loss, mb_batch_purpose(batch), true)) {
        g_string_append(text, "; --allow-shrink gives them up");
    }
    batch->status = batch->is_needed ? MB_BATCH_FAILED : MB_BATCH_SKIPPED;
    batch->is_withheld = true;
    g_free(batch->error);
    batch->error = g_string_free(text, FALSE);
}
