/* The files that `import` reads: which they are, what each holds, and in what order. */
#pragma once

#include "mbplan/dbt/artifacts/files.h"

typedef struct {
    char *name; /* As messages show it. */
    char *path;
    bool named; /* By the user, as against found in a folder. */
    MbArtifact kind;
    MbTime began; /* A JSON log's first event; else MB_TIME_MIN. */

    /* A pipe cannot be opened twice, so it stays open, with what was read of it. */
    FILE *pipe;
    GByteArray *head;
    size_t replayed;
} MbImportFile;

/* The MbImportFile for these paths. With none, they are a dbt project's latest results and its
 * logs, or else standard input. Logs come last and oldest first, since an invocation may go on
 * from one rotated file into the next. */
GPtrArray *mb_import_files_find(const MbProject *project, const GPtrArray *paths, GError **error);

/* Whether it is something that can be imported. */
static inline bool mb_import_file_is_usable(const MbImportFile *file)
{
    return file->kind != MB_ARTIFACT_UNKNOWN && file->kind != MB_ARTIFACT_OTHER;
}

/* From its first byte. Open it once, and close it before `file` is freed. */
FILE *mb_import_file_open(MbImportFile *file, GError **error);
