#include "mbplan/plan/commands/pasteable.h"

#include "mbplan/base/secret.h"
#include "mbplan/base/text.h"

static GString *start(const char *words, const MbModel *model)
{
    enum {
        USUAL_LENGTH = 200
    };
    GString *command = g_string_sized_new(USUAL_LENGTH);
    g_string_append(command, "mbplan ");
    g_string_append(command, words);
    if (model != NULL) {
        mb_text_append_flag(command, "select", model->name);
    }
    return command;
}

static void append_range(GString *command, const MbModel *model, MbWindow window)
{
    mb_text_append_flag(command, "start", mb_grid_label(&model->grid, window.start).text);
    mb_text_append_flag(command, "end", mb_grid_label(&model->grid, window.end).text);
}

void mb_pasteable_append_vars(GString *command, const char *vars)
{
    if (vars != NULL) {
        g_autofree char *word = mb_secret_shell_word(vars);
        g_string_append_printf(command, " --vars %s", word);
    }
}

static void append_run_options(GString *command, const MbInvocation *invocation)
{
    mb_pasteable_append_vars(command, invocation->vars);
    if (invocation->downstream) {
        g_string_append(command, " --downstream");
    }
    if (invocation->direct) {
        g_string_append(command, " --direct");
    }
    if (invocation->allow_create) {
        g_string_append(command, " --allow-create");
    }
    if (invocation->allow_shrink) {
        g_string_append(command, " --allow-shrink");
    }
    if (invocation->threads > 0) {
        g_string_append_printf(command, " --threads %d", invocation->threads);
    }
    if (invocation->coalesce > 0) {
        g_string_append_printf(command, " --coalesce %d", invocation->coalesce);
    }
}

static char *finish(GString *command, const MbInvocation *invocation)
{
    mb_text_append_flag(command, "target", invocation->target);
    if (invocation->ledger != NULL) {
        mb_text_append_flag(command, "ledger", invocation->ledger);
    }
    if (invocation->profiles_dir != NULL) {
        mb_text_append_flag(command, "profiles-dir", invocation->profiles_dir);
    }
    if (invocation->project_dir != NULL) {
        mb_text_append_flag(command, "project-dir", invocation->project_dir);
    }
    return g_string_free(command, FALSE);
}

char *mb_pasteable_flags(const MbInvocation *invocation)
{
    return finish(g_string_new(NULL), invocation);
}

char *mb_pasteable_command(const MbInvocation *invocation, const char *words, const MbModel *model)
{
    return finish(start(words, model), invocation);
}

/* Appends " --flag a b c". A word that starts with a dash needs the flag to itself. */
static void append_word(GString *command, const char *flag, const char *word, bool is_first)
{
    if (is_first || word[0] == '-') {
        mb_text_append_flag(command, flag, word);
    } else {
        g_autofree char *quoted = mb_text_shell_word(word);
        g_string_append_printf(command, " %s", quoted);
    }
}

static void append_names(GString *command, const char *flag, const GPtrArray *models)
{
    for (guint i = 0; i < models->len; i++) {
        append_word(command, flag, ((const MbModel *)models->pdata[i])->name, i == 0);
    }
}

static void append_selection_as_given(GString *command, const MbInvocation *invocation)
{
    for (guint i = 0; invocation->select != NULL && invocation->select[i] != NULL; i++) {
        append_word(command, "select", invocation->select[i], i == 0);
    }
    for (guint i = 0; invocation->exclude != NULL && invocation->exclude[i] != NULL; i++) {
        append_word(command, "exclude", invocation->exclude[i], i == 0);
    }
}

char *mb_pasteable_for_models(const MbInvocation *invocation, const char *words,
                              const MbSurvey *survey, const GPtrArray *models)
{
    GString *command = start(words, NULL);
    if (models->len == survey->models->len && models->len > 1) {
        append_selection_as_given(command, invocation);
    } else {
        append_names(command, "select", models);
    }
    return finish(command, invocation);
}

static char *finish_backfill(GString *command, const MbInvocation *invocation)
{
    append_run_options(command, invocation);
    g_string_append(command, " --execute");
    return finish(command, invocation);
}

