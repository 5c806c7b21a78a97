/* It takes two rounds of questions: every table is looked up, and then whatever can be asked of
 * those that are there. Audits and conditions add a third. */
#include "mbplan/run/check/check.h"

#include "run/guards/creation.h"
#include "run/waiting/conditions.h"

#include "mbplan/base/error.h"
#include "mbplan/run/builders.h"
#include "mbplan/verify/counts/audits.h"
#include "mbplan/verify/reader/choose.h"
#include "mbplan/verify/reader/questions.h"

/* A table on its way to its MbTableCheck. */
typedef struct {
    MbTableCheck check;
    const MbModel *asker; /* The model itself, or the first that reads the table. */
    MbLookup lookup;
    GArray *output; /* What the model's query yields, if it was compiled. */
    GError *compile_error;
} Table;

typedef struct {
    const MbSurvey *survey;
    const char *target_flags;
    MbReader *reader;
    MbKnownColumns *known_columns;
    GHashTable *seen;  /* MbTable */
    GPtrArray *tables; /* Table */
} Checker;

static void clear_check(void *element)
{
    MbTableCheck *check = element;
    g_clear_error(&check->problem);
    g_free(check->remark);
}

static void look_up(Checker *checker, const MbModel *asker, const MbTable *of, const MbModel *model)
{
    if (g_hash_table_add(checker->seen, (void *)of) || model != NULL) {
        Table *table = g_new(Table, 1);
        *table = (Table){.check = {of, model, .presence = "unknown"}, .asker = asker};
        g_ptr_array_add(checker->tables, table);
        mb_ask_lookup(checker->reader, of, mb_model_lookup_timeout(asker), checker->known_columns,
                      &table->lookup, &table->check.problem);
    }
}

static void look_up_for(Checker *checker, const MbModel *model)
{
    for (guint i = 0; i < model->inputs->len; i++) {
        look_up(checker, model, ((const MbInput *)model->inputs->pdata[i])->table, NULL);
    }
    for (guint i = 0; model->sql != NULL && i < model->read_whole->len; i++) {
        look_up(checker, model, model->read_whole->pdata[i], NULL);
    }
    g_autoptr(GPtrArray) gates = mb_model_gate_sql(model);
    mb_foreach_ptr (const MbGateSql, gate, gates) {
        mb_foreach (const MbPart, part, gate->template->parts) {
            if (part->table != NULL) {
                look_up(checker, model, part->table, NULL);
            }
        }
    }
    look_up(checker, model, &model->table, model);
}

static MbSqlModel sql_for(const Checker *checker, const Table *table)
{
    return mb_sql_model(checker->reader->dialect, table->asker, checker->known_columns);
}

static void check_times(Checker *checker, Table *table)
{
    MbTableCheck *check = &table->check;
    MbSqlModel sql = sql_for(checker, table);
    MbTimeType type = MB_TIME_TYPE_UNKNOWN;
    if (check->table->event_time != NULL &&
        mb_sql_time_type(sql.dialect, check->table, sql.known_columns, &type, &check->problem) &&
        mb_model_check_grain(table->asker, check->table, type, &check->problem)) {
        mb_ask_unreadable_times(checker->reader, &sql, check->table, &check->remark,
                                &check->problem);
    }
}

/* `this` is what the template's `this` stands for, or NULL. */
static bool reads_absent_table(const Checker *checker, const MbTemplate *template,
                               const MbTable *this)
{
    mb_foreach (const MbPart, part, template->parts) {
        const MbTable *table = part->kind == MB_PART_THIS ? this : part->table;
        if (table != NULL && !g_hash_table_contains(checker->known_columns, table->key)) {
            return true;
        }
    }
    return false;
}

static void check_model(Checker *checker, Table *table)
{
    MbTableCheck *check = &table->check;
    const MbModel *model = check->model;
    MbSqlModel sql = sql_for(checker, table);
    if (!mb_guard_admit(model, mb_survey_coverage(checker->survey, model), &table->lookup,
                        (MbIntent){.target_flags = checker->target_flags}, &check->problem)) {
        return;
    }
    if (table->lookup.found != MB_FOUND_NOTHING) {
        check_times(checker, table);
    } else {
        check->remark = g_strdup(mb_builder_of(model)->owns_table
                                     ? "the first run creates it"
                                     : "something else builds it, here or elsewhere");
    }
    if (check->problem == NULL && mb_builder_of(model)->uses_connection &&
        mb_sql_check(&sql, &check->problem) &&
        !reads_absent_table(checker, model->sql, &model->table)) {
        mb_ask_output(checker->reader, &sql, mb_grid_batch(&model->grid, model->begin),
                      &table->output, &table->compile_error);
    }
}

static void check_table(Checker *checker, Table *table)
{
    MbTableCheck *check = &table->check;
    if (check->problem != NULL) {
        return;
    }
    check->presence = table->lookup.found == MB_FOUND_NOTHING ? "absent" : "present";
    if (check->model != NULL) {
        check_model(checker, table);
    } else if (table->lookup.found != MB_FOUND_NOTHING) {
        check_times(checker, table);
    } else {
        mb_fail(&check->problem, MB_ERROR_REFUSED,
                "%s reads it, but it does not exist; check its schema and its name",
                table->asker->name);
    }
}

