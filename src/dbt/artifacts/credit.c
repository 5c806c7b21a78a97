#include "credit.h"

#include "mbplan/base/digest.h"
#include "mbplan/time/parse.h"

#include <string.h>

enum {
    SQL_HASH_DIGITS = 16
};

/* ---- Reading dbt's values ---- */

bool mb_dbt_time(const char *text, MbTime *time)
{
    return text != NULL && mb_time_parse_absolute(text, mb_zone_utc(), time, NULL);
}

bool mb_dbt_same_name(const char *a, const char *b)
{
    static const char quotes[] = "\"`";
    if (a == NULL || b == NULL) {
        return false;
    }
    for (;; a++, b++) {
        a += strspn(a, quotes);
        b += strspn(b, quotes);
        if (*a != *b || *a == '\0') {
            return *a == *b;
        }
    }
}

/* ---- Whose work it is ---- */

void mb_credit_remark(const MbDbtListener *listener, MbRemark remark, const char *subject)
{
    if (listener->remark != NULL) {
        listener->remark(remark, subject, listener->context);
    }
}

const MbModel *mb_credit_model(const MbDbtListener *listener, const char *unique_id)
{
    const MbDbtProject *dbt = listener->project->dbt;
    return dbt != NULL && unique_id != NULL ? g_hash_table_lookup(dbt->models_by_id, unique_id)
                                            : NULL;
}

const MbModel *mb_credit_unbatched(const MbDbtListener *listener, const char *unique_id)
{
    const MbDbtProject *dbt = listener->project->dbt;
    return dbt != NULL && unique_id != NULL ? g_hash_table_lookup(dbt->unbatched_by_id, unique_id)
                                            : NULL;
}

bool mb_credit_is_ours(const MbDbtListener *listener, const MbModel *model,
                       const char *relation_name)
{
    if (mb_dbt_same_name(relation_name, model->dbt->relation_name)) {
        return true;
    }
    g_autofree char *subject = g_strdup_printf(
        "%s in %s", model->name, relation_name != NULL ? relation_name : "an unnamed table");
    mb_credit_remark(listener, MB_REMARK_OTHER_TABLE, subject);
    return false;
}

/* ---- Entries ---- */

bool mb_build_is_refresh(const MbDbtBuild *build)
{
    MbRefresh config = build->model->full_refresh;
    return config == MB_REFRESH_ON_REQUEST ? build->flags.full_refresh
                                           : config == MB_REFRESH_ALWAYS;
}

void mb_build_remark(const MbDbtBuild *build, MbRemark remark)
{
    mb_credit_remark(build->listener, remark, build->model->name);
}

/* What is hashed must never change, or artifacts that were imported before would count again. */
static int64_t uid_of(const MbDbtBuild *build, MbWindow window)
{
    g_autofree char *name =
        g_strdup_printf("%s %s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT, build->invocation_id,
                        build->model->dbt->unique_id, window.start, window.end);
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(hash, (const guchar *)name, -1);
    return (int64_t)mb_digest_number(hash) | 1; /* Never 0. */
}

MbEntry *mb_build_entry(const MbDbtBuild *build, MbWindow window, MbEntryStatus status)
{
    MbEntry *entry = mb_entry_new(window, status, MB_ORIGIN_DBT, build->as_of);
    entry->uid = uid_of(build, window);
    entry->regular = !build->flags.ranged && !build->flags.sample && !mb_build_is_refresh(build);
    entry->job = g_strdup(build->invocation_id);
    if (build->checksum != NULL && strspn(build->checksum, "0123456789abcdef") >= SQL_HASH_DIGITS) {
        entry->sql_hash = g_strndup(build->checksum, SQL_HASH_DIGITS);
    }
    /* Other code may differ only by a comment, so its definition is not known. */
    if (entry->sql_hash != NULL && g_strcmp0(entry->sql_hash, build->model->sql_hash) == 0) {
        entry->definition = build->model->definition;
    }
    return entry;
}

bool mb_credit_batch(const MbDbtBuild *build, MbEntry *entry, GError **error)
{
    if (mb_window_is_empty(entry->window)) {
        mb_build_remark(build, MB_REMARK_EMPTY_WINDOW);
        return true;
    }
    if (entry->status == MB_ENTRY_SUCCESS && (build->flags.empty || build->flags.sample)) {
        mb_build_remark(build, MB_REMARK_EMPTY_OR_SAMPLE);
        entry->status = MB_ENTRY_FAILED;
        entry->rows_affected = MB_UNKNOWN;
        entry->note = g_strdup_printf("dbt ran it with %s, which may have erased rows",
                                      build->flags.empty ? "--empty" : "--sample");
    }
    return build->listener->sink(build->model, entry, build->listener->context, error);
}

bool mb_credit_void(const MbDbtBuild *build, MbTime started, GError **error)
{
    MbDbtBuild before = *build;
    before.as_of = started - 1;
    g_autoptr(MbEntry) entry = mb_build_entry(&before, MB_ALL_TIME, MB_ENTRY_VOID);
    entry->regular = build->flags.known && !mb_build_is_refresh(build);
    return build->listener->sink(build->model, entry, build->listener->context, error);
}

/* ---- The rest of a run ---- */

bool mb_credit_start(const MbDbtBuild *build, GError **error)
{
    const MbDbtListener *listener = build->listener;
    return listener->started == NULL ||
           listener->started(&(MbDbtStart){build->model, build->flags, build->as_of, false},
                             listener->context, error);
}

bool mb_credit_batchless(const MbDbtListener *listener, MbDbtStart start, const char *relation_name,
                         GError **error)
{
    return listener->started == NULL || start.model == NULL ||
           (start.model->dbt->batch_size == NULL && !mb_model_reads_vars(start.model) &&
            !mb_model_may_be_watched(start.model)) ||
           !mb_dbt_same_name(relation_name, start.model->dbt->relation_name) ||
           listener->started(&start, listener->context, error);
}

/* A test that cannot run holds the children back in dbt, as one that fails does. */
bool mb_credit_test(const MbDbtListener *listener, MbDbtFlags flags, const char *test_id,
                    const char *status, MbTime at, GError **error)
{
    static const char *const results[] = {"pass", "warn", "fail", "error", NULL};
    const MbDbtProject *dbt = listener->project->dbt;
    const MbDbtTest *test = dbt && test_id ? g_hash_table_lookup(dbt->tests, test_id) : NULL;
    if (test == NULL || listener->tested == NULL || status == NULL ||
        !g_strv_contains(results, status)) {
        return true;
    }
    bool failed =
        !test->only_warns && (g_str_equal(status, "fail") || g_str_equal(status, "error"));
    return listener->tested(&(MbDbtTestResult){test, failed, flags.tests, at}, listener->context,
                            error);
}
