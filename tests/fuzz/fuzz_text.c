/* Text that people and dbt write. An input's first byte says what the rest is:
 *
 *   y  mbplan.yml and, after a form feed, the model `orders`
 *   o  dbt's arguments, one to a line
 *
 * Any other input is a model's code, for each of the scanners that do not evaluate it. If it
 * is JSON, it is also an answer of dbt's compiler. */
#include "fuzz.h"

#include "dialect/recursion.h"

#include "mbplan/base/array.h"
#include "mbplan/dbt/compile/answer.h"
#include "mbplan/dbt/process/options.h"
#include "mbplan/dbt/project/code_signs.h"
#include "mbplan/load/project.h"
#include "mbplan/project/code.h"
#include "mbplan/project/gates.h"
#include "mbplan/project/vars.h"
#include "mbplan/template/sql_text.h"

#include <string.h>

static char *shop;
static gsize shop_length;

void mb_fuzz_prepare(void)
{
    static const char sources[] =
        "sources: [{name: raw, tables: [{name: orders, config: {event_time: at}}]}]";
    g_autofree char *properties = mb_fuzz_scratch("own/models/sources.yml");
    g_autofree char *models = mb_fuzz_scratch("own/models");
    REQUIRE(g_mkdir_with_parents(models, 0700) == 0);
    mb_fuzz_write(properties, sources, strlen(sources));
    REQUIRE(g_file_get_contents(MB_FUZZ_FOLDER "/seeds/manifest/shop", &shop, &shop_length, NULL));
}

/* ---- Code ---- */

static bool is_subsequence(const char *part, const char *whole)
{
    for (; *whole != '\0'; whole++) {
        part += strspn(part, " ");
        part += *part == *whole;
    }
    return part[strspn(part, " ")] == '\0';
}

/* Hashes of these results decide whether a model has changed, so a comment must not count. */
static void check_code(const char *text, MbSqlSyntax syntax)
{
    g_autofree char *commented = g_strconcat("/* a */ -- b\n", text, NULL);
    g_autofree char *compact = mb_sql_text_compact(text, syntax);
    g_autofree char *compact_again = mb_sql_text_compact(commented, syntax);
    REQUIRE(is_subsequence(compact, text) && g_str_equal(compact, compact_again));

    g_autofree char *noted = g_strconcat("{# a #}", text, NULL);
    g_autoptr(MbCode) code = mb_code_from_sql(text, syntax);
    g_autoptr(MbCode) code_again = mb_code_from_sql(noted, syntax);
    REQUIRE(g_str_equal(code->text, code_again->text));
    mb_foreach_ptr (const char, name, code->printed_vars) {
        REQUIRE(g_ptr_array_find_with_equal_func(code->vars, name, g_str_equal, NULL));
    }
}

static void check_scanners(const char *text)
{
    check_code(text, (MbSqlSyntax){0});
    check_code(text, (MbSqlSyntax){.backslash_escapes = true, .line_comment = "#"});

    g_autofree char *commented = g_strconcat("# a\n\n", text, NULL);
    g_autoptr(MbCode) python = mb_code_from_python(text);
    g_autoptr(MbCode) python_again = mb_code_from_python(commented);
    REQUIRE(g_str_equal(python->text, python_again->text));

    size_t clause = mb_recursive_clause_length(text);
    REQUIRE(clause <= strlen(text) && (clause == 0 || text[clause - 1] == ')'));

    g_auto(GStrv) vars = NULL;
    mb_vars_scan(text, &vars);
    REQUIRE(vars == NULL || strstr(text, "var") != NULL);
    REQUIRE(mb_aggregation_of(text) == MB_AGGREGATION_NONE || strpbrk(text, "oO") != NULL);
    REQUIRE(!mb_aggregates_column(text, "at") || strchr(text, '(') != NULL);
}

/* ---- Settings ---- */

