/* dbt cannot build one window of a classic incremental model. So without --direct its batches are
 * skipped, which holds their children back. */
#include "mbplan/base/log.h"
#include "mbplan/base/text.h"
#include "run/session.h"

static bool warn(MbWorker *worker, const MbStep *step, GError **error)
{
    (void)error;
    const MbSession *session = worker->session;
    g_autoptr(GString) command = g_string_new("mbplan backfill");
    mb_text_append_flag(command, "select", step->model->name);
    mb_log(
        MB_LOG_WARNING,
        "%s: skipped %s, since dbt cannot rebuild part of a classic incremental model; to repair "
        "it: %s --children --direct --execute%s",
        step->model->name, mb_count(step->batches->len, "batch", "batches").text, command->str,
        session->options->target_flags);
    session->plan->leaves_gaps |= step->fed_batches < step->batches->len;
    return true;
}

static bool skip(MbWorker *worker, const MbTask *tasks, guint count, GError **error)
{
    (void)worker, (void)error;
    for (const MbTask *task = tasks; task < tasks + count; task++) {
        for (guint i = 0; i < task->count; i++) {
            MbBatch *batch = mb_task_batch(task, i);
            batch->status = MB_BATCH_SKIPPED;
            batch->error = g_strdup("only --direct repairs a classic incremental model");
        }
    }
    return true;
}

const MbBuilder mb_builder_classic_skipped = {
    .how = "only with --direct",
    .show = mb_show_own_commands,
    .takes_ranges = true,
    .prepare = warn,
    .build = skip,
};
