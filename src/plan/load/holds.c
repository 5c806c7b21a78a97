#include "mbplan/plan/load/holds.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"
#include "mbplan/judge/staleness.h"
#include "mbplan/ledger/facts.h"
#include "mbplan/plan/batch_spans.h"
#include "mbplan/plan/range.h"
#include "mbplan/project/graph/unbatched.h"

#include <string.h>

/* ---- Tests ---- */

typedef struct {
    const MbFailedTest *failure;
    const MbDbtTest *test;
    const MbModel *table;
} Standing;

/* A failure ends when its test is removed, only warns, or is about another table. One on a table
 * without batches counts only where dbt itself held the children back for it. */
static GArray *find_standing(const MbProject *project, const GArray *failures)
{
    GArray *standing = g_array_new(FALSE, FALSE, sizeof(Standing));
    mb_foreach (const MbFailedTest, failure, failures) {
        const MbDbtTest *test = g_hash_table_lookup(project->dbt->tests, failure->test);
        for (guint i = 0; test != NULL && !test->only_warns && i < test->tables->len; i++) {
            const MbModel *table = test->tables->pdata[i];
            if (g_str_equal(table->name, failure->table) &&
                (failure->built->len > 0 || failure->in_build)) {
                g_array_append_vals(standing, &(Standing){failure, test, table}, 1);
            }
        }
    }
    return standing;
}

/* A batched model's gap has the command to paste. A plain table must first be built again. */
static char *explain_hold(const Standing *standing)
{
    const MbModel *table = standing->table;
    g_autoptr(GString) command = g_string_new("`mbplan dbt test`");
    if (table->dbt->batch_size == NULL) {
        g_string_printf(command, "`mbplan dbt %s --select %s%s`, with the job's target and vars,",
                        mb_model_is_plain_table(table) ? "build" : "test",
                        table->table.is_source ? "source:" : "", table->name);
    }
    return g_strdup_printf("the test %s has failed on %s, so nothing that reads it is built until "
                           "%s sees it pass",
                           standing->test->name, table->name, command->str);
}

static MbCoverage *coverage_of(const MbSurvey *survey, const MbModel *model)
{
    bool is_batched = mb_project_model(survey->project, model->name, NULL) != NULL;
    return is_batched ? survey->coverages->pdata[model->index] : NULL;
}

static void mark_test(const MbSurvey *survey, const Standing *standing)
{
    const MbFailedTest *failure = standing->failure;
    MbCoverage *own = coverage_of(survey, standing->table);
    g_autofree char *note = g_strdup_printf("the test %s failed", standing->test->name);
    for (guint i = 0; own != NULL && i < failure->built->len; i++) {
        own->failed_tests = own->failed_tests != NULL ? own->failed_tests : mb_spans_new();
        mb_spans_fill(own->failed_tests, &(MbSpan){failure->built->at[i], MB_STATE_TEST_FAILED,
                                                   failure->at, .note = note});
    }
    g_autoptr(GPtrArray) below = mb_project_below(survey->project, standing->table);
    mb_foreach_ptr (const MbModel, model, below) {
        if (mb_survey_held_by_test(survey, model) == NULL) {
            g_hash_table_insert(survey->held_by_test, (void *)model, explain_hold(standing));
        }
    }
}

bool mb_holds_check_tests(MbLedger *ledger, const MbProject *project, const MbModel *model,
                          GError **error)
{
    g_autoptr(GArray) failures = mb_ledger_failed_tests(ledger, project->target.name, error);
    g_autoptr(GArray) all = failures != NULL ? find_standing(project, failures) : NULL;
    for (guint i = 0; all != NULL && i < all->len; i++) {
        const Standing *standing = &g_array_index(all, Standing, i);
        g_autoptr(GPtrArray) below = mb_project_below(project, standing->table);
        if (g_ptr_array_find(below, model, NULL)) {
            g_autofree char *why = explain_hold(standing);
            return mb_fail(error, MB_ERROR_REFUSED, "%s", why);
        }
    }
    return all != NULL;
}

/* ---- Tables in between ---- */

static GArray *gaps_of(const MbSurvey *survey, const MbModel *model)
{
    GArray *spans = mb_batch_spans(model, mb_survey_coverage(survey, model),
                                   mb_model_writable(model, survey->now), survey->now);
    for (guint i = spans->len; i-- > 0;) {
        if (!g_array_index(spans, MbBatchSpan, i).is_gap) {
            g_array_remove_index(spans, i);
        }
    }
    return spans;
}

