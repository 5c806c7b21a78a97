#include "conditions.h"

#include "run/program.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"

/* As with test and grep, any higher status is an error. */
enum {
    STATUS_FOR_NOT_YET = 1
};

/* One condition, for one step. */
typedef struct {
    MbWorker *worker;
    const MbModel *model;
    const MbCondition *condition;
    GPtrArray *batches; /* The MbBatch to ask about, in time order; at least one. */
    MbSqlModel sql;
} Asking;

static void hold(MbBatch *batch, char *why)
{
    batch->status = MB_BATCH_WAITING;
    batch->error = why;
}

static void fail(const Asking *asking, MbBatch *batch, const GError *failure)
{
    g_free(batch->error);
    batch->status = MB_BATCH_FAILED;
    batch->error = g_strdup_printf("its wait_for at %s failed: %s", asking->condition->place,
                                   failure->message);
}

/* ---- inputs ---- */

/* One row that is dated years ahead would otherwise make every batch ready for good. The real clock
 * counts too, since under --now the rows may well be later than the clock. */
static MbTime latest_credible(const MbSession *session)
{
    return MAX(session->options->clock.now, g_get_real_time()) + MB_DAY;
}

static bool is_past(const Asking *asking, const MbInput *input, const MbBatch *batch, bool *is,
                    GError **error)
{
    MbWindow read = mb_model_reads(asking->model, input->before, input->after, batch->window);
    MbWindow after = {read.end, latest_credible(asking->worker->session)};
    *is = false;
    if (!mb_window_is_empty(after)) {
        mb_ask_yields_row(asking->worker->reader, asking->model,
                          mb_sql_has_rows_in(&asking->sql, input->table, after), is, error);
    }
    return mb_reader_send(asking->worker->reader);
}

/* A source that is past one batch is past all the earlier ones, so the first that it is not past
 * can be searched for. Mostly that is among the last two, which are therefore tried first. */
static bool ask_input(const Asking *asking, const MbInput *input, guint *ready, GError **error)
{
    guint low = 0;
    for (int tries = 0; low < *ready; tries++) {
        guint middle = tries < 2 ? *ready - 1 : low + (*ready - low) / 2;
        bool is = false;
        if (!is_past(asking, input, asking->batches->pdata[middle], &is, error)) {
            return false;
        }
        low = is ? middle + 1 : low;
        *ready = is ? *ready : middle;
    }
    return true;
}

static bool look_up(const Asking *asking, const MbTable *table, GError **error)
{
    MbTimeType type = MB_TIME_TYPE_UNKNOWN;
    mb_ask_lookup(asking->worker->reader, table, mb_model_lookup_timeout(asking->model),
                  asking->sql.known_columns, NULL, error);
    return mb_reader_send(asking->worker->reader) &&
           mb_sql_time_type(asking->sql.dialect, table, asking->sql.known_columns, &type, error);
}

static bool ask_inputs(const Asking *asking, GError **error)
{
    guint ready = asking->batches->len;
    mb_foreach_ptr (const MbInput, input, asking->model->inputs) {
        guint ready_before = ready;
        if (mb_input_is_awaited(input) &&
            (!look_up(asking, input->table, error) || !ask_input(asking, input, &ready, error))) {
            return false;
        }
        for (guint i = ready; i < ready_before; i++) {
            hold(asking->batches->pdata[i],
                 g_strdup_printf("%s has no row yet from after what it reads", input->table->key));
        }
    }
    return true;
}

/* ---- sql ---- */

static bool ask_query(const Asking *asking, GError **error)
{
    MbReader *reader = asking->worker->reader;
    mb_ask_gate_inputs(reader, &asking->sql, error);
    if (!mb_reader_send(reader)) {
        return false;
    }
    guint count = asking->batches->len;
    g_autofree bool *is_ready = g_new0(bool, count);
    g_autofree GError **failures = g_new0(GError *, count);
    for (guint i = 0; i < count; i++) {
        const MbBatch *batch = asking->batches->pdata[i];
        mb_ask_yields_row(reader, asking->model,
                          mb_sql_condition(&asking->sql, asking->condition, batch->window),
                          &is_ready[i], &failures[i]);
    }
    bool reached = mb_reader_send_each(reader, error);
    for (guint i = 0; i < count; i++) {
        if (reached && failures[i] != NULL) {
            fail(asking, asking->batches->pdata[i], failures[i]);
        } else if (reached && !is_ready[i]) {
            hold(asking->batches->pdata[i], g_strdup("its wait_for query returns no row"));
        }
        g_clear_error(&failures[i]);
    }
    return reached;
}

static bool ask_warehouse(Asking *asking, GError **error)
{
    if (!mb_worker_open(asking->worker, true, error)) {
        return false;
    }
    g_autoptr(GHashTable) known_columns = mb_known_columns_new();
    asking->sql = mb_sql_model(asking->worker->reader->dialect, asking->model, known_columns);
    return (asking->condition->kind == MB_CONDITION_SQL ? ask_query : ask_inputs)(asking, error);
}

/* ---- command ---- */

