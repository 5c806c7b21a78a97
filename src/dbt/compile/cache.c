/* The answers of a target, in one file: {key, answers}. */
#include "mbplan/dbt/compile/compile.h"

#include "mbplan/base/json.h"
#include "mbplan/base/log.h"
#include "mbplan/base/secret.h"
#include "mbplan/dbt/process/errand.h"

#define FILE_NAME "compiled.json"

json_t *mb_compile_cache_read(const MbProject *project, const char *key)
{
    g_autofree char *folder = mb_dbt_own_folder(project);
    g_autofree char *path = g_build_filename(folder, FILE_NAME, NULL);
    json_auto_t *file = json_load_file(path, 0, NULL);
    json_t *answers = json_object_get(file, "answers");
    return g_strcmp0(mb_json_text(file, "key"), key) == 0 && json_is_object(answers)
               ? json_incref(answers)
               : json_object();
}

static bool is_worth_keeping(const json_t *answer)
{
    g_autofree char *text = json_dumps(answer, JSON_COMPACT);
    return !mb_answer_is_fleeting(answer) && text != NULL && mb_secret_variable_in(text) == NULL;
}

void mb_compile_cache_write(const MbProject *project, const char *key, json_t *answers)
{
    json_t *kept = json_object();
    const char *id = NULL;
    json_t *answer = NULL;
    json_object_foreach (answers, id, answer) {
        if (is_worth_keeping(answer)) {
            json_object_set(kept, id, answer);
        }
    }
    json_auto_t *file = json_pack("{ss so}", "key", key, "answers", kept);
    g_autofree char *text = json_dumps(file, JSON_COMPACT);
    g_autofree char *folder = mb_dbt_own_folder(project);
    g_autofree char *path = g_build_filename(folder, FILE_NAME, NULL);
    if (text == NULL || g_mkdir_with_parents(folder, 0700) != 0 ||
        !g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL)) {
        mb_log(MB_LOG_DEBUG, "could not cache the compiled SQL in %s", folder);
    }
}
