/* How each incremental model is watched, and whether it can be compared. */
#include "mbplan/run/check/check.h"

#include "mbplan/base/array.h"
#include "mbplan/base/log.h"
#include "mbplan/verify/watch.h"

static void clear_check(void *element)
{
    MbIncrementalCheck *check = element;
    g_free(check->model);
    g_free(check->strategy);
    g_free(check->watching);
    g_free(check->not_comparable);
    g_free(check->not_direct);
}

/* Any one batch shows whether a model compiles. */
static void compile(const MbInspectOptions *options, MbCompiler *compiler)
{
    g_autoptr(GArray) wishes = mb_compile_wishes_new();
    mb_foreach_ptr (const MbModel, model, options->models) {
        if (mb_model_needs_compiling(model)) {
            mb_windows_add(mb_compile_wishes_add(wishes, model),
                           mb_grid_batch(&model->grid, model->begin));
        }
    }
    mb_compiler_supply(compiler, options->project, wishes, NULL, NULL);
}

static char *strategy_of(const MbModel *model)
{
    const char *usual = mb_model_is_classic(model) ? "default" : "microbatch";
    return g_strdup(model->dbt != NULL && model->dbt->strategy != NULL ? model->dbt->strategy
                                                                       : usual);
}

static char *describe_watching(const MbModel *model)
{
    const char *by = model->table.event_time;
    const char *how = !mb_model_is_classic(model) ? (model->observe ? "observed" : "recorded")
                      : model->dbt->is_watched    ? "observed"
                                                  : "observed from the first diff on";
    return g_strdup_printf("%s; batches of %s%s%s", how, mb_period_format(model->grid.size).text,
                           by != NULL ? " by " : "", by != NULL ? by : "");
}

static MbIncrementalCheck check_model(const MbModel *model, const char *obstacle)
{
    const MbDbtModel *dbt = model->dbt;
    const char *refusal = dbt != NULL                 ? dbt->compile_refusal
                          : mb_model_has_query(model) ? NULL
                                                      : "it is not built from SQL";
    bool is_watched = !mb_model_is_classic(model) || dbt->is_watched;
    refusal = obstacle != NULL ? obstacle : refusal;
    return (MbIncrementalCheck){
        g_strdup(model->name),
        strategy_of(model),
        is_watched,
        is_watched || refusal == NULL ? describe_watching(model) : NULL,
        g_strdup(refusal),
        refusal == NULL && dbt != NULL ? g_strdup(dbt->direct_refusal) : NULL,
    };
}

GArray *mb_check_incrementals(const MbInspectOptions *options, MbCompiler *compiler, bool unwatched,
                              bool may_look)
{
    g_autoptr(GHashTable) reasons = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GError) error = NULL;
    compile(options, compiler);
    if (may_look && !mb_classics_watch(options, unwatched, reasons, &error)) {
        mb_log(MB_LOG_WARNING, "cannot look up the classic incremental models: %s", error->message);
    }
    GArray *checks = mb_array_new(sizeof(MbIncrementalCheck), clear_check);
    mb_foreach_ptr (const MbModel, model, options->models) {
        MbIncrementalCheck check = check_model(model, g_hash_table_lookup(reasons, model->name));
        g_array_append_val(checks, check);
    }
    for (guint i = 0; unwatched && i < options->project->unwatched->len; i++) {
        const MbUnwatched *other = &g_array_index(options->project->unwatched, MbUnwatched, i);
        const char *reason = g_hash_table_lookup(reasons, other->name);
        MbIncrementalCheck check = {
            g_strdup(other->name),
            mb_model_is_classic(other->model) ? strategy_of(other->model) : NULL,
            .not_comparable = g_strdup(reason != NULL ? reason : other->reason)};
        g_array_append_val(checks, check);
    }
    return checks;
}
