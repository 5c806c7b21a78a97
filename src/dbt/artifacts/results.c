/* Reads run_results.json. Its lists of successful batches need care: those of a retry also hold
 * batches that an earlier invocation built. */
#include "credit.h"

#include "mbplan/base/error.h"
#include "mbplan/base/json.h"
#include "mbplan/base/text.h"
#include "mbplan/dbt/artifacts/files.h"

#include <string.h>

#define MODEL_PREFIX "model."

typedef struct {
    MbDbtBuild shared;      /* What its models have in common. `as_of` is when it started. */
    bool first_batch_leads; /* This dbt runs no other batch unless the first succeeds. */
} Invocation;

static bool malformed(const char *what, GError **error)
{
    return mb_fail(error, MB_ERROR_INPUT, "%s; import the run_results.json as dbt wrote it", what);
}

/* ---- Windows ---- */

static GArray *read_windows(const json_t *batches, const char *key, GError **error)
{
    const json_t *pairs = json_object_get(batches, key);
    g_autoptr(GArray) windows = g_array_new(FALSE, FALSE, sizeof(MbWindow));
    bool ok = json_is_array(pairs);
    for (size_t i = 0; ok && i < json_array_size(pairs); i++) {
        const json_t *pair = json_array_get(pairs, i);
        MbWindow window = {0};
        ok = mb_dbt_time(json_string_value(json_array_get(pair, 0)), &window.start) &&
             mb_dbt_time(json_string_value(json_array_get(pair, 1)), &window.end);
        g_array_append_val(windows, window);
    }
    if (!ok) {
        malformed("its batch_results are not lists of pairs of times", error);
        return NULL;
    }
    return g_steal_pointer(&windows);
}

static MbTime start_at(const GArray *windows, guint index)
{
    return g_array_index(windows, MbWindow, index).start;
}

/* How many of the successes a retry built itself. It lists those first, in time order, and then
 * those that it carries over, which start with the earlier try's first batch. So its own stop where
 * time first runs backwards: of March 4, 5, 1, 2 and 3, it built the first two. */
static guint count_reruns(const Invocation *invocation, const MbDbtBuild *build,
                          const json_t *result, const GArray *successes)
{
    static const char partial[] = "PARTIAL SUCCESS (";
    const char *message = mb_json_text(result, "message");
    if (successes->len == 0 || g_strcmp0(mb_json_text(result, "status"), "error") == 0) {
        return 0;
    }
    guint rising = 1;
    while (rising < successes->len &&
           start_at(successes, rising - 1) < start_at(successes, rising)) {
        rising++;
    }
    if (message != NULL && g_str_has_prefix(message, partial)) {
        guint64 stated = g_ascii_strtoull(message + strlen(partial), NULL, 10);
        return (guint)MIN(stated, rising);
    }
    if (rising > 1 && rising == successes->len && !invocation->first_batch_leads) {
        mb_build_remark(build, MB_REMARK_UNCLEAR_RETRY);
        return 1;
    }
    return rising;
}

/* Keeps the first `reruns` successes, less any that come again later: a retry that was halted lists
 * the batches that it carries over both among its own and after them. */
static void keep_reruns(GArray *successes, guint reruns)
{
    guint carried_count = successes->len - reruns;
    MbWindow *carried = &g_array_index(successes, MbWindow, reruns);
    qsort(carried, carried_count, sizeof *carried, mb_compare_first_member);
    guint kept = 0;
    for (guint i = 0; i < reruns; i++) {
        MbWindow window = g_array_index(successes, MbWindow, i);
        if (bsearch(&window, carried, carried_count, sizeof window, mb_compare_first_member) ==
            NULL) {
            g_array_index(successes, MbWindow, kept++) = window;
        }
    }
    g_array_set_size(successes, kept);
}

/* ---- One model ---- */

/* The results do not say that a run found no table. It shows in that the run started at `begin`,
 * and had more batches than the lookback asks for. */
static bool found_no_table(const MbDbtBuild *build, const GArray *successes, const GArray *failures)
{
    const MbDbtModel *model = build->model->dbt;
    MbWindow first = g_array_index(successes, MbWindow, 0);
    return !build->flags.ranged && !build->flags.sample && first.start <= model->begin &&
           model->begin < first.end && successes->len + failures->len > (guint)model->lookback + 1;
}

static bool credit_all(const MbDbtBuild *build, const GArray *windows, MbEntryStatus status,
                       GError **error)
{
    mb_foreach (const MbWindow, window, windows) {
        g_autoptr(MbEntry) entry = mb_build_entry(build, *window, status);
        if (status == MB_ENTRY_FAILED) {
            entry->note = g_strdup("dbt lists it as failed; the error is in dbt's log");
        }
        if (!mb_credit_batch(build, entry, error)) {
            return false;
        }
    }
    return true;
}

