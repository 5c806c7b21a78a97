/* Reads dbt's run results and logs, JSON Lines and exports into the ledger. */
#pragma once

#include "mbplan/import/summary.h"
#include "mbplan/ledger/ledger.h"

typedef struct {
    const MbProject *project;
    const char *profiles_dir; /* Or NULL. For opening the project for another target. */
    MbTime now;
    const GPtrArray *paths; /* Files, folders and "-", as typed. It may be empty. */
    const char *ledger_path;
} MbImportOptions;

/* Imports everything or, on an error, nothing. */
MbImportSummary *mb_import(const MbImportOptions *options, GError **error);
void mb_import_summary_free(MbImportSummary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbImportSummary, mb_import_summary_free)

/* Records when dbt last ran each classic incremental model, and with which vars, if the run results
 * in its target folder are newer than the ledger. Results that cannot be read are passed over. */
bool mb_import_classic_runs(MbLedger *ledger, const MbProject *project, GError **error);