/* The model's batches that read what a repair has changed in the parent, or has yet to. */
static MbWindows *find_behind(MbLedger *ledger, const MbSurvey *survey, const MbModel *model,
                              const MbParent *parent, MbWindow within, GError **error)
{
    g_autoptr(GPtrArray) entries =
        mb_ledger_entries(ledger, mb_series(survey->project, parent->model),
                          mb_model_reads(model, parent->before, parent->after, within), error);
    if (entries == NULL) {
        return NULL;
    }
    MbWindows *behind = mb_windows_new();
    mb_foreach_ptr (const MbEntry, entry, entries) {
        if (entry->status == MB_ENTRY_SUCCESS && !entry->regular && !mb_entry_only_looked(entry)) {
            mb_windows_add(behind, mb_model_fed_by(model, parent, entry->window));
        }
    }
    g_autoptr(GArray) gaps = gaps_of(survey, parent->model);
    mb_foreach (const MbBatchSpan, gap, gaps) {
        mb_windows_add(behind, mb_model_fed_by(model, parent, gap->window));
    }
    return behind;
}

/* Blocks the parts of an unbuilt or stale gap whose table in between is out of date. A late gap is
 * not blocked: that table has changed since it was built. */
static void hold_gap(GArray *held, const MbParent *parent, const MbBatchSpan *gap,
                     const MbWindows *behind)
{
    g_autofree char *advice = mb_stale_advice(parent);
    g_autofree char *why = mb_stale_obstacle(parent);
    bool is_unbuilt = gap->state == MB_STATE_MISSING || gap->state == MB_STATE_FAILED ||
                      gap->state == MB_STATE_PARTIAL || gap->state == MB_STATE_WAITING;
    if (gap->state == MB_STATE_STALE && gap->cause->note != NULL &&
        g_str_has_suffix(gap->cause->note, advice)) {
        mb_spans_fill(held, &(MbSpan){gap->window, gap->state, .note = why});
    }
    for (guint i = 0; (is_unbuilt || gap->state == MB_STATE_STALE) && i < behind->len; i++) {
        mb_spans_fill(held, &(MbSpan){mb_window_intersect(gap->window, behind->at[i]), gap->state,
                                      .note = why});
    }
}

static bool mark_obstacle(MbLedger *ledger, const MbSurvey *survey, const MbModel *model,
                          const MbParent *parent, GError **error)
{
    g_autoptr(GArray) gaps = gaps_of(survey, model);
    if (gaps->len == 0) {
        return true;
    }
    MbWindow within = mb_window_hull(g_array_index(gaps, MbBatchSpan, 0).window,
                                     g_array_index(gaps, MbBatchSpan, gaps->len - 1).window);
    g_autoptr(MbWindows) behind = find_behind(ledger, survey, model, parent, within, error);
    MbCoverage *coverage = survey->coverages->pdata[model->index];
    coverage->held = coverage->held != NULL ? coverage->held : mb_spans_new();
    for (guint i = 0; behind != NULL && i < gaps->len; i++) {
        hold_gap(coverage->held, parent, &g_array_index(gaps, MbBatchSpan, i), behind);
    }
    return behind != NULL;
}

/* ---- Parents that a repair has left wrong ---- */

static void hold_fed(MbCoverage *coverage, const GArray *gaps, const MbParent *parent, MbWindow fed)
{
    g_autofree char *why =
        g_strdup_printf("%s holds wrong rows there, and waits for a decision", parent->model->name);
    coverage->held = coverage->held != NULL ? coverage->held : mb_spans_new();
    mb_foreach (const MbBatchSpan, gap, gaps) {
        mb_spans_fill(coverage->held,
                      &(MbSpan){mb_window_intersect(gap->window, fed), gap->state, .note = why});
    }
}

static bool mark_wrong_parent(MbLedger *ledger, const MbSurvey *survey, const MbModel *model,
                              const MbParent *parent, GError **error)
{
    const MbCoverage *above = mb_survey_coverage(survey, parent->model);
    g_autoptr(MbCoverage) unselected =
        above == NULL ? mb_ledger_coverage(ledger, mb_series(survey->project, parent->model), error)
                      : NULL;
    above = above != NULL ? above : unselected;
    for (guint i = 0; above != NULL && i < above->spans->len; i++) {
        const MbSpan *span = &g_array_index(above->spans, MbSpan, i);
        if (mb_span_outlasts_repair(span)) {
            g_autoptr(GArray) gaps = gaps_of(survey, model);
            hold_fed(survey->coverages->pdata[model->index], gaps, parent,
                     mb_model_fed_by(model, parent, span->window));
        }
    }
    return above != NULL;
}

bool mb_holds_mark(MbLedger *ledger, MbSurvey *survey, GError **error)
{
    bool ok = true;
    mb_foreach_ptr (const MbModel, model, survey->models) {
        mb_foreach (const MbParent, parent, model->parents) {
            ok = ok && (!mb_stale_is_obstructed(model, parent) ||
                        mark_obstacle(ledger, survey, model, parent, error));
            ok = ok &&
                 (!parent->by_window || mark_wrong_parent(ledger, survey, model, parent, error));
        }
    }
    g_autoptr(GArray) failures =
        ok ? mb_ledger_failed_tests(ledger, survey->project->target.name, error) : NULL;
    g_autoptr(GArray) all = failures != NULL ? find_standing(survey->project, failures) : NULL;
    for (guint i = 0; all != NULL && i < all->len; i++) {
        mark_test(survey, &g_array_index(all, Standing, i));
    }
    return all != NULL;
}
