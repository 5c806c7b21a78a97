#include "mbplan/run/check.h"

#include "guard.h"
#include "mbplan/base/error.h"
#include "mbplan/verify/project_warehouse.h"

typedef struct {
    const MbSurvey *survey;
    const char *place;
    const MbDialect *dialect;
    MbWarehouse *warehouse;
    MbKnownColumns *known_columns;
    GHashTable *seen; /* MbTable */
    GArray *checks;
} Checker;

static void clear_check(void *element)
{
    MbTableCheck *check = element;
    g_clear_error(&check->problem);
    g_free(check->remark);
}

/* False if the lookup failed; the check then has its problem. */
static bool look_up(Checker *checker, const MbModel *model, MbTableCheck *check, MbLookup *lookup)
{
    g_hash_table_add(checker->seen, (void *)check->table);
    check->presence = "unknown";
    if (!mb_site_lookup(checker->warehouse, model, check->table, checker->known_columns, lookup,
                        &check->problem)) {
        return false;
    }
    check->presence = lookup->found == MB_FOUND_NOTHING ? "absent" : "present";
    return true;
}

static void check_times(Checker *checker, const MbModel *model, MbTableCheck *check)
{
    MbSqlModel sql = mb_sql_model(checker->dialect, model, checker->known_columns);
    MbTimeType type = MB_TIME_TYPE_UNKNOWN;
    if (check->table->event_time != NULL &&
        mb_sql_time_type(checker->dialect, check->table, checker->known_columns, &type,
                         &check->problem) &&
        mb_model_check_grain(model, check->table, type, &check->problem)) {
        mb_site_unreadable_times(checker->warehouse, &sql, check->table, &check->remark,
                                 &check->problem);
    }
}

static void check_input(Checker *checker, const MbModel *reader, const MbTable *table)
{
    if (g_hash_table_contains(checker->seen, table)) {
        return;
    }
    MbTableCheck check = {.table = table};
    g_auto(MbLookup) lookup = {0};
    if (look_up(checker, reader, &check, &lookup) && lookup.found == MB_FOUND_NOTHING) {
        mb_fail(&check.problem, MB_ERROR_REFUSED,
                "%s reads it, but it does not exist; check its schema and its name", reader->name);
    } else if (check.problem == NULL) {
        check_times(checker, reader, &check);
    }
    g_array_append_val(checker->checks, check);
}

static void check_reads(Checker *checker, const MbModel *model)
{
    for (guint i = 0; i < model->inputs->len; i++) {
        check_input(checker, model, ((const MbInput *)model->inputs->pdata[i])->table);
    }
    for (guint i = 0; model->sql != NULL && i < model->sql->parts->len; i++) {
        const MbPart *part = &g_array_index(model->sql->parts, MbPart, i);
        if (part->kind == MB_PART_TABLE) {
            check_input(checker, model, part->table);
        }
    }
}

static bool reads_absent_table(const Checker *checker, const MbModel *model)
{
    for (guint i = 0; i < model->sql->parts->len; i++) {
        const MbPart *part = &g_array_index(model->sql->parts, MbPart, i);
        const MbTable *table = part->kind == MB_PART_THIS ? &model->table : part->table;
        if (table != NULL && !g_hash_table_contains(checker->known_columns, table->key)) {
            return true;
        }
    }
    return false;
}

/* Has the warehouse compile the model's query, and checks what it would yield. */
static bool compile(MbWarehouse *warehouse, MbSqlModel sql, GError **error)
{
    const MbModel *model = sql.model;
    g_autoptr(GArray) output =
        mb_site_output(warehouse, &sql, mb_grid_batch(&model->grid, model->begin), error);
    if (output == NULL) {
        g_prefix_error(error, "%s: ", model->origin);
        return false;
    }
    sql.output = output;
    if (!g_hash_table_contains(sql.known_columns, model->table.key)) {
        mb_known_columns_put(sql.known_columns, &model->table, output);
        bool fits = mb_sql_check(&sql, error);
        mb_known_columns_put(sql.known_columns, &model->table, NULL);
        return fits;
    }
    return mb_sql_check(&sql, error);
}

static void judge_model(Checker *checker, MbTableCheck *check, const MbLookup *lookup)
{
    const MbModel *model = check->model;
    const MbCoverage *coverage = mb_survey_coverage(checker->survey, model);
    MbSqlModel sql = mb_sql_model(checker->dialect, model, checker->known_columns);
    if (!mb_guard_admit(model, coverage, lookup, (MbIntent){.place = checker->place},
                        &check->problem)) {
        return;
    }
    if (lookup->found != MB_FOUND_NOTHING) {
        check_times(checker, model, check);
    } else if (mb_model_owns_table(model)) {
        check->remark = g_strdup("the first run creates it");
    } else {
        check->remark = g_strdup("something else builds it, here or elsewhere");
    }
    if (check->problem == NULL && model->built_by == MB_BUILT_BY_SQL &&
        mb_sql_check(&sql, &check->problem) && !reads_absent_table(checker, model)) {
        compile(checker->warehouse, sql, &check->problem);
    }
}

GArray *mb_check_tables(const MbSurvey *survey, const char *place, GError **error)
{
    const MbDialect *dialect = mb_project_dialect(survey->project, error);
    g_autoptr(MbWarehouse) warehouse =
        dialect ? mb_project_warehouse(survey->project, true, NULL, error) : NULL;
    if (warehouse == NULL || !mb_warehouse_connect(warehouse, error)) {
        return NULL;
    }
    g_autoptr(GHashTable) known_columns = mb_known_columns_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Checker checker = {
        .survey = survey,
        .place = place,
        .dialect = dialect,
        .warehouse = warehouse,
        .known_columns = known_columns,
        .seen = seen,
        .checks = g_array_new(FALSE, FALSE, sizeof(MbTableCheck)),
    };
    g_array_set_clear_func(checker.checks, clear_check);
    for (guint i = 0; i < survey->models->len; i++) {
        const MbModel *model = survey->models->pdata[i];
        MbTableCheck check = {.table = &model->table, .model = model};
        g_auto(MbLookup) lookup = {0};
        check_reads(&checker, model);
        if (look_up(&checker, model, &check, &lookup)) {
            judge_model(&checker, &check, &lookup);
        }
        g_array_append_val(checker.checks, check);
    }
    return checker.checks;
}
