#include "mbplan/dbt/process/tail.h"

#include "mbplan/base/error.h"
#include "mbplan/base/folder.h"
#include "mbplan/dbt/process/options.h"
#include "user_log.h"

#include <stdio.h>
#include <stdlib.h>

struct MbDbtTail {
    char *folder;
    char *path;
    FILE *file;
    char *line;
    size_t capacity;
    MbUserLog user_log;
};

MbDbtTail *mb_dbt_tail_new(GStrv words, GStrv *environment, const char *log_path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    char *folder = g_dir_make_tmp("mbplan-dbt-XXXXXX", &cause);
    if (folder == NULL) {
        mb_fail(error, MB_ERROR_SYSTEM, "no folder for dbt's log: %s; check TMPDIR",
                cause->message);
        return NULL;
    }
    MbDbtTail *tail = g_new(MbDbtTail, 1);
    *tail = (MbDbtTail){
        .folder = folder,
        .path = g_build_filename(folder, "dbt.log", NULL),
        .user_log = mb_user_log_new(words, log_path),
    };
    const char *const settings[][2] = {
        {"log-path", folder},
        {"log-format-file", "json"},
        {"log-level-file", "debug"},
        {"log-file-max-bytes", "0"}, /* It is never rotated. */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        mb_dbt_flag_remove(words, settings[i][0]);
        *environment = mb_dbt_environ_set(*environment, settings[i][0], settings[i][1]);
    }
    return tail;
}

void mb_dbt_tail_free(MbDbtTail *tail)
{
    mb_folder_remove(tail->folder); /* dbt may have put other logs beside this one. */
    g_clear_pointer(&tail->file, fclose);
    mb_user_log_clear(&tail->user_log);
    g_free(tail->folder);
    g_free(tail->path);
    free(tail->line);
    g_free(tail);
}

const char *mb_dbt_tail_next(MbDbtTail *tail)
{
    if (tail->file == NULL) {
        tail->file = fopen(tail->path, "re");
    }
    if (tail->file == NULL) {
        return NULL;
    }
    clearerr(tail->file);
    ssize_t length = getline(&tail->line, &tail->capacity, tail->file);
    if (length <= 0) {
        return NULL;
    }
    if (tail->line[length - 1] != '\n') {
        fseek(tail->file, -length, SEEK_CUR); /* dbt is in the middle of it. */
        return NULL;
    }
    tail->line[length - 1] = '\0';
    mb_user_log_write(&tail->user_log, tail->line);
    return tail->line;
}

bool mb_dbt_tail_has_begun(const MbDbtTail *tail)
{
    return tail->file != NULL;
}
