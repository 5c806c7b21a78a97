#include "mbplan/run/builders.h"

#include "mbplan/dbt/process/command.h"

/* Each is in a file or a folder of its own, beside this one. */
extern const MbBuilder mb_builder_sql, mb_builder_command, mb_builder_dbt, mb_builder_direct,
    mb_builder_classic, mb_builder_classic_skipped;

static const MbBuilder tracked = {.how = "elsewhere", .show = mb_show_own_commands};

const MbBuilder *mb_builder_of(const MbModel *model)
{
    static const MbBuilder *const builders[] = {
        [MB_BUILT_ELSEWHERE] = &tracked,
        [MB_BUILT_BY_SQL] = &mb_builder_sql,
        [MB_BUILT_BY_COMMAND] = &mb_builder_command,
        [MB_BUILT_BY_DBT] = &mb_builder_dbt,
        [MB_BUILT_INCREMENTALLY] = &mb_builder_classic_skipped,
    };
    if (mb_model_is_direct(model)) {
        return mb_model_is_classic(model) ? &mb_builder_classic : &mb_builder_direct;
    }
    return builders[model->built_by];
}

char *mb_builders_remedy(const MbInvocation *invocation, const MbProposal *proposal)
{
    bool is_record =
        mb_model_is_tracked(proposal->batches.model) && proposal->remedy != MB_REMEDY_ACCEPT;
    return is_record ? mb_pasteable_record(invocation, &proposal->batches)
                     : mb_pasteable_proposal(invocation, proposal);
}

static guint place(GPtrArray *calls, guint earliest, MbStep *step, MbWindow window)
{
    const MbBuilder *builder = mb_builder_of(step->model);
    return builder->join != NULL ? builder->join(calls, earliest, step, window)
                                 : mb_calls_append(calls, step, window, false);
}

GPtrArray *mb_builders_calls(const MbPlan *plan)
{
    return mb_calls_cover(plan, place);
}

char *mb_builders_downstream_command(const MbInvocation *invocation, const MbPlan *plan)
{
    g_auto(GStrv) argv =
        plan->rebuilt_after->len > 0
            ? mb_dbt_tables_argv(plan->rebuilt_after, mb_plan_runs_tests(plan), invocation)
            : NULL;
    return argv != NULL ? mb_dbt_shell_command(argv, invocation) : NULL;
}

GStrv mb_builders_foreign_commands(const MbInvocation *invocation, const MbPlan *plan,
                                   const GPtrArray *calls)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    for (guint i = 0; i < calls->len; i++) {
        const MbCall *call = calls->pdata[i];
        const MbStep *step = call->steps->pdata[0];
        const MbBuilder *builder = mb_builder_of(step->model);
        g_auto(GStrv) commands =
            builder->program != NULL ? builder->show(invocation, calls, step, call->window) : NULL;
        if (commands != NULL) {
            g_strv_builder_addv(all, (const char **)commands);
        }
    }
    g_autofree char *last = mb_builders_downstream_command(invocation, plan);
    if (last != NULL) {
        g_strv_builder_add(all, last);
    }
    return g_strv_builder_end(all);
}