static char *backfill(const MbInvocation *invocation, const MbModel *model, MbWindow window,
                      bool only_gaps, bool newest_first)
{
    GString *command = start("backfill", model);
    append_range(command, model, window);
    g_string_append(command, only_gaps ? " --only-gaps" : "");
    g_string_append(command, only_gaps && invocation->outdated ? " --outdated" : "");
    g_string_append(command, newest_first ? " --newest-first" : "");
    return finish_backfill(command, invocation);
}

/* A time without an offset is read in each model's own zone, so it serves only if they share one.
 */
static void append_bound(GString *command, const char *flag, const GPtrArray *models, MbTime time)
{
    const MbGrid *grid = &((const MbModel *)models->pdata[0])->grid;
    const MbGrid *with_boundary = NULL;
    bool share_zone = true;
    mb_foreach_ptr (const MbModel, model, models) {
        share_zone &= model->grid.zone == grid->zone;
        if (with_boundary == NULL && mb_grid_floor(&model->grid, time) == time) {
            with_boundary = &model->grid;
        }
    }
    MbTimeText text = share_zone && with_boundary != NULL ? mb_grid_label(with_boundary, time)
                                                          : mb_time_iso(time);
    mb_text_append_flag(command, flag, text.text);
}

char *mb_pasteable_joint_repair(const MbInvocation *invocation, const MbSurvey *survey,
                                const MbJointRepair *repair)
{
    const GPtrArray *selected = repair->excluded != NULL ? survey->models : repair->models;
    GString *command = start("backfill", NULL);
    if (repair->excluded != NULL) {
        append_selection_as_given(command, invocation);
        append_names(command, "exclude", repair->excluded);
    } else {
        append_names(command, "select", repair->models);
    }
    append_bound(command, "start", selected, repair->window.start);
    append_bound(command, "end", selected, repair->window.end);
    bool feeds = false;
    mb_foreach_ptr (const MbModel, model, selected) {
        feeds |= mb_model_feeds_batches(model);
    }
    g_string_append(command, feeds ? " --only-gaps --children" : " --only-gaps");
    MbInvocation joint = *invocation;
    joint.vars = invocation->vars != NULL ? invocation->vars : repair->vars;
    joint.direct = repair->is_direct;
    return finish_backfill(command, &joint);
}

/* Its gaps are repaired all together, since a part of them can raise its watermark. */
static char *backfill_classic(const MbInvocation *invocation, const MbModel *model, MbWindow window,
                              bool only_gaps)
{
    MbInvocation direct = *invocation;
    direct.direct = true;
    GString *command = start("backfill", model);
    if (!only_gaps) {
        append_range(command, model, window);
    }
    g_string_append(command, only_gaps && invocation->outdated ? " --outdated" : "");
    return finish_backfill(command, &direct);
}

static const char *vars_of(const MbInvocation *invocation, const MbProposal *proposal)
{
    return invocation->vars != NULL ? invocation->vars : proposal->vars;
}

/* All that follows the word `dbt` is dbt's, so mbplan's own flags go before it. */
static char *dbt_for_models(const MbInvocation *invocation, const char *words,
                            const GPtrArray *models, const char *proposed_vars)
{
    GString *command = g_string_new("mbplan");
    if (invocation->ledger != NULL) {
        mb_text_append_flag(command, "ledger", invocation->ledger);
    }
    g_string_append_printf(command, " dbt %s", words);
    append_names(command, "select", models);
    const char *vars = invocation->vars != NULL ? invocation->vars : proposed_vars;
    mb_pasteable_append_vars(command, vars != NULL ? vars : invocation->dbt->default_vars);
    MbInvocation for_dbt = *invocation;
    for_dbt.ledger = NULL;
    return finish(command, &for_dbt);
}

static char *through_dbt(const MbInvocation *invocation, const MbProposal *proposal,
                         const char *words)
{
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, (void *)proposal->batches.model);
    return dbt_for_models(invocation, words, alone, proposal->vars);
}

char *mb_pasteable_tests(const MbInvocation *invocation, const GPtrArray *models, const char *vars)
{
    return dbt_for_models(invocation, "test", models, vars);
}

char *mb_pasteable_dbt_refresh(const MbInvocation *invocation, const MbProposal *proposal)
{
    return through_dbt(invocation, proposal, "run --full-refresh");
}

