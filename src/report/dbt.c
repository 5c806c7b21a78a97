#include "mbplan/report/dbt.h"

#include "mbplan/base/text.h"

char *mb_pasteable_dbt(const MbInvocation *invocation, const MbDbtCall *call)
{
    g_auto(GStrv) argv = mb_dbt_call_argv(call, invocation->dbt, invocation->target,
                                          invocation->threads, invocation->allow_create);
    for (char **word = argv; *word != NULL; word++) {
        g_autofree char *bare = *word;
        *word = mb_text_shell_word(bare);
    }
    return g_strjoinv(" ", argv);
}

char *mb_pasteable_dbt_for(const MbInvocation *invocation, const GPtrArray *calls,
                           const MbStep *step, MbWindow window)
{
    for (guint i = 0; i < calls->len; i++) {
        const MbDbtCall *call = calls->pdata[i];
        if ((mb_window_is_empty(call->window) || mb_window_equal(call->window, window)) &&
            g_ptr_array_find(call->steps, step, NULL)) {
            return mb_dbt_takes(step) ? mb_pasteable_dbt(invocation, call) : NULL;
        }
    }
    return NULL;
}

GStrv mb_pasteable_dbt_all(const MbInvocation *invocation, const GPtrArray *calls)
{
    GPtrArray *commands = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (guint i = 0; i < calls->len; i++) {
        const MbDbtCall *call = calls->pdata[i];
        if (mb_dbt_takes(call->steps->pdata[0])) {
            g_ptr_array_add(commands, mb_pasteable_dbt(invocation, call));
        }
    }
    return (GStrv)g_ptr_array_free(commands, FALSE);
}
