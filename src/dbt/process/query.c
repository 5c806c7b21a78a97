#include "mbplan/dbt/process/query.h"

#include "mbplan/base/error.h"
#include "mbplan/base/folder.h"
#include "mbplan/base/json.h"
#include "mbplan/base/text.h"
#include "mbplan/dbt/process/errand.h"

#include <string.h>

#define PROJECT_NAME "mbplan_reader"

static void clear_query(void *element)
{
    MbDbtQuery *query = element;
    g_free(query->call);
    json_decref(query->answer);
    g_free(query->failure);
}

GArray *mb_dbt_queries_new(void)
{
    return mb_array_new(sizeof(MbDbtQuery), clear_query);
}

/* dbt looks for the ends of blocks before Jinja reads the strings, so their signs are hidden too.
 */
void mb_jinja_append_escaped(GString *jinja, const char *text, size_t length)
{
    for (const char *at = text; at < text + length; at++) {
        if (g_ascii_iscntrl(*at) || strchr("\"\\{}%#", *at) != NULL) {
            g_string_append_printf(jinja, "\\u%04x", (unsigned)*at);
        } else {
            g_string_append_c(jinja, *at);
        }
    }
}

/* ---- Writing the project ---- */

/* The hook signs in once, before the threads do. A login that fails is then not tried for each
 * file, and one that opens a browser opens one. */
static char *project_file_for(const MbDbtProject *dbt)
{
    json_auto_t *file = json_deep_copy(dbt->project_file);
    json_auto_t *flags = json_pack("{sb}", "skip_nodes_if_on_run_start_fails", true);
    json_object_update_missing(flags, json_object_get(file, "flags"));
    json_object_update_new(file, json_pack("{ss s[s] sO}", "name", PROJECT_NAME, "on-run-start",
                                           "select 1 as one", "flags", flags));
    return json_dumps(file, JSON_INDENT(2));
}

static char *file_name(guint index)
{
    return g_strdup_printf("tests/query_%u.sql", index);
}

static bool write_project(const MbDbtProject *dbt, const char *folder, const GArray *queries,
                          GError **error)
{
    g_autoptr(GBytes) macros = g_resources_lookup_data("/mbplan/dbt/reader.sql", 0, NULL);
    g_autofree char *project_file = project_file_for(dbt);
    bool ok =
        mb_dbt_scratch_write(folder, "dbt_project.yml", project_file, error) &&
        mb_dbt_scratch_write(folder, "macros/reader.sql", g_bytes_get_data(macros, NULL), error);
    for (guint i = 0; ok && i < queries->len; i++) {
        g_autofree char *name = file_name(i);
        g_autofree char *text =
            g_strconcat("{% if execute %}{{ tojson(", g_array_index(queries, MbDbtQuery, i).call,
                        ") }}{% endif %}\n", NULL);
        ok = mb_dbt_scratch_write(folder, name, text, error);
    }
    return ok;
}

/* ---- Reading the answers ---- */

/* dbt wraps the warehouse's words in lines that name mbplan's file, and those would only puzzle. */
static char *cause_in(const char *message)
{
    g_auto(GStrv) lines = g_strsplit(message, "\n", -1);
    g_autoptr(GString) cause = g_string_new(NULL);
    for (char **at = lines; *at != NULL && !g_str_has_prefix(g_strstrip(*at), "LINE "); at++) {
        if (**at != '\0' && !strstr(*at, "tests/query_") && !strstr(*at, "macros/reader.sql")) {
            g_string_append_printf(cause, "%s%s", cause->len > 0 ? " " : "", *at);
        }
    }
    return mb_text_one_line(cause->str);
}

/* Returns the failure of the hook, or NULL. */
static char *read_failures(const char *artifacts, GArray *queries)
{
    static const char prefix[] = "test." PROJECT_NAME ".query_";
    g_autofree char *path = g_build_filename(artifacts, "run_results.json", NULL);
    json_auto_t *root = json_load_file(path, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    const json_t *results = json_object_get(root, "results");
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        const char *id = mb_json_text(result, "unique_id");
        const char *message = mb_json_text(result, "message");
        if (id == NULL || message == NULL || g_strcmp0(mb_json_text(result, "status"), "error")) {
            continue;
        }
        if (!g_str_has_prefix(id, prefix)) {
            return cause_in(message);
        }
        guint64 index = g_ascii_strtoull(id + strlen(prefix), NULL, 10);
        MbDbtQuery *query =
            index < queries->len ? &g_array_index(queries, MbDbtQuery, index) : NULL;
        if (query != NULL && query->answer == NULL && query->failure == NULL) {
            query->failure = cause_in(message);
        }
    }
    return NULL;
}

static void read_answers(const char *artifacts, GArray *queries)
{
    for (guint i = 0; i < queries->len; i++) {
        g_autofree char *name = file_name(i);
        g_autofree char *path = g_build_filename(artifacts, "compiled", PROJECT_NAME, name, NULL);
        json_auto_t *answer = json_load_file(path, 0, NULL);
        g_array_index(queries, MbDbtQuery, i).answer =
            json_is_array(answer) ? json_incref(answer) : NULL;
    }
}

/* dbt's exit status cannot tell, since a query that fails makes it 1. `failure` is of that exit. */
static bool read_outcome(const char *artifacts, GArray *queries, GError **failure, GError **error)
{
    read_answers(artifacts, queries);
    g_autofree char *of_hook = read_failures(artifacts, queries);
    bool has_any = false;
    mb_foreach (MbDbtQuery, query, queries) {
        has_any |= query->answer != NULL || query->failure != NULL;
        if (query->answer == NULL && query->failure == NULL) {
            query->failure = g_strdup(*failure ? (*failure)->message : "dbt gave no answer");
        }
    }
    if (of_hook != NULL) {
        return mb_fail(error, MB_ERROR_WAREHOUSE, "%s", of_hook);
    }
    if (*failure != NULL && (!has_any || (*failure)->code == MB_ERROR_CANCELLED)) {
        return mb_fail_with(error, failure);
    }
    return has_any || mb_fail(error, MB_ERROR_SYSTEM,
                              "dbt left no answers; if it runs in a container, it cannot see "
                              "mbplan's temporary folder, so point TMPDIR at one that it can");
}

bool mb_dbt_queries_send(const MbProject *project, GArray *queries, int64_t timeout,
                         GCancellable *stop, GError **error)
{
    g_autofree char *folder = mb_dbt_scratch_folder(error);
    if (folder == NULL) {
        return false;
    }
    g_autofree char *artifacts = g_build_filename(folder, "target", NULL);
    MbDbtErrand errand = {
        .project = project,
        .words = (const char *const[]){"test", NULL},
        .project_dir = folder,
        .folder = artifacts,
        .vars = project->vars,
        .timeout = timeout,
        .stop = stop,
    };
    g_autoptr(GError) failure = NULL;
    bool ok = write_project(project->dbt, folder, queries, error);
    if (ok) {
        mb_dbt_errand_run(&errand, &failure);
        ok = read_outcome(artifacts, queries, &failure, error);
    }
    mb_folder_remove(folder);
    return ok;
}
