/* A diff from start to end: what it is to look at, its rounds, and what it leaves in the ledger of
 * each model as a whole. */
#include "session.h"
#include "verify/verify.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"
#include "mbplan/ledger/facts.h"
#include "mbplan/plan/commands/job_vars.h"
#include "mbplan/plan/load/survey.h"
#include "mbplan/verify/reader/choose.h"
#include "mbplan/verify/reader/driver.h"

bool mb_diff_check_limits(const MbProject *project, MbDiffLimits limits, GError **error)
{
    const MbTarget *target = &project->target;
    return limits.bytes == 0 || target->type == NULL || mb_warehouse_estimates(target->type) ||
           mb_fail(error, MB_ERROR_INPUT,
                   "--max-bytes needs BigQuery's dry run, and target %s is %s; use --budget or "
                   "--max-batches",
                   target->name, target->type);
}

/* ---- What to look at ---- */

static void clear_diff(void *element)
{
    MbModelDiff *diff = element;
    g_clear_error(&diff->error);
    g_array_unref(diff->differences);
    g_array_unref(diff->rows);
}

static const char *reason_to_skip(const MbModelDiff *diff)
{
    const MbModel *model = diff->model;
    if (model->dbt != NULL && model->dbt->compile_refusal != NULL) {
        return model->dbt->compile_refusal;
    }
    if (!mb_model_has_query(model) && !mb_model_needs_compiling(model)) {
        return "it is not built from SQL";
    }
    if (!mb_window_is_empty(diff->window) ||
        (mb_model_is_classic(model) && !model->dbt->is_watched)) {
        return NULL;
    }
    return diff->limited ? "no batch has ended within its verify_window; --start looks further back"
                         : "no batch has ended in that time";
}

static bool add_model(GArray *diffs, const MbDiffOptions *options, const MbModel *model,
                      GError **error)
{
    const MbInspectOptions *inspect = &options->inspect;
    MbTime now = inspect->clock.now;
    MbWindow asked;
    if (!mb_range_resolve(inspect->range, model, now, &asked, error)) {
        return false;
    }
    MbInspection scope = {.model = model};
    MbWindow open = {0};
    if (!mb_window_is_empty(asked)) {
        MbWindow batches = mb_grid_widen(&model->grid, asked);
        scope.window = mb_window_intersect(batches, mb_model_ended(model, now));
        open = mb_window_intersect(batches, mb_model_writable(model, now));
        open.start = MAX(open.start, mb_model_ended(model, now).end);
    }
    if (!mb_range_is_given(inspect->range) && !mb_diff_is_limited(&options->limits) &&
        !options->is_of_all_time) {
        mb_inspection_limit(&scope, now);
    }
    MbModelDiff diff = {
        .model = model,
        .window = scope.window,
        .open = open,
        .limited = scope.limited,
        .differences = mb_array_new(sizeof(MbDifference), (GDestroyNotify)mb_difference_clear),
        .rows = mb_differing_rows_new(),
    };
    diff.skipped = reason_to_skip(&diff);
    if (diff.skipped == NULL && !mb_diff_is_limited(&options->limits)) {
        mb_inspector_check_size(&scope, "compare", &diff.error);
    }
    g_array_append_val(diffs, diff);
    return true;
}

