#include "mbplan/verify/reader/questions.h"

#include "mbplan/base/text.h"
#include "session_zone.h"
#include "verify/counts/layouts.h"

MbTimeout mb_model_timeout(const MbModel *model)
{
    return (MbTimeout){model->retries, model->batch_timeout};
}

/* A batch may take hours, but a catalog that is silent for minutes is in trouble. The limit is as
 * long as the outage that a driver rides out. */
MbTimeout mb_model_lookup_timeout(const MbModel *model)
{
    int64_t most = 2 * MB_MINUTE;
    int64_t limit = model->batch_timeout > 0 ? MIN(model->batch_timeout, most) : most;
    return (MbTimeout){model->retries, limit};
}

static bool receive_lookup(const MbQuestion *question, MbAnswer *answer, GError **error)
{
    if (!mb_session_zone_check(question->table, error)) {
        return false;
    }
    mb_known_columns_put(question->known_columns, question->table, answer->lookup.columns);
    mb_warn_of_layout(question->table, answer->lookup.columns);
    if (question->result != NULL) {
        *(MbLookup *)question->result = answer->lookup;
        answer->lookup = (MbLookup){0};
    }
    return true;
}

static GPtrArray *one_statement(char *statement)
{
    GPtrArray *statements = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(statements, statement);
    return statements;
}

static bool receive_ephemeral(const MbQuestion *question, MbAnswer *answer, GError **error)
{
    mb_lookup_set_kind(&answer->lookup, "ephemeral model");
    answer->lookup.columns = g_steal_pointer(&answer->columns);
    return receive_lookup(question, answer, error);
}

void mb_ask_lookup(MbReader *reader, const MbTable *table, MbTimeout timeout,
                   MbKnownColumns *known_columns, MbLookup *lookup, GError **error)
{
    g_autofree char *name = mb_relation_describe(&table->relation);
    char *doing = g_strdup_printf(table->query != NULL ? "cannot read the ephemeral model %s"
                                                       : "cannot tell whether %s exists",
                                  name);
    MbQuestion question = {MB_ASK_LOOKUP,  table,  NULL,          doing,         timeout,
                           receive_lookup, lookup, known_columns, .error = error};
    if (table->query != NULL) {
        question.ask = MB_ASK_COLUMNS;
        question.statements = one_statement(g_strdup(table->query));
        question.receive = receive_ephemeral;
    }
    mb_ask_session_zone(reader, table, timeout, error);
    mb_reader_ask(reader, question);
}

static void ask_lookups(MbReader *reader, const MbSqlModel *sql, const GPtrArray *inputs,
                        GError **error)
{
    mb_foreach_ptr (const MbInput, input, inputs) {
        mb_ask_lookup(reader, input->table, mb_model_lookup_timeout(sql->model), sql->known_columns,
                      NULL, error);
    }
}

void mb_ask_inputs(MbReader *reader, const MbSqlModel *sql, GError **error)
{
    ask_lookups(reader, sql, sql->model->inputs, error);
}

void mb_ask_gate_inputs(MbReader *reader, const MbSqlModel *sql, GError **error)
{
    ask_lookups(reader, sql, sql->model->gate_inputs, error);
}

MbQuestion mb_question_of_model(MbAsk ask, const MbModel *model, char *statement, GError **error)
{
    return (MbQuestion){ask,
                        &model->table,
                        one_statement(statement),
                        NULL,
                        mb_model_timeout(model),
                        .error = error,
                        .runs_model = true};
}

static bool receive_has_rows(const MbQuestion *question, MbAnswer *answer, GError **error)
{
    (void)error;
    *(bool *)question->result = answer->rows->height > 0;
    return true;
}

void mb_ask_has_rows(MbReader *reader, const MbTable *table, MbTimeout timeout,
                     MbKnownColumns *known_columns, bool *has_rows, GError **error)
{
    if (mb_sql_goes_by_layout(reader->dialect) &&
        !g_hash_table_contains(known_columns, table->key)) {
        /* If this fails, so does a probe that lacks a filter for it. */
        mb_ask_lookup(reader, table, timeout, known_columns, NULL, NULL);
        mb_reader_send(reader);
    }
    GPtrArray *query = one_statement(mb_sql_has_rows(reader->dialect, table, known_columns));
    mb_reader_ask(reader, (MbQuestion){MB_ASK_ROWS, table, query, NULL, timeout, receive_has_rows,
                                       has_rows, .error = error});
}

void mb_ask_yields_row(MbReader *reader, const MbModel *model, char *query, bool *yields,
                       GError **error)
{
    MbQuestion question = mb_question_of_model(MB_ASK_ROWS, model, query, error);
    question.receive = receive_has_rows;
    question.result = yields;
    mb_reader_ask(reader, question);
}

static bool receive_output(const MbQuestion *question, MbAnswer *answer, GError **error)
{
    (void)error;
    if (question->result != NULL) {
        *(GArray **)question->result = g_steal_pointer(&answer->columns);
    }
    return true;
}

void mb_ask_output(MbReader *reader, const MbSqlModel *sql, MbWindow batch, GArray **output,
                   GError **error)
{
    MbQuestion question = mb_question_of_model(MB_ASK_COLUMNS, sql->model,
                                               mb_sql_render(sql, sql->model->sql, batch), error);
    question.receive = receive_output;
    question.result = output;
    mb_reader_ask(reader, question);
}

void mb_ask_to_compile(MbReader *reader, const MbModel *model, char *query, char *doing,
                       GError **error)
{
    MbQuestion question = mb_question_of_model(MB_ASK_COLUMNS, model, query, error);
    question.receive = receive_output;
    question.doing = doing;
    mb_reader_ask(reader, question);
}

static bool receive_unreadable(const MbQuestion *question, MbAnswer *answer, GError **error)
{
    int64_t count = 0;
    bool ok = mb_rows_integer(answer->rows, 0, 0, &count, error);
    if (ok && count > 0) {
        g_autofree char *name = mb_relation_describe(&question->table->relation);
        *(char **)question->result = g_strdup_printf(
            "%s has %s whose %s cannot be read as a time, such as '%.80s', and no batch holds "
            "them; write them as 2025-03-04 07:30:00+00:00, or set event_time_type for numbers",
            name, mb_count(count, "row", "rows").text, question->table->event_time,
            mb_rows_text(answer->rows, 0, 1));
    }
    return ok;
}

void mb_ask_unreadable_times(MbReader *reader, const MbSqlModel *sql, const MbTable *table,
                             char **sentence, GError **error)
{
    char *query = g_hash_table_contains(sql->known_columns, table->key) && table->event_time != NULL
                      ? mb_sql_unreadable_times(sql->dialect, table, sql->known_columns)
                      : NULL;
    if (query != NULL) {
        mb_reader_ask(reader, (MbQuestion){MB_ASK_ROWS, table, one_statement(query), NULL,
                                           mb_model_timeout(sql->model), receive_unreadable,
                                           sentence, .error = error});
    }
}