/* A table that is not there yet is checked as the query would create it. */
static void check_output(const Checker *checker, Table *table)
{
    MbSqlModel sql = sql_for(checker, table);
    const MbTable *own = table->check.table;
    if (table->compile_error != NULL) {
        g_propagate_prefixed_error(&table->check.problem, g_steal_pointer(&table->compile_error),
                                   "%s: ", table->asker->origin);
    } else if (table->output != NULL) {
        sql.output = table->output;
        mb_known_columns_put(sql.known_columns, own,
                             table->lookup.columns != NULL ? table->lookup.columns : table->output);
        mb_sql_check(&sql, &table->check.problem);
        mb_known_columns_put(sql.known_columns, own, table->lookup.columns);
    }
}

static void add_remark(MbTableCheck *check, const char *remark)
{
    g_autofree char *earlier = check->remark;
    check->remark = earlier != NULL ? g_strconcat(earlier, "; ", remark, NULL) : g_strdup(remark);
}

static void check_gates(const Checker *checker, Table *table)
{
    MbTableCheck *check = &table->check;
    const MbModel *model = check->model;
    MbSqlModel sql = sql_for(checker, table);
    MbWindow batch = mb_grid_batch(&model->grid, model->begin);
    bool has_rows = table->output != NULL || table->lookup.columns != NULL;
    bool skipped = false;
    sql.output = table->output;
    for (guint i = 0; model->table.event_time != NULL && i < model->audits->len; i++) {
        const MbTemplate *template = g_array_index(model->audits, MbAudit, i).sql.template;
        if (has_rows && (template == NULL || !reads_absent_table(checker, template, NULL))) {
            mb_ask_to_compile_audit(checker->reader, &sql, i, batch, &check->problem);
        } else {
            skipped = true;
        }
    }
    mb_foreach (const MbCondition, condition, model->conditions) {
        const MbTemplate *template = condition->sql.template;
        if (template != NULL && reads_absent_table(checker, template, &model->table)) {
            skipped = true;
        } else if (template != NULL) {
            mb_ask_to_compile(checker->reader, model, mb_sql_condition(&sql, condition, batch),
                              g_strdup_printf("%s: wait_for", condition->place), &check->problem);
        }
    }
    if (skipped) {
        add_remark(check, "an audit or a condition cannot be checked until its tables exist");
    }
    if (model->audits->len > 0 && model->table.event_time != NULL &&
        !mb_builder_of(model)->uses_connection) {
        add_remark(check, "its audits see its rows only once they are in the table");
    }
}

static GArray *conclude(const Checker *checker)
{
    GArray *checks = mb_array_new(sizeof(MbTableCheck), clear_check);
    mb_foreach_ptr (Table, table, checker->tables) {
        g_array_append_val(checks, table->check);
        mb_lookup_clear(&table->lookup);
        g_clear_pointer(&table->output, g_array_unref);
        g_clear_error(&table->compile_error);
    }
    return checks;
}

bool mb_check_commands(const MbSurvey *survey, GError **error)
{
    mb_foreach_ptr (const MbModel, model, survey->models) {
        mb_foreach (const MbCondition, condition, model->conditions) {
            g_autoptr(GError) mistake = NULL;
            if (condition->kind == MB_CONDITION_COMMAND &&
                !mb_condition_check_command(survey->project, condition, &mistake)) {
                return mb_fail(error, MB_ERROR_INPUT, "%s: wait_for: %s", condition->place,
                               mistake->message);
            }
        }
    }
    return true;
}

GArray *mb_check_tables(const MbSurvey *survey, const char *target_flags, GError **error)
{
    g_autoptr(MbReader) reader = mb_project_reader(survey->project, true, NULL, error);
    if (reader == NULL || !mb_reader_connect(reader, error)) {
        return NULL;
    }
    g_autoptr(GHashTable) known_columns = mb_known_columns_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func(g_free);
    Checker checker = {survey, target_flags, reader, known_columns, seen, tables};
    for (guint i = 0; i < survey->models->len; i++) {
        look_up_for(&checker, survey->models->pdata[i]);
    }
    bool reached = mb_reader_send_each(reader, error);
    for (guint i = 0; reached && i < tables->len; i++) {
        check_table(&checker, tables->pdata[i]);
    }
    mb_reader_send(reader);
    mb_foreach_ptr (Table, table, tables) {
        if (table->check.problem == NULL) {
            check_output(&checker, table);
        }
        if (reached && table->check.problem == NULL && table->check.model != NULL) {
            check_gates(&checker, table);
        }
    }
    mb_reader_send(reader);
    g_autoptr(GArray) checks = conclude(&checker);
    return reached ? g_steal_pointer(&checks) : NULL;
}