static GArray *list_models(const MbDiffOptions *options, GError **error)
{
    g_autoptr(GArray) diffs = mb_array_new(sizeof(MbModelDiff), clear_diff);
    mb_foreach_ptr (const MbModel, model, options->inspect.models) {
        if (!add_model(diffs, options, model, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&diffs);
}

static bool compile(const MbDiffOptions *options, GArray *diffs, GError **error)
{
    g_autoptr(GArray) wishes = mb_compile_wishes_new();
    mb_foreach (const MbModelDiff, diff, diffs) {
        if (diff->skipped == NULL && diff->error == NULL && mb_model_needs_compiling(diff->model)) {
            mb_windows_add(mb_compile_wishes_add(wishes, diff->model), diff->window);
        }
    }
    const MbInspectOptions *inspect = &options->inspect;
    bool ok = mb_compiler_supply(options->compiler, inspect->project, wishes, inspect->stop, error);
    mb_foreach (MbModelDiff, diff, diffs) {
        diff->skipped = reason_to_skip(diff);
    }
    return ok;
}

bool mb_diff_compile(const MbDiffOptions *options, GError **error)
{
    g_autoptr(GArray) diffs = list_models(options, error);
    return diffs != NULL && compile(options, diffs, error);
}

/* ---- The session ---- */

/* Without the vars that built it, every batch would seem to differ. */
static void refuse_without_vars(const MbSurvey *survey, GArray *diffs)
{
    mb_foreach (MbModelDiff, diff, diffs) {
        if (diff->skipped == NULL && diff->error == NULL) {
            g_autoptr(GPtrArray) own = g_ptr_array_new();
            g_ptr_array_add(own, (void *)diff->model);
            mb_check_no_vars_lack(mb_survey_lacking_vars(survey, own), &diff->error);
        }
    }
}

static bool open_session(MbDiffSession *session, GArray *diffs, GError **error)
{
    const MbDiffLimits *limits = &session->options->limits;
    const MbInspectOptions *inspect = &session->options->inspect;
    session->deadline = limits->duration > 0 ? g_get_monotonic_time() + limits->duration : 0;
    session->allowance.bytes_left = limits->bytes;
    session->models = g_new0(MbModelState, inspect->project->models->len);
    session->survey = mb_survey_read(inspect->ledger, inspect->project, inspect->models,
                                     inspect->clock.now, error);
    if (session->survey == NULL) {
        return false;
    }
    refuse_without_vars(session->survey, diffs);
    session->compared_at = mb_diff_queue_next_turn(session->survey);
    session->queue = mb_diff_queue_new(session->survey, diffs, mb_diff_is_limited(limits));
    return true;
}

static void close_session(MbDiffSession *session)
{
    for (guint i = 0; i < session->options->inspect.project->models->len; i++) {
        mb_comparer_free(session->models[i].comparer);
        g_strfreev(session->models[i].load_stamps);
        g_strfreev(session->models[i].plain_times);
    }
    g_free(session->models);
    g_clear_pointer(&session->queue, mb_diff_queue_free);
    g_clear_pointer(&session->survey, mb_survey_free);
}

/* ---- The model as a whole ---- */

/* The batches that a diff has counted do not make an earlier count of them all a partial one. */
static bool record_counted(const MbDiffSession *session, const MbModelDiff *diff, GError **error)
{
    const MbInspectOptions *options = &session->options->inspect;
    const MbModel *model = diff->model;
    MbTime now = options->clock.now;
    MbChecked before = mb_survey_coverage(session->survey, model)->checked;
    MbChecked checked = {
        .by = model->table.checksum ? MB_CHECKED_BY_CHECKSUMS : MB_CHECKED_BY_COUNTS,
        .at = now,
        .is_partial = mb_diff_not_reached(diff) + diff->left_out[MB_LEFT_OUT_CURRENT] > 0 ||
                      diff->window.start > mb_model_writable(model, now).start ||
                      diff->window.end < mb_model_ended(model, now).end,
    };
    return (checked.is_partial && before.by != MB_CHECKED_BY_LEDGER) ||
           mb_ledger_set_checked(options->ledger, mb_series(options->project, model), checked,
                                 error);
}

static bool record_load_stamps(const MbDiffSession *session, const MbModelDiff *diff,
                               GError **error)
{
    const MbInspectOptions *options = &session->options->inspect;
    GStrv stamps = session->models[diff->model->index].load_stamps;
    g_autoptr(MbWindows) where = mb_windows_new();
    g_autofree char *detail = NULL;
    if (stamps != NULL) {
        g_autofree char *names = g_strjoinv(", ", stamps);
        bool is_one = stamps[1] == NULL;
        mb_windows_add(where, mb_model_ended(diff->model, options->clock.now));
        detail = g_strdup_printf("diff leaves out %s, which %s the time of the build; diff_ignore "
                                 "does so without a notice",
                                 names, is_one ? "holds" : "hold");
    }
    MbSearch search = {MB_NOTICE_LOAD_STAMP, diff->window, where, detail, options->clock.now};
    return mb_ledger_set_notice(options->ledger, mb_series(options->project, diff->model), &search,
                                error);
}

static bool record_models(const MbDiffSession *session, const GArray *diffs, GError **error)
{
    bool ok = true;
    mb_foreach (const MbModelDiff, diff, diffs) {
        ok = ok && (mb_diff_compared(diff) == 0 || (record_counted(session, diff, error) &&
                                                    record_load_stamps(session, diff, error)));
    }
    return ok;
}

static bool compare_all(MbDiffSession *session, MbReader *reader, GArray *diffs, GError **error)
{
    MbLedger *ledger = session->options->inspect.ledger;
    bool is_through = mb_lanes_play(session, reader, diffs, error);
    mb_foreach (MbModelDiff, diff, diffs) {
        g_array_sort(diff->differences, mb_compare_first_member);
        g_array_sort(diff->rows, mb_compare_first_member);
    }
    GError **next_error = is_through ? error : NULL;
    return mb_ledger_begin(ledger, next_error) &&
           mb_ledger_end(ledger, record_models(session, diffs, next_error), next_error) &&
           is_through;
}

/* `listed` becomes NULL if it could not begin. */
static bool diff_with(MbDiffSession *session, MbReader *reader, GArray **listed, GError **error)
{
    bool is_open = open_session(session, *listed, error);
    bool ok = is_open && compare_all(session, reader, *listed, error);
    close_session(session);
    if (!is_open) {
        g_clear_pointer(listed, g_array_unref);
    }
    return ok;
}

bool mb_diff(const MbDiffOptions *options, GArray **diffs, GError **error)
{
    const MbInspectOptions *inspect = &options->inspect;
    g_autoptr(GArray) listed = list_models(options, error);
    if (listed == NULL || !compile(options, listed, error) ||
        !mb_compiler_record(inspect->ledger, inspect->project, inspect->models, inspect->clock.now,
                            error)) {
        return false;
    }
    g_autoptr(MbReader) reader = mb_project_reader(inspect->project, true, inspect->stop, error);
    if (reader == NULL) {
        return false;
    }
    *diffs = g_steal_pointer(&listed);
    return diff_with(&(MbDiffSession){.options = options}, reader, diffs, error);
}

bool mb_classic_look(const MbInspectOptions *inspect, MbReader *reader, MbClassicLook *look,
                     GError **error)
{
    MbDiffOptions options = {*inspect, .threads = 1, .is_of_all_time = true};
    g_autoptr(GArray) diffs = list_models(&options, error);
    if (diffs == NULL ||
        !diff_with(&(MbDiffSession){.options = &options, .look = look}, reader, &diffs, error)) {
        return false;
    }
    MbModelDiff *diff = &g_array_index(diffs, MbModelDiff, 0);
    if (diff->error != NULL) {
        return mb_fail_with(error, &diff->error);
    }
    return look->windows != NULL ||
           mb_fail(error, MB_ERROR_REFUSED, "it cannot be compared, since %s",
                   diff->skipped != NULL
                       ? diff->skipped
                       : "none of its batches that have ended is open to a repair");
}
