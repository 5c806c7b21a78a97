#include "mbplan/verify/compiler.h"

#include "mbplan/base/array.h"
#include "mbplan/base/error.h"
#include "mbplan/base/limits.h"
#include "mbplan/base/log.h"
#include "mbplan/base/text.h"
#include "mbplan/dbt/project/files.h"
#include "mbplan/ledger/facts.h"
#include "mbplan/plan/survey.h"
#include "mbplan/verify/reader/driver.h"
#include "mbplan/verify/reader/questions.h"

#include <string.h>
#include <sys/stat.h>

struct MbCompiler {
    char *key;
    json_t *answers;     /* By unique_id. NULL until the cache is read. */
    GHashTable *checked; /* The ids of those that are known to hold now. */
    char *failure;       /* Why dbt could compile nothing, so that it is not tried again. */
};

MbCompiler *mb_compiler_new(void)
{
    MbCompiler *compiler = g_new0(MbCompiler, 1);
    compiler->checked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return compiler;
}

void mb_compiler_free(MbCompiler *compiler)
{
    g_free(compiler->key);
    json_decref(compiler->answers);
    g_hash_table_unref(compiler->checked);
    g_free(compiler->failure);
    g_free(compiler);
}

static void clear_wish(void *wish)
{
    mb_windows_free((MbWindows *)((MbCompileWish *)wish)->windows);
}

GArray *mb_compile_wishes_new(void)
{
    return mb_array_new(sizeof(MbCompileWish), clear_wish);
}

MbWindows *mb_compile_wishes_add(GArray *wishes, const MbModel *model)
{
    MbWindows *windows = mb_windows_new();
    g_array_append_vals(wishes, &(MbCompileWish){model, windows}, 1);
    return windows;
}

void mb_compiler_doubt(MbCompiler *compiler, const MbModel *model)
{
    g_hash_table_remove(compiler->checked, model->dbt->unique_id);
}

/* ---- Whether an answer still holds ---- */

/* Installing another dbt writes its program anew. */
static char *key_for(const MbProject *project)
{
    g_autofree char *files = mb_dbt_fingerprint(project);
    g_autofree char *command = g_strjoinv(" ", project->dbt->command);
    g_autofree char *program = g_find_program_in_path(project->dbt->command[0]);
    struct stat status = {0};
    if (program != NULL) {
        stat(program, &status);
    }
    g_autofree char *all = g_strdup_printf("%s\n%s\n%s\n%jd\n%s", MB_VERSION, files, command,
                                           (intmax_t)status.st_mtim.tv_sec,
                                           project->vars != NULL ? project->vars : "");
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);
}

/* `then` is as Python spells it. Where the driver spells a value otherwise, the cache just misses.
 */
static bool is_same_value(const char *then, const char *now)
{
    bool is_boolean = g_strcmp0(then, "True") == 0 || g_strcmp0(then, "False") == 0;
    return is_boolean && now != NULL && now[0] != '\0'
               ? g_ascii_strncasecmp(then, now, strlen(now)) == 0
               : g_strcmp0(then, now) == 0;
}

static bool receive_rows(const MbQuestion *question, MbAnswer *answer, GError **error)
{
    const json_t *then = question->result;
    const MbRows *now = answer->rows;
    bool is_same = json_array_size(then) == now->height;
    for (guint row = 0; is_same && row < now->height; row++) {
        const json_t *cells = json_array_get(then, row);
        is_same = json_array_size(cells) == now->width;
        for (guint column = 0; is_same && column < now->width; column++) {
            is_same = is_same_value(json_string_value(json_array_get(cells, column)),
                                    mb_rows_text(now, row, column));
        }
    }
    return is_same || mb_fail(error, MB_ERROR_WAREHOUSE, "a macro's query gives other rows now");
}

/* `reader` is NULL where asking would itself take a start of dbt. */
static bool queries_hold(MbReader *reader, const MbModel *model, const json_t *answer)
{
    json_auto_t *queries = mb_answer_queries(answer);
    if (reader == NULL) {
        return json_object_size(queries) == 0;
    }
    g_autoptr(GError) failure = NULL;
    const char *sql = NULL;
    json_t *rows = NULL;
    json_object_foreach (queries, sql, rows) {
        g_autofree char *bare = g_strstrip(g_strdup(sql));
        GPtrArray *statements = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(statements,
                        g_strndup(bare, strlen(bare) - (g_str_has_suffix(bare, ";") ? 1 : 0)));
        mb_reader_ask(reader, (MbQuestion){MB_ASK_ROWS, &model->table, statements, NULL,
                                           mb_model_timeout(model), receive_rows, rows, NULL,
                                           &failure, .runs_model = true});
    }
    if (!mb_reader_send(reader) && failure != NULL) {
        mb_log(MB_LOG_DEBUG, "%s must be compiled again: %s", model->name, failure->message);
    }
    return failure == NULL;
}

static bool holds(const MbCompiler *compiler, MbReader *reader, const MbCompileWish *wish)
{
    const char *id = wish->model->dbt->unique_id;
    const json_t *answer = json_object_get(compiler->answers, id);
    return mb_answer_covers(answer, wish) &&
           (g_hash_table_contains(compiler->checked, id) ||
            (!mb_answer_is_fleeting(answer) && queries_hold(reader, wish->model, answer)));
}

