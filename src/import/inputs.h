/* The files that `import` reads: which they are, what each holds, and in what order. */
#pragma once

#include "mbplan/dbt/artifacts/files.h"

typedef struct {
    char *name; /* As messages show it. */
    char *path;
    bool named; /* By the user, as against found in a folder. */
    MbArtifact kind;
    MbTime began;

    /* A pipe cannot be opened twice, so it stays open, with what was read of it. */
    FILE *pipe;
    GByteArray *head;
    size_t replayed;
} MbIntake;

/* The MbIntake for these operands, or for none. Logs come last and oldest first, since an
 * invocation may go on from one rotated file into the next. */
GPtrArray *mb_intake_gather(const MbProject *project, const GPtrArray *operands, GError **error);

/* From its first byte. Open it once, and close it before `intake` is freed. */
FILE *mb_intake_open(MbIntake *intake, GError **error);
