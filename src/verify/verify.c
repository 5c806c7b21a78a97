#include "mbplan/verify/verify.h"

#include "inspector.h"

#include "mbplan/base/text.h"
#include "mbplan/ledger/facts.h"
#include "mbplan/plan/survey.h"
#include "mbplan/time/windows.h"
#include "mbplan/verify/losses.h"

/* One model's entries, their replay, and the MbBuiltWindow in that. */
typedef struct {
    GPtrArray *entries;
    GArray *spans;
    GArray *built;
} History;

/* Where a model's ledger stood when the counting began. No more is kept of it meanwhile, so that
 * memory follows the largest model and not the project. */
typedef struct {
    int64_t last_id;
    MbWindows *running;
} Before;

static void history_clear(History *history)
{
    g_clear_pointer(&history->entries, g_ptr_array_unref);
    g_clear_pointer(&history->spans, g_array_unref);
    g_clear_pointer(&history->built, g_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(History, history_clear)

/* Where the first of today's batches starts that an attempt did not see to its end. After a change
 * to a finer batch size, that may lie inside the attempt. */
static MbTime unfinished_from(const MbModel *model, const MbEntry *attempt)
{
    return attempt->as_of < attempt->window.end ? mb_grid_floor(&model->grid, attempt->as_of)
                                                : MB_TIME_MAX;
}

/* A success is cut at its as_of into a done span and a partial one, which are one window. */
static void add_built(History *history, const MbModel *model, MbWindow window, MbWindow measured,
                      const MbReplayedSpan *span)
{
    GArray *all = history->built;
    MbBuiltWindow *last = all->len > 0 ? &g_array_index(all, MbBuiltWindow, all->len - 1) : NULL;
    if (mb_window_is_empty(window)) {
        return;
    }
    if (last != NULL && last->window.end == window.start &&
        last->span->decided_by == span->decided_by && last->span->finding == span->finding &&
        mb_window_equal(last->measured, measured) &&
        window.start != unfinished_from(model, span->decided_by)) {
        last->window.end = window.end;
        return;
    }
    MbBuiltWindow built = {window, measured, span, false};
    g_array_append_val(all, built);
}

/* Counts on record decide what is measured. With none, it is each batch of today's grid. */
static void add_built_windows(History *history, const MbModel *model, const MbReplayedSpan *span)
{
    const MbEntry *counts = mb_replayed_counts(span);
    const MbEntry *attempt = span->decided_by;
    if (counts != NULL) {
        MbTime cut = unfinished_from(model, attempt);
        cut = CLAMP(cut, span->window.start, span->window.end);
        add_built(history, model, (MbWindow){span->window.start, cut}, counts->window, span);
        add_built(history, model, (MbWindow){cut, span->window.end}, counts->window, span);
        return;
    }
    for (MbTime start = span->window.start; start < span->window.end;) {
        MbWindow batch = mb_grid_batch(&model->grid, start);
        add_built(history, model, mb_window_intersect(batch, span->window),
                  mb_window_intersect(batch, attempt->window), span);
        start = batch.end;
    }
}

/* The parts of a built window that lie in each of today's batches, if its counts span several. */
static GArray *finer_windows(const MbModel *model, const MbBuiltWindow *built)
{
    GArray *windows = g_array_new(FALSE, FALSE, sizeof(MbWindow));
    bool spans_several =
        mb_grid_batch(&model->grid, built->measured.start).end < built->measured.end;
    for (MbTime start = built->window.start; spans_several && start < built->window.end;) {
        MbWindow part = mb_window_intersect(mb_grid_batch(&model->grid, start), built->window);
        g_array_append_val(windows, part);
        start = part.end;
    }
    return windows;
}

static void mark_once_late(History *history)
{
    mb_foreach_ptr (const MbEntry, entry, history->entries) {
        for (guint j = 0; entry->status == MB_ENTRY_LATE && j < history->built->len; j++) {
            MbBuiltWindow *built = &g_array_index(history->built, MbBuiltWindow, j);
            const MbEntry *attempt = built->span->decided_by;
            bool judged_earlier = entry->rank < attempt->rank ||
                                  (entry->rank == attempt->rank && entry->id < attempt->id);
            built->was_late |= judged_earlier && mb_window_overlaps(entry->window, built->window);
        }
    }
}

static bool read_history(History *history, const MbInspectOptions *options,
                         const MbInspection *inspection, GError **error)
{
    const MbModel *model = inspection->model;
    history->entries = mb_ledger_entries(options->ledger, mb_series(options->project, model),
                                         inspection->window, error);
    if (history->entries == NULL) {
        return false;
    }
    history->spans = mb_replay(history->entries, inspection->window, NULL);
    history->built = g_array_new(FALSE, FALSE, sizeof(MbBuiltWindow));
    mb_foreach (const MbReplayedSpan, span, history->spans) {
        if (span->decided_by->status == MB_ENTRY_SUCCESS) {
            add_built_windows(history, model, span);
        }
    }
    mark_once_late(history);
    return true;
}

static bool want_model(MbInspector *inspector, MbInspection *inspection, Before *before,
                       GError **error)
{
    const MbModel *model = inspection->model;
    g_auto(History) history = {0};
    if (!read_history(&history, inspector->options, inspection, error)) {
        return false;
    }
    before->running = mb_windows_new();
    mb_foreach_ptr (const MbEntry, entry, history.entries) {
        before->last_id = MAX(before->last_id, entry->id);
        if (entry->status == MB_ENTRY_RUNNING) {
            mb_windows_add(before->running, entry->window);
        }
    }
    mb_foreach (const MbBuiltWindow, built, history.built) {
        g_autoptr(GArray) finer = finer_windows(model, built);
        mb_inspector_want(inspector, model, built->measured);
        for (guint j = 0; j < finer->len; j++) {
            mb_inspector_want(inspector, model, g_array_index(finer, MbWindow, j));
        }
    }
    if (history.built->len == 0) {
        inspection->skipped =
            inspection->limited
                ? "nothing is built within its verify_window; --start looks further back"
                : "nothing is built in that time";
    } else {
        mb_row_counts_want_repeats(mb_inspector_counts(inspector, &model->table),
                                   model->unique_key);
    }
    return true;
}

/* Rows that were written while the tables were being counted may or may not be in the counts. */
static bool was_counted(const MbInspector *inspector, const MbModel *model,
                        const MbBuiltWindow *built, const MbWindows *touched)
{
    return !mb_windows_overlap(touched, built->measured) &&
           mb_row_counts_has(mb_inspector_counts(inspector, &model->table), model, built->measured);
}

static MbWindows *touched_since(const History *history, const Before *before)
{
    MbWindows *touched = mb_windows_new();
    mb_windows_add_all(touched, before->running);
    mb_foreach_ptr (const MbEntry, entry, history->entries) {
        if (entry->id > before->last_id) {
            mb_windows_add(touched, entry->window);
        }
    }
    return touched;
}

static bool set_notice(const MbInspector *inspector, const MbInspection *inspection,
                       const char *kind, MbWindow where, const char *detail, GError **error)
{
    const MbInspectOptions *options = inspector->options;
    MbNotice notice = {kind, where, (char *)detail, mb_clock_read(&options->clock)};
    return mb_ledger_set_notice(options->ledger, mb_series(options->project, inspection->model),
                                inspection->window, &notice, error);
}

static bool notice_repeats(const MbInspector *inspector, const MbInspection *inspection,
                           GError **error)
{
    const MbModel *model = inspection->model;
    g_autoptr(MbWindows) where = mb_windows_new();
    int64_t repeats =
        mb_row_counts_repeats(mb_inspector_counts(inspector, &model->table), model, where);
    g_autofree char *key = g_strjoinv(", ", model->unique_key);
    g_autofree char *detail = repeats > 0
                                  ? g_strdup_printf("%s of unique_key (%s) %s more than once",
                                                    mb_count(repeats, "value", "values").text, key,
                                                    repeats == 1 ? "appears" : "appear")
                                  : NULL;
    return set_notice(inspector, inspection, "duplicates", inspection->window, detail, error);
}

/* Where mbplan built a batch from these very inputs, a rebuild would give the same rows; so a
 * failure to reconcile is a fault of the model, and a notice rather than a gap. */
static bool notice_unreconciled(const MbInspector *inspector, const MbInspection *inspection,
                                const History *history, GError **error)
{
    const MbModel *model = inspection->model;
    g_autofree char *detail = NULL;
    MbWindow where = {0};
    for (guint i = 0; model->reconcile_rows && i < history->built->len; i++) {
        const MbBuiltWindow *built = &g_array_index(history->built, MbBuiltWindow, i);
        const MbEntry *attempt = built->span->decided_by;
        int64_t read = attempt->origin == MB_ORIGIN_RUN ? mb_entry_rows_read(attempt) : MB_UNKNOWN;
        if (read == MB_UNKNOWN || attempt->rows == MB_UNKNOWN || read == attempt->rows ||
            attempt->as_of < attempt->window.end) {
            continue;
        }
        where = mb_window_hull(where, built->window);
        if (detail == NULL) {
            detail = g_strdup_printf("reconcile: %s was built with %s from %s",
                                     mb_grid_label(&model->grid, built->window.start).text,
                                     mb_count(attempt->rows, "row", "rows").text,
                                     mb_count(read, "input row", "input rows").text);
        }
    }
    return set_notice(inspector, inspection, "unreconciled", where, detail, error);
}

/* Counts of a coarser batch stop being comparable once a part of it is rebuilt. So while they still
 * hold, each of today's batches is given counts of its own. */
static bool refine_counts(const MbInspector *inspector, const MbModel *model,
                          const MbBuiltWindow *built, GError **error)
{
    const MbInspectOptions *options = inspector->options;
    g_autoptr(GArray) finer = finer_windows(model, built);
    for (guint i = 0; i < finer->len; i++) {
        g_auto(MbWindowCounts) now =
            mb_inspector_read(inspector, model, g_array_index(finer, MbWindow, i));
        g_autoptr(MbEntry) baseline = mb_judge_baseline(built, &now);
        if (!mb_ledger_add_own(options->ledger, mb_series(options->project, model), baseline,
                               error)) {
            return false;
        }
    }
    return true;
}

/* Lists the inputs that have lost rows because a parent was rebuilt. */
static bool explain_losses(const MbInspectOptions *options, const MbModel *model,
                           const MbBuiltWindow *built, const MbWindowCounts *counts,
                           GPtrArray *explained, GError **error)
{
    const MbEntry *record = mb_replayed_counts(built->span);
    for (guint i = 0; record != NULL && i < model->inputs->len; i++) {
        const MbInput *input = model->inputs->pdata[i];
        MbWindow read = mb_model_reads(model, input->before, input->after, built->measured);
        const MbMeasure *then = mb_inputs_find(record->inputs, input->table->key, read);
        const MbMeasure *now = mb_inputs_find(counts->inputs, input->table->key, read);
        if (then == NULL || now == NULL || now->rows >= then->rows) {
            continue;
        }
        MbLoss loss = {input->table, read, built->span->decided_by->read_at, now->rows};
        bool is_explained = false;
        if (!mb_loss_is_explained(options->ledger, options->project, model, &loss, &is_explained,
                                  error)) {
            return false;
        }
        if (is_explained) {
            g_ptr_array_add(explained, (void *)input->table);
        }
    }
    return true;
}

static bool judge_built(const MbInspector *inspector, const MbModel *model,
                        const MbBuiltWindow *built, GError **error)
{
    const MbInspectOptions *options = inspector->options;
    g_auto(MbWindowCounts) now = mb_inspector_read(inspector, model, built->measured);
    g_autoptr(GPtrArray) explained = g_ptr_array_new();
    if (!explain_losses(options, model, built, &now, explained, error)) {
        return false;
    }
    bool passed = false;
    g_autoptr(MbEntry) finding = mb_judge_built(model, built, &now, explained, &passed);
    return (finding == NULL ||
            mb_ledger_add_own(options->ledger, mb_series(options->project, model), finding,
                              error)) &&
           (!passed || refine_counts(inspector, model, built, error));
}

static bool judge_model(const MbInspector *inspector, const MbInspection *inspection,
                        const Before *before, GError **error)
{
    const MbInspectOptions *options = inspector->options;
    const MbModel *model = inspection->model;
    g_auto(History) history = {0};
    if (!read_history(&history, options, inspection, error)) {
        return false;
    }
    g_autoptr(MbWindows) touched = touched_since(&history, before);
    mb_foreach (const MbBuiltWindow, built, history.built) {
        if (was_counted(inspector, model, built, touched) &&
            !judge_built(inspector, model, built, error)) {
            return false;
        }
    }
    return notice_repeats(inspector, inspection, error) &&
           notice_unreconciled(inspector, inspection, &history, error);
}

GArray *mb_verify(const MbInspectOptions *options, GError **error)
{
    g_auto(MbInspector) inspector = {0};
    if (!mb_inspector_init(&inspector, options, true, error)) {
        return NULL;
    }
    guint count = inspector.inspections->len;
    MbInspection *inspections = (MbInspection *)(void *)inspector.inspections->data;
    g_autofree Before *before = g_new0(Before, count);
    bool ok = true;
    for (guint i = 0; ok && i < count; i++) {
        ok = inspections[i].skipped != NULL ||
             want_model(&inspector, &inspections[i], &before[i], error);
    }
    ok = ok && mb_inspector_count(&inspector, error);
    /* A transaction for each model, so that runs never wait long for the ledger. */
    for (guint i = 0; ok && i < count; i++) {
        ok = mb_inspection_why_not(&inspections[i]) != NULL ||
             (mb_ledger_begin(options->ledger, error) &&
              mb_ledger_end(options->ledger,
                            judge_model(&inspector, &inspections[i], &before[i], error), error));
    }
    for (guint i = 0; i < count; i++) {
        g_clear_pointer(&before[i].running, mb_windows_free);
    }
    ok = ok && mb_ledger_begin(options->ledger, error) &&
         mb_ledger_end(options->ledger, mb_inspector_remember(&inspector, error), error);
    return ok ? g_steal_pointer(&inspector.inspections) : NULL;
}
