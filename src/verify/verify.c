#include "mbplan/base/text.h"
#include "mbplan/judge/finding.h"
#include "mbplan/ledger/facts.h"
#include "mbplan/plan/load/survey.h"
#include "mbplan/time/windows.h"

/* One model's built windows. */
typedef struct {
    GPtrArray *entries;
    GArray *spans;
    GArray *cases;
} Docket;

/* Where a model's ledger stood when the counting began. No more is kept of it meanwhile, so that
 * memory follows the largest model and not the project. */
typedef struct {
    int64_t last_id;
    MbWindows *running;
} Before;

static void docket_clear(Docket *docket)
{
    g_clear_pointer(&docket->entries, g_ptr_array_unref);
    g_clear_pointer(&docket->spans, g_array_unref);
    g_clear_pointer(&docket->cases, g_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Docket, docket_clear)

/* Where the first of today's batches starts that an attempt did not see to its end. After a change
 * to a finer batch size, that may lie inside the attempt. */
static MbTime unfinished_from(const MbModel *model, const MbEntry *attempt)
{
    return attempt->as_of < attempt->window.end ? mb_grid_floor(&model->grid, attempt->as_of)
                                                : MB_TIME_MAX;
}

/* A success is cut at its as_of into a done piece and a partial one, which are one case. */
static void add_case(Docket *docket, const MbModel *model, MbWindow window, MbWindow measured,
                     const MbReplayedSpan *span)
{
    GArray *cases = docket->cases;
    MbCase *last = cases->len > 0 ? &g_array_index(cases, MbCase, cases->len - 1) : NULL;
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
    MbCase subject = {window, measured, span, false};
    g_array_append_val(cases, subject);
}

/* Counts on record decide what is measured. With none, it is each batch of today's grid. */
static void add_cases(Docket *docket, const MbModel *model, const MbReplayedSpan *span)
{
    const MbEntry *counts = mb_replayed_counts(span);
    const MbEntry *attempt = span->decided_by;
    if (counts != NULL) {
        MbTime cut = unfinished_from(model, attempt);
        cut = CLAMP(cut, span->window.start, span->window.end);
        add_case(docket, model, (MbWindow){span->window.start, cut}, counts->window, span);
        add_case(docket, model, (MbWindow){cut, span->window.end}, counts->window, span);
        return;
    }
    for (MbTime start = span->window.start; start < span->window.end;) {
        MbWindow batch = mb_grid_batch(&model->grid, start);
        add_case(docket, model, mb_window_intersect(batch, span->window),
                 mb_window_intersect(batch, attempt->window), span);
        start = batch.end;
    }
}

/* The parts of a case that lie in each of today's batches, if its counts span several. */
static GArray *finer_windows(const MbModel *model, const MbCase *subject)
{
    GArray *windows = g_array_new(FALSE, FALSE, sizeof(MbWindow));
    bool spans_several =
        mb_grid_batch(&model->grid, subject->measured.start).end < subject->measured.end;
    for (MbTime start = subject->window.start; spans_several && start < subject->window.end;) {
        MbWindow part = mb_window_intersect(mb_grid_batch(&model->grid, start), subject->window);
        g_array_append_val(windows, part);
        start = part.end;
    }
    return windows;
}

static void mark_once_late(Docket *docket)
{
    for (guint i = 0; i < docket->entries->len; i++) {
        const MbEntry *entry = docket->entries->pdata[i];
        for (guint j = 0; entry->status == MB_ENTRY_LATE && j < docket->cases->len; j++) {
            MbCase *subject = &g_array_index(docket->cases, MbCase, j);
            const MbEntry *attempt = subject->span->decided_by;
            bool judged_earlier = entry->rank < attempt->rank ||
                                  (entry->rank == attempt->rank && entry->id < attempt->id);
            subject->was_late |=
                judged_earlier && mb_window_overlaps(entry->window, subject->window);
        }
    }
}

static bool open_docket(Docket *docket, const MbInspectOptions *options,
                        const MbInspection *inspection, GError **error)
{
    const MbModel *model = inspection->model;
    docket->entries = mb_ledger_entries(options->ledger, mb_series(options->project, model),
                                        inspection->window, error);
    if (docket->entries == NULL) {
        return false;
    }
    docket->spans = mb_replay(docket->entries, inspection->window);
    docket->cases = g_array_new(FALSE, FALSE, sizeof(MbCase));
    for (guint i = 0; i < docket->spans->len; i++) {
        const MbReplayedSpan *span = &g_array_index(docket->spans, MbReplayedSpan, i);
        if (span->decided_by->status == MB_ENTRY_SUCCESS) {
            add_cases(docket, model, span);
        }
    }
    mark_once_late(docket);
    return true;
}

static bool want_model(MbInspector *inspector, MbInspection *inspection, Before *before,
                       GError **error)
{
    const MbModel *model = inspection->model;
    g_auto(Docket) docket = {0};
    if (!open_docket(&docket, inspector->options, inspection, error)) {
        return false;
    }
    before->running = mb_windows_new();
    for (guint i = 0; i < docket.entries->len; i++) {
        const MbEntry *entry = docket.entries->pdata[i];
        before->last_id = MAX(before->last_id, entry->id);
        if (entry->status == MB_ENTRY_RUNNING) {
            mb_windows_add(before->running, entry->window);
        }
    }
    for (guint i = 0; i < docket.cases->len; i++) {
        const MbCase *subject = &g_array_index(docket.cases, MbCase, i);
        g_autoptr(GArray) finer = finer_windows(model, subject);
        mb_inspector_want(inspector, model, subject->measured);
        for (guint j = 0; j < finer->len; j++) {
            mb_inspector_want(inspector, model, g_array_index(finer, MbWindow, j));
        }
    }
    if (docket.cases->len == 0) {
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
static bool was_counted(const MbInspector *inspector, const MbModel *model, const MbCase *subject,
                        const MbWindows *touched)
{
    return !mb_windows_overlap(touched, subject->measured) &&
           mb_row_counts_has(mb_inspector_counts(inspector, &model->table), model,
                             subject->measured);
}

static MbWindows *touched_since(const Docket *docket, const Before *before)
{
    MbWindows *touched = mb_windows_new();
    mb_windows_add_all(touched, before->running);
    for (guint i = 0; i < docket->entries->len; i++) {
        const MbEntry *entry = docket->entries->pdata[i];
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
    int64_t repeats = mb_row_counts_repeats(mb_inspector_counts(inspector, &model->table));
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
                                const Docket *docket, GError **error)
{
    const MbModel *model = inspection->model;
    g_autofree char *detail = NULL;
    MbWindow where = {0};
    for (guint i = 0; model->reconcile_rows && i < docket->cases->len; i++) {
        const MbCase *subject = &g_array_index(docket->cases, MbCase, i);
        const MbEntry *attempt = subject->span->decided_by;
        int64_t read = attempt->origin == MB_ORIGIN_RUN ? mb_entry_rows_read(attempt) : MB_UNKNOWN;
        if (read == MB_UNKNOWN || read == attempt->rows || attempt->as_of < attempt->window.end) {
            continue;
        }
        where = mb_window_hull(where, subject->window);
        if (detail == NULL) {
            detail = g_strdup_printf("reconcile: %s was built with %s from %s",
                                     mb_grid_label(&model->grid, subject->window.start).text,
                                     mb_count(attempt->rows, "row", "rows").text,
                                     mb_count(read, "input row", "input rows").text);
        }
    }
    return set_notice(inspector, inspection, "unreconciled", where, detail, error);
}

/* Counts of a coarser batch stop being comparable once a part of it is rebuilt. So while they still
 * hold, each of today's batches is given counts of its own. */
static bool refine_counts(const MbInspector *inspector, const MbModel *model, const MbCase *subject,
                          GError **error)
{
    const MbInspectOptions *options = inspector->options;
    g_autoptr(GArray) finer = finer_windows(model, subject);
    for (guint i = 0; i < finer->len; i++) {
        g_autoptr(MbEntry) baseline =
            mb_judge_baseline(inspector, model, subject, g_array_index(finer, MbWindow, i));
        if (!mb_ledger_add_own(options->ledger, mb_series(options->project, model), baseline,
                               error)) {
            return false;
        }
    }
    return true;
}

static bool judge_case(const MbInspector *inspector, const MbModel *model, const MbCase *subject,
                       GError **error)
{
    const MbInspectOptions *options = inspector->options;
    g_autoptr(MbEntry) finding = NULL;
    bool passed = false;
    return mb_judge(inspector, model, subject, &finding, &passed, error) &&
           (finding == NULL ||
            mb_ledger_add_own(options->ledger, mb_series(options->project, model), finding,
                              error)) &&
           (!passed || refine_counts(inspector, model, subject, error));
}

static bool judge_model(const MbInspector *inspector, const MbInspection *inspection,
                        const Before *before, GError **error)
{
    const MbInspectOptions *options = inspector->options;
    const MbModel *model = inspection->model;
    g_auto(Docket) docket = {0};
    if (!open_docket(&docket, options, inspection, error)) {
        return false;
    }
    g_autoptr(MbWindows) touched = touched_since(&docket, before);
    for (guint i = 0; i < docket.cases->len; i++) {
        const MbCase *subject = &g_array_index(docket.cases, MbCase, i);
        if (was_counted(inspector, model, subject, touched) &&
            !judge_case(inspector, model, subject, error)) {
            return false;
        }
    }
    return notice_repeats(inspector, inspection, error) &&
           notice_unreconciled(inspector, inspection, &docket, error);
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