/* NULL unless the command starts with a word that the shell takes as it stands. */
static char *program_of(GStrv command)
{
    if (!mb_command_is_script(command)) {
        return g_strdup(command[0]);
    }
    g_auto(GStrv) parts =
        g_regex_split_simple("^\\s*([\\w./-]+)(?=\\s|$)(?!\\s*\\()", command[2], 0, 0);
    return g_strv_length(parts) > 1 ? g_strdup(parts[1]) : NULL;
}

bool mb_condition_check_command(const MbProject *project, const MbCondition *condition,
                                GError **error)
{
    GStrv command = condition->command;
    MbProgram check = {.dir = project->dir};
    if (mb_command_is_script(command)) {
        check.argv = (char *[]){command[0], (char *)"-n", command[1], command[2], NULL};
        if (!mb_program_run(&check, error)) {
            g_prefix_error(error, "the shell cannot read it: ");
            return false;
        }
    }
    g_autofree char *program = program_of(command);
    check.argv = (char *[]){
        (char *)"/bin/sh", (char *)"-c",
        (char *)"case $0 in */*) test -x \"$0\";; *) command -v -- \"$0\";; esac", program, NULL};
    return program == NULL || mb_program_run(&check, NULL) ||
           mb_fail(error, MB_ERROR_INPUT, "there is no program '%s' that can be run", program);
}

static bool ask_command(const Asking *asking, GError **error)
{
    MbWorker *worker = asking->worker;
    if (!mb_condition_check_command(worker->session->project, asking->condition, error)) {
        return false;
    }
    mb_foreach_ptr (MbBatch, batch, asking->batches) {
        g_autoptr(GError) failure = NULL;
        MbProgram program = {asking->condition->command,
                             .timeout = mb_model_lookup_timeout(asking->model).each_try};
        if (mb_program_run_for(worker, &program, asking->model, batch->window, &failure)) {
            continue;
        }
        if (failure->code == MB_ERROR_CANCELLED) {
            return mb_fail_with(error, &failure);
        }
        if (program.status == STATUS_FOR_NOT_YET) {
            hold(batch, g_strconcat("its wait_for says not yet: ", failure->message, NULL));
        } else {
            fail(asking, batch, failure);
        }
    }
    return true;
}

/* ---- All of them ---- */

/* The end of the newest batch that has been built whole, or given up. */
static MbTime settled_until(const MbSession *session, const MbModel *model)
{
    MbTime until = MB_TIME_MIN;
    mb_foreach (const MbSpan, span, mb_survey_coverage(session->survey, model)->spans) {
        MbTime whole = mb_grid_floor(&model->grid, span->window.end);
        bool counts = mb_state_is_done(span->state) ||
                      (span->state == MB_STATE_ACCEPTED && whole <= session->survey->now);
        until = counts ? whole : until;
    }
    return until;
}

static bool was_never_built(const Asking *asking, MbWindow batch)
{
    const MbSurvey *survey = asking->worker->session->survey;
    const MbSpan *span = mb_spans_find(mb_survey_coverage(survey, asking->model)->spans, batch);
    return span == NULL || (span->state == MB_STATE_WAITING && span->definition == NULL);
}

/* For a day off, no file and no flag may ever come. Once a later batch has its own, none will. But
 * one that was built may have had its file, and a rebuild without that would empty it. */
static void release_days_off(const Asking *asking)
{
    MbTime ready_until = settled_until(asking->worker->session, asking->model);
    for (guint i = asking->batches->len; i-- > 0;) {
        MbBatch *batch = asking->batches->pdata[i];
        if (batch->status == MB_BATCH_PLANNED) {
            ready_until = MAX(ready_until, batch->window.end);
        } else if (batch->status == MB_BATCH_WAITING && batch->window.end < ready_until &&
                   !mb_model_works_in(asking->model, batch->window) &&
                   was_never_built(asking, batch->window)) {
            batch->status = MB_BATCH_PLANNED;
            g_clear_pointer(&batch->error, g_free);
        }
    }
}

static bool ask(Asking *asking, GError **error)
{
    const MbReader *reader = NULL;
    g_autoptr(GError) failure = NULL;
    if (asking->condition->kind == MB_CONDITION_COMMAND) {
        ask_command(asking, &failure);
    } else {
        ask_warehouse(asking, &failure);
        reader = asking->worker->reader;
    }
    if (failure == NULL) {
        if (asking->condition->kind != MB_CONDITION_INPUTS) {
            release_days_off(asking);
        }
        return true;
    }
    if (failure->code == MB_ERROR_CANCELLED || (reader != NULL && mb_reader_is_down(reader))) {
        return mb_fail_with(error, &failure);
    }
    mb_foreach_ptr (MbBatch, batch, asking->batches) {
        fail(asking, batch, failure);
    }
    return true;
}

bool mb_conditions_ask(MbWorker *worker, const MbStep *step, GError **error)
{
    mb_foreach (const MbCondition, condition, step->model->conditions) {
        g_autoptr(GPtrArray) batches = g_ptr_array_new();
        mb_foreach (MbBatch, batch, step->batches) {
            if (batch->status == MB_BATCH_PLANNED) {
                g_ptr_array_add(batches, batch);
            }
        }
        Asking asking = {worker, step->model, condition, .batches = batches};
        if (batches->len > 0 && !ask(&asking, error)) {
            return false;
        }
    }
    return true;
}