static bool credit_batches(const Invocation *invocation, const MbDbtBuild *build,
                           const json_t *result, GError **error)
{
    const json_t *batches = json_object_get(result, "batch_results");
    g_autoptr(GArray) successes = read_windows(batches, "successful", error);
    g_autoptr(GArray) failures = successes != NULL ? read_windows(batches, "failed", error) : NULL;
    if (failures == NULL) {
        return false;
    }
    guint listed = successes->len;
    guint reruns = build->flags.retry ? count_reruns(invocation, build, result, successes) : listed;
    if (reruns < listed) {
        mb_build_remark(build, MB_REMARK_CARRIED_OVER);
        keep_reruns(successes, reruns);
    }
    g_array_sort(successes, mb_compare_first_member);
    g_array_sort(failures, mb_compare_first_member);

    /* It is the first batch that replaces the table. */
    bool is_refresh = mb_build_is_refresh(build);
    bool first_succeeded = successes->len > 0 &&
                           (failures->len == 0 || start_at(successes, 0) < start_at(failures, 0));
    if (is_refresh && successes->len == 0 && failures->len > 0) {
        mb_build_remark(build, MB_REMARK_FAILED_REFRESH);
        g_array_set_size(failures, 1); /* The rest were never tried. */
    }
    bool replaced = first_succeeded && (is_refresh || found_no_table(build, successes, failures));
    return (!replaced || mb_credit_void(build, build->as_of, error)) &&
           credit_all(build, successes, MB_ENTRY_SUCCESS, error) &&
           credit_all(build, failures, MB_ENTRY_FAILED, error);
}

static MbTime start_of(const Invocation *invocation, const json_t *result)
{
    const json_t *timing = json_object_get(result, "timing");
    MbTime earliest = MB_TIME_MAX;
    for (size_t i = 0; i < json_array_size(timing); i++) {
        MbTime time = 0;
        if (mb_dbt_time(mb_json_text(json_array_get(timing, i), "started_at"), &time)) {
            earliest = MIN(earliest, time);
        }
    }
    return earliest != MB_TIME_MAX ? earliest : invocation->shared.as_of;
}

/* Only its SQL says which target a test ran on. */
static bool tests_this_target(const MbProject *project, const char *id, const json_t *result)
{
    const MbDbtTest *test = g_hash_table_lookup(project->dbt->tests, id);
    const char *sql = mb_json_text(result, "compiled_code");
    bool names_all = test != NULL && sql != NULL;
    for (guint i = 0; names_all && i < test->tables->len; i++) {
        const char *relation = ((const MbModel *)test->tables->pdata[i])->dbt->relation_name;
        names_all = relation == NULL || strstr(sql, relation) != NULL;
    }
    return names_all;
}

static bool credit_tests(const Invocation *invocation, const json_t *results, GError **error)
{
    const MbDbtListener *listener = invocation->shared.listener;
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        const char *id = mb_json_text(result, "unique_id");
        ok = id == NULL || !tests_this_target(listener->project, id, result) ||
             mb_credit_test(listener, invocation->shared.flags, id, mb_json_text(result, "status"),
                            start_of(invocation, result), error);
    }
    return ok;
}

static bool credit_result(const Invocation *invocation, const json_t *result, GError **error)
{
    const MbDbtListener *listener = invocation->shared.listener;
    const char *id = mb_json_text(result, "unique_id");
    const char *status = mb_json_text(result, "status");
    if (id == NULL || status == NULL) {
        return malformed("a result has no unique_id or no status", error);
    }
    if (!g_str_has_prefix(id, MODEL_PREFIX)) {
        return true;
    }
    const MbModel *model = mb_credit_model(listener, id);
    bool has_batches = json_is_object(json_object_get(result, "batch_results"));
    if (model == NULL) {
        mb_credit_remark(listener, MB_REMARK_NOT_BATCHED, id + strlen(MODEL_PREFIX));
        MbDbtStart start = {mb_credit_unbatched(listener, id), invocation->shared.flags,
                            start_of(invocation, result), g_str_equal(status, "skipped")};
        return start.at == MB_TIME_MIN ||
               mb_credit_batchless(listener, start, mb_json_text(result, "relation_name"), error);
    }
    if (!has_batches && g_str_equal(status, "skipped")) {
        mb_credit_remark(listener, MB_REMARK_SKIPPED, model->name);
        return true;
    }
    if (!mb_credit_is_ours(listener, model, mb_json_text(result, "relation_name"))) {
        return true;
    }
    MbDbtBuild build = invocation->shared;
    build.model = model;
    build.as_of = start_of(invocation, result);
    if (build.as_of == MB_TIME_MIN) {
        return malformed("it does not say when dbt ran", error);
    }
    if (has_batches) {
        return mb_credit_start(&build, error) && credit_batches(invocation, &build, result, error);
    }
    mb_build_remark(&build, MB_REMARK_NO_BATCHES);
    return !g_str_equal(status, "success") || !mb_build_is_refresh(&build) ||
           mb_credit_void(&build, build.as_of, error);
}

