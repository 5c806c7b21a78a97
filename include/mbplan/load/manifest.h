/* Making sure of dbt's manifest. Every command of dbt's writes it anew, with that command's target
 * and vars, and it names neither. Yet they can move a model's `begin`, and so hide a hole.
 *
 * The ledger remembers the settings that it was written by. While the manifest agrees, it is used.
 * When it does not, mbplan has dbt parse the project for itself, into .mbplan/dbt. */
#pragma once

#include "mbplan/ledger/facts.h"
#include "mbplan/project/project.h"

typedef struct {
    const char *vars; /* Those that the project's settings are taken to come from. */
    bool is_in_doubt; /* The manifest disagrees and dbt could not settle it, as a notice says. */
} MbManifestCheck;

/* May put another project in place of `project`, which was opened with `options`. With
 * `needs_latest`, it also has dbt parse where the manifest is missing or older than the files. */
MbManifestCheck mb_manifest_check(MbProject **project, const MbProjectOptions *options,
                                  bool needs_latest, MbTime now);

/* Has the ledger remember the project's settings, unless vars other than the usual ones have
 * changed them. A failure costs only a parse, so it is just logged. */
void mb_manifest_remember(MbLedger *ledger, const MbProject *project, const char *vars, MbTime now);
