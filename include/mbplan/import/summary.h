/* What an import added to the ledger, and what it passed over. */
#pragma once

#include "mbplan/dbt/artifacts/listener.h"

enum {
    MB_IMPORT_MOST_SUBJECTS = 1000 /* Of one remark. Later ones are dropped. */
};

/* What dbt's artifacts added for one model. */
typedef struct {
    const MbModel *model;
    int64_t successes;
    int64_t failures;
    int64_t resets;  /* Builds from scratch. */
    char *recreated; /* The text of that notice if the import raised it; else NULL. */
} MbImportedModel;

typedef struct {
    int64_t added;
    int64_t known;                    /* Entries that were in the ledger already. */
    GArray *models;                   /* An MbImportedModel for each of the project's models. */
    GTree *subjects[MB_REMARK_COUNT]; /* For each remark, the sorted set of what it is about. */
} MbImportSummary;

static inline bool mb_imported_any(const MbImportedModel *imported)
{
    return imported->successes + imported->failures + imported->resets > 0;
}