static char *repair(const MbInvocation *invocation, const MbProposal *proposal)
{
    const MbModel *model = proposal->batches.model;
    MbInvocation decided = *invocation;
    decided.vars = vars_of(invocation, proposal);
    decided.direct = proposal->is_direct;
    decided.allow_shrink = proposal->remedy == MB_REMEDY_ALLOW_SHRINK;
    GString *command = start("backfill", proposal->upstream == NULL ? model : NULL);
    if (proposal->upstream != NULL) {
        mb_text_append_flag(command, "select", proposal->upstream);
    } else if (!mb_model_is_classic(model)) {
        append_range(command, model, proposal->batches.window);
        g_string_append(command, proposal->remedy != MB_REMEDY_STOP_WAITING ? " --only-gaps" : "");
    }
    if (!proposal->spares_children &&
        (proposal->upstream != NULL || mb_model_feeds_batches(model))) {
        g_string_append(command, " --children");
    }
    return finish_backfill(command, &decided);
}

static char *record(const MbInvocation *invocation, const MbBatches *batches, const char *status)
{
    /* A name that starts with a dash would be taken for a flag anywhere but after "--". */
    bool name_goes_last = batches->model->name[0] == '-';
    g_autofree char *name = mb_text_shell_word(batches->model->name);
    GString *command = start("record", NULL);
    if (!name_goes_last) {
        g_string_append_printf(command, " %s", name);
    }
    append_range(command, batches->model, batches->window);
    g_string_append_printf(command, " --status %s", status);
    g_autofree char *flags = finish(command, invocation);
    return name_goes_last ? g_strconcat(flags, " -- ", name, NULL) : g_steal_pointer(&flags);
}

char *mb_pasteable_record(const MbInvocation *invocation, const MbBatches *batches)
{
    return record(invocation, batches, "success");
}

char *mb_pasteable_proposal(const MbInvocation *invocation, const MbProposal *proposal)
{
    const MbModel *model = proposal->batches.model;
    if (proposal->remedy == MB_REMEDY_ACCEPT) {
        return record(invocation, &proposal->batches,
                      proposal->follows_repair
                          ? "accepted --reason 'a repair gives the same rows'"
                          : "accepted --reason 'its input no longer has these rows'");
    }
    if (proposal->remedy == MB_REMEDY_FULL_REFRESH && mb_model_is_classic(model)) {
        return mb_pasteable_dbt_refresh(invocation, proposal);
    }
    if (proposal->remedy == MB_REMEDY_FULL_REFRESH) {
        GString *command = start(model->block_creation ? "run --full-refresh --allow-create"
                                                       : "run --full-refresh",
                                 model);
        mb_pasteable_append_vars(command, vars_of(invocation, proposal));
        return finish(command, invocation);
    }
    return proposal->remedy == MB_REMEDY_TEST ? through_dbt(invocation, proposal, "test")
                                              : repair(invocation, proposal);
}

/* --only-gaps keeps the rule that a repair never wipes rows. A batch that a parent's repair feeds
 * is stale by the time its command runs, and so a gap; or else the next regular run rebuilds it. */
static bool is_planned_as_gap(const MbBatch *batch)
{
    return batch->is_repair && !batch->is_regular;
}

static guint first_batch_from(const MbStep *step, MbTime time)
{
    return mb_array_first_above(step->batches, offsetof(MbBatch, window.start), time - 1);
}

GStrv mb_pasteable_build(const MbInvocation *invocation, const MbStep *step, MbWindow window)
{
    GPtrArray *commands = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    if (step->full_refresh) {
        GString *command = start("run --full-refresh", step->model);
        append_run_options(command, invocation);
        g_ptr_array_add(commands, finish(command, invocation));
        return (GStrv)g_ptr_array_free(commands, FALSE);
    }
    guint end = first_batch_from(step, window.end);
    for (guint i = first_batch_from(step, window.start); i < end;) {
        bool only_gaps = is_planned_as_gap(mb_step_batch(step, i));
        MbWindow part = mb_step_batch(step, i)->window;
        for (; i < end && is_planned_as_gap(mb_step_batch(step, i)) == only_gaps; i++) {
            part.end = mb_step_batch(step, i)->window.end;
        }
        g_ptr_array_add(
            commands, mb_model_is_classic(step->model)
                          ? backfill_classic(invocation, step->model, part, only_gaps)
                          : backfill(invocation, step->model, part, only_gaps, step->newest_first));
    }
    return (GStrv)g_ptr_array_free(commands, FALSE);
}
