#include "published.h"

#include "mbplan/verify/counts/audits.h"

/* Where an input has lost rows, an audit that compares with it would fail for good. */
static bool wants_audits(const MbModel *model, const MbReplayedSpan *span)
{
    const MbEntry *audited = span->audited;
    bool has_passed =
        audited != NULL && audited->audits != NULL && audited->audits == model->audits_hash &&
        (mb_entry_is_whole(audited) || audited == span->built_by) && !mb_model_is_classic(model);
    return !has_passed &&
           (model->gate_inputs->len == 0 || !mb_loss_is_of_input(mb_replayed_loss(span)));
}

static void add_batches(MbAudited *audited, const MbBuiltWindow *built)
{
    const MbGrid *grid = &audited->model->grid;
    const GArray *batches = audited->batches;
    MbTime done = batches->len > 0
                      ? g_array_index(batches, MbAuditedBatch, batches->len - 1).window.end
                      : MB_TIME_MIN;
    for (MbWindow batch = {.end = MAX(done, built->window.start)}; batch.end < built->window.end;) {
        batch = mb_grid_batch(grid, batch.end);
        mb_audited_add(audited, batch, mb_entry_whole_until(built->span->built_by) >= batch.end);
    }
}

/* Batches that dbt has just built fail if their audits cannot run, as mbplan's own would. To a look
 * at older ones, that is only an error of its own. */
static GError **error_of(MbInspection *inspection, MbAudited *audited)
{
    return inspection->only != NULL ? &audited->failure : &inspection->error;
}

static bool find_batches(MbInspector *inspector, MbInspection *inspection, GError **error)
{
    const MbModel *model = inspection->model;
    g_autoptr(MbAudited) audited = mb_audited_new(model);
    g_auto(MbBuiltHistory) history = {0};
    if (audited == NULL || mb_inspection_why_not(inspection) != NULL ||
        mb_inspector_is_absent(inspector, &model->table)) {
        return true;
    }
    if (!mb_built_history_read(&history, inspector->options, inspection, error)) {
        return false;
    }
    mb_foreach (const MbBuiltWindow, built, history.built) {
        if (wants_audits(model, built->span)) {
            add_batches(audited, built);
        }
    }
    if (audited->batches->len > 0) {
        MbSqlModel sql = mb_sql_model(inspector->reader->dialect, model, inspector->known_columns);
        mb_ask_gate_inputs(inspector->reader, &sql, error_of(inspection, audited));
        g_hash_table_insert(inspector->audited, (void *)model, g_steal_pointer(&audited));
    }
    return true;
}

bool mb_published_audit(MbInspector *inspector, GError **error)
{
    MbReader *reader = inspector->reader;
    bool ok = true;
    mb_foreach (MbInspection, inspection, inspector->inspections) {
        ok = ok && find_batches(inspector, inspection, error);
    }
    if (!ok || g_hash_table_size(inspector->audited) == 0 || !mb_reader_send_each(reader, error)) {
        return ok && g_hash_table_size(inspector->audited) == 0;
    }
    mb_foreach (MbInspection, inspection, inspector->inspections) {
        MbAudited *audited = g_hash_table_lookup(inspector->audited, inspection->model);
        if (audited != NULL) {
            mb_ask_audits(reader,
                          mb_sql_model(reader->dialect, audited->model, inspector->known_columns),
                          audited, error_of(inspection, audited));
        }
    }
    return mb_reader_send_each(reader, error);
}

static char *describe_faults(const MbAudited *audited, MbTime time)
{
    return audited->failure != NULL ? g_strdup(audited->failure->message)
                                    : mb_audited_describe(audited, time, false);
}

/* `audited` is NULL for a model that has no audits any more. */
static void judge_part(MbJudging *judging, const MbAudited *audited, const MbReplayedSpan *span,
                       MbWindow part)
{
    g_autofree char *faults = audited != NULL ? describe_faults(audited, part.start) : NULL;
    g_autoptr(MbEntry) finding =
        mb_entry_new(part, faults != NULL ? MB_ENTRY_AUDIT_FAILED : MB_ENTRY_AUDITED,
                     MB_ORIGIN_VERIFY, mb_clock_read(&judging->inspector->options->clock));
    finding->rank = span->built_by->rank;
    finding->note = faults != NULL    ? g_strconcat(faults, "; " MB_NOTE_PUBLISHED, NULL)
                    : audited != NULL ? mb_audited_describe(audited, part.start, true)
                                      : NULL;
    if (g_strcmp0(finding->note, span->audited != NULL ? span->audited->note : NULL) != 0) {
        g_ptr_array_add(judging->entries, g_steal_pointer(&finding));
    }
}

void mb_published_judge(MbJudging *judging, const MbBuiltWindow *built)
{
    const MbModel *model = judging->inspection->model;
    const MbAudited *audited = g_hash_table_lookup(judging->inspector->audited, model);
    bool is_judged = model->audits->len == 0 ? built->span->audited != NULL
                                             : audited != NULL && wants_audits(model, built->span);
    for (MbWindow rest = built->window; is_judged && !mb_window_is_empty(rest);) {
        MbWindow part = mb_window_intersect(mb_grid_batch(&model->grid, rest.start), rest);
        judge_part(judging, audited, built->span, part);
        rest.start = part.end;
    }
}