/* A clock that stands still on days off goes back at least as far as any other. */
static void check_calendar(const MbModel *model)
{
    const MbZone *zone = model->grid.zone;
    const MbPeriod period = {36, MB_UNIT_HOUR};
    MbTime before = mb_workdays_before(&model->calendar, period, zone, MB_FUZZ_NOW);
    REQUIRE(before <= mb_period_before(period, zone, MB_FUZZ_NOW));
    REQUIRE(mb_workdays_overlap(&model->calendar, zone, (MbWindow){before, MB_FUZZ_NOW}));
    REQUIRE(mb_workdays_before(&model->calendar, model->wait_timeout, zone, MB_FUZZ_NOW) <=
            MB_FUZZ_NOW);
}

static void check_gates(const MbModel *model)
{
    REQUIRE(model->audits->len <= MB_MOST_AUDITS);
    mb_foreach (const MbAudit, audit, model->audits) {
        REQUIRE(audit->name != NULL && audit->min_rows >= 0);
        REQUIRE((audit->kind == MB_AUDIT_SQL) == (audit->sql.template != NULL));
        REQUIRE(audit->kind > MB_AUDIT_UNIQUE || audit->columns[0] != NULL);
    }
    mb_foreach (const MbCondition, condition, model->conditions) {
        REQUIRE((condition->kind == MB_CONDITION_SQL) == (condition->sql.template != NULL));
        REQUIRE(condition->kind != MB_CONDITION_COMMAND || condition->command[0] != NULL);
    }
}

static void check_project(const char *text)
{
    g_autofree char *folder = mb_fuzz_scratch("own");
    g_autofree char *config = mb_fuzz_scratch("own/mbplan.yml");
    g_autofree char *orders = mb_fuzz_scratch("own/models/orders.sql");
    size_t length = strcspn(text, "\f");
    const char *sql = text[length] != '\0' ? text + length + 1 : "select 1";
    mb_fuzz_write(config, text, length);
    mb_fuzz_write(orders, sql, strlen(sql));
    GError *error = NULL;
    g_autoptr(MbProject) project =
        mb_project_open(folder, &(MbProjectOptions){0}, MB_FUZZ_NOW, &error);
    if (mb_fuzz_accepted(project != NULL, &error)) {
        mb_foreach_ptr (const MbModel, model, project->models) {
            REQUIRE(mb_grid_floor(&model->grid, model->begin) == model->begin);
            check_calendar(model);
            check_gates(model);
        }
    }
}

/* ---- dbt ---- */

static void check_options(const char *text)
{
    static const char *const names[] = {"target", "select", "log-path", "vars"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_auto(GStrv) words = g_strsplit(text, "\n", -1);
        const char *command = mb_dbt_subcommand(words);
        REQUIRE(command == NULL || strstr(text, command) != NULL);
        REQUIRE(mb_dbt_flag(words, names[i]) == NULL || mb_dbt_switch(words, names[i]));
        g_auto(GStrv) selection = mb_dbt_selection(words, names[i]);
        REQUIRE(selection[0] == NULL || strchr(selection[0], ' ') == NULL);
        mb_dbt_flag_remove(words, names[i]);
        REQUIRE(mb_dbt_flag(words, names[i]) == NULL);
    }
}

/* The model ends up with either its SQL or the reason why it has none. */
static void check_answer(const char *text)
{
    json_auto_t *answer = json_loads(text, 0, NULL);
    if (answer == NULL) {
        return;
    }
    g_autoptr(MbProject) project = mb_fuzz_load(shop, shop_length, NULL);
    const MbModel *model = mb_project_model(project, "orders", NULL);
    json_object_set_new(answer, "node", mb_dbt_identity(project, model));
    mb_answer_apply(project, model, answer);
    REQUIRE((model->sql == NULL) == (model->dbt->compile_refusal != NULL));
    REQUIRE((model->sql != NULL) == model->dbt->is_compiled);
}

void mb_fuzz_one(const char *bytes, size_t length)
{
    g_autofree char *text = g_strndup(length > 0 ? bytes : "", length);
    if (text[0] == 'y') {
        check_project(text + 1);
    } else if (text[0] == 'o') {
        check_options(text + 1);
    } else if (g_utf8_validate(text, -1, NULL)) {
        check_scanners(text);
        check_answer(text);
    }
}
