#include "plan.h"

#include "mbplan/ledger/sharing.h"
#include "mbplan/plan/survey.h"
#include "mbplan/run/around_dbt/counts_before.h"
#include "mbplan/verify/reader/questions.h"

typedef struct {
    bool was_asked;
    MbLookup lookup;
    GError *error;
} Question;

static bool needs_plan(MbDbtJob job)
{
    return job.project->store.is_set && !mb_ledger_has_leases(job.ledger);
}

/* A full refresh drops every row, whatever range it then builds. */
static MbWindow at_stake(MbDbtJob job, const MbModel *model, bool has_table)
{
    MbWindow likely = mb_dbt_likely_window(model, has_table, job.launch->words, job.now);
    MbWindow whole = {model->begin, mb_grid_batch(&model->grid, job.now).end};
    return mb_dbt_will_refresh(model, job.launch->words) ? mb_window_hull(likely, whole) : likely;
}

/* Only such a model is worth a lookup. The ledger alone cannot tell a first build from a table that
 * is older than the ledger, whose rows a dead job must not make failed. */
static bool may_lack_table(MbDbtJob job, const MbModel *model)
{
    bool was_built = true;
    mb_ledger_succeeded_before(job.ledger, mb_series(job.project, model), MB_TIME_MAX, &was_built,
                               NULL);
    return !was_built;
}

/* False if the answers never came. */
static bool ask_about_tables(MbDbtJob job, const GPtrArray *models, Question *questions)
{
    static const MbTimeout brief = {0, MB_MINUTE}; /* dbt is waiting. */
    g_autoptr(MbReader) reader = mb_project_check_tables(job.project, NULL)
                                     ? mb_counts_around_dbt_reader(job.project, NULL)
                                     : NULL;
    if (reader == NULL) {
        return false;
    }
    g_autoptr(GHashTable) known_columns = mb_known_columns_new();
    for (guint i = 0; i < models->len; i++) {
        const MbModel *model = models->pdata[i];
        questions[i].was_asked = may_lack_table(job, model);
        if (questions[i].was_asked) {
            mb_ask_lookup(reader, &model->table, brief, known_columns, &questions[i].lookup,
                          &questions[i].error);
        }
    }
    return mb_reader_send_each(reader, NULL);
}

void mb_dbt_job_announce(MbDbtJob job, const GPtrArray *models)
{
    if (!needs_plan(job)) {
        return;
    }
    g_autofree Question *questions = g_new0(Question, models->len);
    bool is_answered = ask_about_tables(job, models, questions);
    for (guint i = 0; i < models->len; i++) {
        const MbModel *model = models->pdata[i];
        Question *question = &questions[i];
        bool is_new = is_answered && question->was_asked && question->error == NULL &&
                      question->lookup.found == MB_FOUND_NOTHING;
        mb_ledger_expect(job.ledger, mb_series(job.project, model), at_stake(job, model, !is_new));
        mb_lookup_clear(&question->lookup);
        g_clear_error(&question->error);
    }
    mb_ledger_announce(job.ledger, NULL);
}

void mb_dbt_job_expect_from(MbDbtJob job, const MbModel *model, MbWindow batch)
{
    if (needs_plan(job)) {
        MbWindow rest = {batch.start, MAX(batch.end, at_stake(job, model, true).end)};
        mb_ledger_expect(job.ledger, mb_series(job.project, model), rest);
    }
}
