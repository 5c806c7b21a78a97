/* The ledger as JSON Lines, in constant memory. */
#pragma once

#include "mbplan/ledger/ledger.h"
#include "mbplan/time/zone.h"

#include <stdio.h>

/* Writes everything, for every target, in the order of recording. */
bool mb_ledger_export(MbLedger *ledger, FILE *out, GError **error);

typedef struct {
    const char *target; /* For lines that name none. */

    /* Vouches for the names on a line that a person or another tool wrote, spells the model's as
     * the project does, and returns the zone of its times; or fails. Exported lines are restored
     * unasked, since models come and go. */
    const MbZone *(*resolve)(MbSeries *series, void *context, GError **error);
    void *context;

    int64_t added; /* Totals over every file read with these options. */
    int64_t known;
    MbTime latest; /* The latest as_of among those added. */
} MbImport;

/* Call it inside a transaction: a bad line is MB_ERROR_INPUT, naming `shown_as` and the line, and
 * the rollback then leaves the ledger as it was. */
bool mb_ledger_import(MbLedger *ledger, FILE *in, const char *shown_as, MbImport *import,
                      GError **error);