/* ---- The file ---- */

static MbTime invocation_start(const json_t *root)
{
    const json_t *metadata = json_object_get(root, "metadata");
    double elapsed = json_number_value(json_object_get(root, "elapsed_time"));
    MbTime time = 0;
    if (mb_dbt_time(mb_json_text(metadata, "invocation_started_at"), &time)) {
        return time;
    }
    return mb_dbt_time(mb_json_text(metadata, "generated_at"), &time)
               ? time - (MbTime)(CLAMP(elapsed, 0, G_MAXINT) * MB_SECOND)
               : MB_TIME_MIN;
}

static bool has_package_of(const MbProject *project, const char *id)
{
    size_t length = strlen(MODEL_PREFIX) + strcspn(id + strlen(MODEL_PREFIX), ".") + 1;
    mb_foreach_ptr (const MbModel, model, project->models) {
        if (model->dbt != NULL && strncmp(model->dbt->unique_id, id, length) == 0) {
            return true;
        }
    }
    return false;
}

/* A microbatch model's id, if the results have such models and none of their packages is known.
 * A model that is left out for a bad setting is known too, though it is not among the project's. */
static const char *foreign_model(const MbDbtListener *listener, const json_t *results)
{
    const char *foreign = NULL;
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        const char *id = mb_json_text(result, "unique_id");
        if (id == NULL || !g_str_has_prefix(id, MODEL_PREFIX)) {
            continue;
        }
        if (has_package_of(listener->project, id) || mb_credit_unbatched(listener, id) != NULL) {
            return NULL;
        }
        foreign = json_is_object(json_object_get(result, "batch_results")) ? id : foreign;
    }
    return foreign;
}

static bool credit_file(const MbDbtListener *listener, const json_t *root, bool *is_foreign,
                        GError **error)
{
    const json_t *metadata = json_object_get(root, "metadata");
    const json_t *args = json_object_get(root, "args");
    const json_t *results = json_object_get(root, "results");
    const char *version = mb_json_text(metadata, "dbt_version");
    const char *which = mb_json_text(args, "which");
    Invocation invocation = {
        .shared = {listener, .invocation_id = mb_json_text(metadata, "invocation_id"),
                   .flags = mb_dbt_flags_of_args(args), .as_of = invocation_start(root)},
        .first_batch_leads = version != NULL && !g_str_has_prefix(version, "1.9."),
    };
    if (invocation.shared.invocation_id == NULL || which == NULL || !json_is_array(results)) {
        return malformed("it lacks metadata.invocation_id, args.which or results", error);
    }
    const char *foreign = foreign_model(listener, results);
    *is_foreign = foreign != NULL;
    if (foreign != NULL) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "it is from another dbt project, which has %s; import it there", foreign);
    }
    if (!credit_tests(&invocation, results, error)) {
        return false;
    }
    if (!g_str_equal(which, "run") && !g_str_equal(which, "build")) {
        mb_credit_remark(listener, MB_REMARK_NO_BUILD, which);
        return true;
    }
    for (size_t i = 0; i < json_array_size(results); i++) {
        if (!credit_result(&invocation, json_array_get(results, i), error)) {
            return false;
        }
    }
    return true;
}

static void skip_byte_order_mark(FILE *in)
{
    int byte = getc(in);
    if (byte == 0xEF) {
        getc(in);
        getc(in);
    } else {
        ungetc(byte, in);
    }
}

/* A var of 3 must not come back as 3.0. So integers are read as reals only if one is too large. */
static json_t *load(FILE *in, json_error_t *problem)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char block[BUFSIZ];
    for (size_t length; (length = fread(block, 1, sizeof block, in)) > 0;) {
        g_string_append_len(text, block, (gssize)length);
    }
    json_t *root = json_loadb(text->str, text->len, JSON_ALLOW_NUL, problem);
    return root == NULL && json_error_code(problem) == json_error_numeric_overflow
               ? json_loadb(text->str, text->len, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, problem)
               : root;
}

bool mb_dbt_read_results(const MbDbtListener *listener, FILE *in, const char *shown_as,
                         bool *is_foreign, GError **error)
{
    json_error_t problem;
    skip_byte_order_mark(in);
    json_auto_t *root = load(in, &problem);
    if (root == NULL) {
        g_autofree char *cause = mb_text_one_line(problem.text);
        return mb_fail(error, MB_ERROR_INPUT,
                       "%s:%d: the run results are cut off or damaged (%s); fetch the file again",
                       shown_as, problem.line, cause);
    }
    if (!credit_file(listener, root, is_foreign, error)) {
        g_prefix_error(error, "%s: ", shown_as);
        return false;
    }
    return true;
}