/* The connection is closed again, since dbt cannot open a DuckDB file that mbplan has open. */
static GArray *find_missing(const MbCompiler *compiler, const MbProject *project,
                            const GArray *wishes, GCancellable *stop)
{
    g_autoptr(MbReader) reader = project->dbt->connect != MB_CONNECT_DBT
                                     ? mb_project_driver_reader(project, true, stop, NULL)
                                     : NULL;
    GArray *missing = g_array_new(FALSE, FALSE, sizeof(MbCompileWish));
    mb_foreach (const MbCompileWish, wish, wishes) {
        bool can_ask = reader != NULL && !mb_reader_is_down(reader);
        if (wish->model->dbt->compile_refusal == NULL &&
            !holds(compiler, can_ask ? reader : NULL, wish)) {
            g_array_append_vals(missing, wish, 1);
        }
    }
    return missing;
}

/* ---- Supplying ---- */

static bool compile_missing(MbCompiler *compiler, const MbProject *project, const GArray *missing,
                            GCancellable *stop, GError **error)
{
    g_autoptr(GError) failure = NULL;
    mb_foreach (const MbCompileWish, wish, missing) {
        json_object_del(compiler->answers, wish->model->dbt->unique_id);
    }
    if (missing->len == 0 || compiler->failure != NULL) {
        return true;
    }
    if (mb_dbt_compile(project, missing, stop, compiler->answers, &failure)) {
        /* A file that was edited meanwhile may or may not be in the answers. */
        g_autofree char *key_now = key_for(project);
        if (g_str_equal(key_now, compiler->key)) {
            mb_compile_cache_write(project, compiler->key, compiler->answers);
        }
        return true;
    }
    compiler->failure = g_strdup(failure->message);
    return failure->code != MB_ERROR_CANCELLED || mb_fail_with(error, &failure);
}

static char *explain_no_answer(const MbCompiler *compiler, const MbModel *model)
{
    const char *why = !mb_model_is_classic(model) ? model->dbt->sql_refusal : NULL;
    return g_strdup_printf("%s%sdbt could not compile it: %s", why != NULL ? why : "",
                           why != NULL ? ", and " : "",
                           compiler->failure != NULL ? compiler->failure : "it gave no answer");
}

static void apply(MbCompiler *compiler, const MbProject *project, const MbCompileWish *wish)
{
    const MbModel *model = wish->model;
    const json_t *answer = json_object_get(compiler->answers, model->dbt->unique_id);
    g_autofree char *too_many = g_strdup_printf(
        "dbt must compile each of its batches, which mbplan does for at most %s at a time; give "
        "--start and --end",
        mb_number(MB_MAX_COMPILED_BATCHES).text);
    if (mb_answer_covers(answer, wish)) {
        mb_answer_apply(project, model, answer);
        g_hash_table_add(compiler->checked, g_strdup(model->dbt->unique_id));
    } else {
        g_autofree char *no_answer = explain_no_answer(compiler, model);
        mb_model_go_without_sql(model, answer != NULL ? too_many : no_answer);
    }
}

bool mb_compiler_supply(MbCompiler *compiler, const MbProject *project, const GArray *wishes,
                        GCancellable *stop, GError **error)
{
    if (wishes->len == 0) {
        return true;
    }
    if (compiler->answers == NULL) {
        compiler->key = key_for(project);
        compiler->answers = mb_compile_cache_read(project, compiler->key);
    }
    g_autoptr(GArray) missing = find_missing(compiler, project, wishes, stop);
    if (!compile_missing(compiler, project, missing, stop, error)) {
        return false;
    }
    mb_foreach (const MbCompileWish, wish, wishes) {
        if (wish->model->dbt->compile_refusal == NULL) {
            apply(compiler, project, wish);
        }
    }
    return true;
}

/* Compiling cannot withdraw what only a run can find. */
static bool record_refusal(MbLedger *ledger, MbSeries series, const MbModel *model, MbTime now,
                           GError **error)
{
    MbRefusal last;
    MbRefusal found = {model->dbt->direct_refusal, NULL};
    return mb_ledger_refusal(ledger, series, &last, error) &&
           ((found.reason == NULL && last.definition != NULL) ||
            mb_ledger_set_refusal(ledger, series, found, now, error));
}

static bool record_refusals(MbLedger *ledger, const MbProject *project, const GPtrArray *models,
                            MbTime now, GError **error)
{
    bool ok = true;
    mb_foreach_ptr (const MbModel, model, models) {
        const MbDbtModel *dbt = model->dbt;
        bool was_tried =
            dbt != NULL && (dbt->has_answer || (dbt->is_direct && dbt->direct_refusal != NULL));
        ok = ok &&
             (!was_tried || record_refusal(ledger, mb_series(project, model), model, now, error));
    }
    return ok;
}

bool mb_compiler_record(MbLedger *ledger, const MbProject *project, const GPtrArray *models,
                        MbTime now, GError **error)
{
    return project->dbt == NULL ||
           (mb_ledger_begin(ledger, error) &&
            mb_ledger_end(ledger, record_refusals(ledger, project, models, now, error), error));
}
