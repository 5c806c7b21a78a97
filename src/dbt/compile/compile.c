#include "mbplan/dbt/compile/compile.h"

#include "ways.h"

#include "mbplan/base/array.h"
#include "mbplan/base/error.h"
#include "mbplan/base/folder.h"
#include "mbplan/base/log.h"
#include "mbplan/base/text.h"
#include "mbplan/dbt/process/errand.h"
#include "mbplan/dbt/project/code_signs.h"
#include "mbplan/dbt/project/files.h"

static void copy_partial_parse(const char *from, const char *to)
{
    g_autofree char *source = g_build_filename(from, MB_DBT_PARTIAL_PARSE, NULL);
    g_autofree char *copy = g_build_filename(to, MB_DBT_PARTIAL_PARSE, NULL);
    g_autofree char *bytes = NULL;
    gsize length = 0;
    if (g_file_get_contents(source, &bytes, &length, NULL) && g_mkdir_with_parents(to, 0700) == 0) {
        g_file_set_contents_full(copy, bytes, (gssize)length, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                                 NULL);
    }
}

/* dbt has parsed the project afresh, and may have found other models than mbplan goes by. */
static bool add_identities(const GArray *wishes, const char *folder, json_t *fresh, GError **error)
{
    g_autofree char *manifest = g_build_filename(folder, "manifest.json", NULL);
    json_auto_t *identities = g_file_test(manifest, G_FILE_TEST_EXISTS)
                                  ? mb_dbt_identities(manifest, error)
                                  : json_object();
    mb_foreach (const MbCompileWish, wish, wishes) {
        const char *id = wish->model->dbt->unique_id;
        if (json_object_get(fresh, id) == NULL) {
            json_object_set_new(fresh, id,
                                json_pack("{s{ss sb}}", "query", "refusal",
                                          "dbt did not compile it", "is_fleeting", true));
        }
        json_object_set(json_object_get(fresh, id), "node", json_object_get(identities, id));
    }
    return identities != NULL;
}

static bool compile_in(const char *folder, const MbProject *project, const GArray *wishes,
                       GCancellable *stop, json_t *fresh, GError **error)
{
    g_autofree char *kept_in = mb_dbt_own_folder(project);
    copy_partial_parse(kept_in, folder);
    bool ok = (project->dbt->is_v2 ||
               mb_compile_with_module(project, wishes, folder, stop, fresh, error)) &&
              (json_object_size(fresh) > 0 ||
               mb_compile_by_flags(project, wishes, folder, stop, fresh, error)) &&
              add_identities(wishes, folder, fresh, error);
    mb_dbt_drop_parse_with_secret(project, folder);
    copy_partial_parse(folder, kept_in);
    return ok;
}

bool mb_dbt_compile(const MbProject *project, const GArray *wishes, GCancellable *stop,
                    json_t *answers, GError **error)
{
    if (!mb_dbt_is_installed(project->dbt)) {
        return mb_fail(error, MB_ERROR_SYSTEM, "dbt is not installed here");
    }
    g_autofree char *folder = mb_dbt_scratch_folder(error);
    if (folder == NULL) {
        return false;
    }
    mb_log(MB_LOG_NOTICE, "having dbt compile %s", mb_count(wishes->len, "model", "models").text);
    json_auto_t *fresh = json_object();
    bool ok = compile_in(folder, project, wishes, stop, fresh, error);
    mb_folder_remove(folder);
    return ok && json_object_update(answers, fresh) == 0;
}
