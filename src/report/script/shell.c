/* A plan as a shell script. */
#include "mbplan/report/plan.h"

#include "mbplan/base/text.h"
#include "mbplan/report/dbt.h"
#include "mbplan/report/words.h"

static void print_run(const MbPage *page, const MbStep *step, const MbBatches *batches,
                      const MbInvocation *invocation)
{
    g_autofree char *name = mb_words_model(batches->model);
    g_autofree char *range = mb_words_batches(batches->model, batches->window);
    mb_page_newline(page);
    mb_page_line(page, MB_TONE_PLAIN, "# %s: %s", name, range);
    if (batches->model->built_by == MB_BUILT_ELSEWHERE) {
        g_autofree char *record = mb_pasteable_record(invocation, batches);
        mb_page_line(page, MB_TONE_PLAIN,
                     "# It has no SQL and no command, so mbplan skips it. Once it is built:");
        mb_page_line(page, MB_TONE_PLAIN, "#   %s", record);
        return;
    }
    /* A line each, because `set -e` overlooks a failure on the left of "&&". */
    g_auto(GStrv) commands = mb_pasteable_build(invocation, step, batches->window);
    for (char **command = commands; *command != NULL; command++) {
        mb_page_verbatim(page, *command);
        mb_page_newline(page);
    }
}

static void print_dbt_preamble(const MbPage *page)
{
    static const char *const remarks[] = {
        "The ledger does not see dbt run. To have the batches recorded, write `mbplan dbt` for "
        "dbt,",
        "or `mbplan import` dbt's results after each command. `backfill --execute` records them,",
        "and first checks that each table is there and that no repair loses rows.",
        "With any of these variables, dbt would replace more than it is asked to:",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(remarks); i++) {
        mb_page_line(page, MB_TONE_PLAIN, "# %s", remarks[i]);
    }
    g_autofree char *variables = mb_dbt_hazardous_variables();
    mb_page_line(page, MB_TONE_PLAIN, "unset %s", variables);
}

static void print_dbt_call(const MbPage *page, const MbInvocation *invocation,
                           const MbDbtCall *call)
{
    mb_page_newline(page);
    for (guint i = 0; i < call->steps->len; i++) {
        const MbModel *model = ((const MbStep *)call->steps->pdata[i])->model;
        g_autofree char *name = mb_words_model(model);
        g_autofree char *range = mb_window_is_empty(call->window)
                                     ? g_strdup("from its begin")
                                     : mb_words_batches(model, call->window);
        mb_page_line(page, MB_TONE_PLAIN, "# %s: %s", name, range);
    }
    g_autoptr(GError) refusal = NULL;
    if (!mb_dbt_step_check(call->steps->pdata[0], &refusal)) {
        mb_page_line(page, MB_TONE_PLAIN, "# Left out: %s", refusal->message);
        return;
    }
    g_autofree char *command = mb_pasteable_dbt(invocation, call);
    mb_page_verbatim(page, command);
    mb_page_newline(page);
}

static void print_beside_dbt(const MbPage *page, const MbPlan *plan, const MbInvocation *invocation)
{
    g_autoptr(GPtrArray) calls = mb_dbt_calls_cover(plan);
    print_dbt_preamble(page);
    for (guint i = 0; i < calls->len; i++) {
        const MbDbtCall *call = calls->pdata[i];
        const MbStep *step = call->steps->pdata[0];
        if (step->model->built_by == MB_BUILT_BY_DBT) {
            print_dbt_call(page, invocation, call);
        } else {
            print_run(page, step, &(MbBatches){.model = step->model, .window = call->window},
                      invocation);
        }
    }
}

void mb_plan_print_shell(const MbPage *page, const MbPlan *plan, const MbInvocation *invocation,
                         const char *folder)
{
    mb_page_verbatim(page, "#!/bin/sh\n");
    mb_page_line(page, MB_TONE_PLAIN, "# %s on target %s, parents first.",
                 mb_count(plan->batches, "batch", "batches").text, invocation->target);
    mb_page_verbatim(page, "set -e\n");
    if (folder != NULL) {
        g_autofree char *word = mb_text_shell_word(folder);
        g_autofree char *change = g_strdup_printf("cd %s\n", word);
        mb_page_verbatim(page, change);
    }
    if (invocation->dbt != NULL) {
        print_beside_dbt(page, plan, invocation);
        return;
    }
    for (guint i = 0; i < plan->steps->len; i++) {
        const MbStep *step = plan->steps->pdata[i];
        g_autoptr(GArray) windows = mb_step_adjacent_batches(step);
        for (guint j = 0; j < windows->len; j++) {
            guint next = step->newest_first ? windows->len - 1 - j : j;
            print_run(page, step, &g_array_index(windows, MbBatches, next), invocation);
        }
    }
}
