/* Gathers a report from the ledger, and leaves there what the next one is compared with. */
#pragma once

#include "mbplan/ledger/ledger.h"
#include "mbplan/plan/report.h"

/* Call it outside a transaction. It writes nothing. */
MbReport *mb_report_gather(MbLedger *ledger, const MbProject *project, GPtrArray *models,
                           MbTime now, GError **error);
void mb_report_free(MbReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbReport, mb_report_free)

/* An MbVolume for each of the survey's models, in their order. Call it outside a transaction. */
GPtrArray *mb_volumes_read(MbLedger *ledger, const MbSurvey *survey, GError **error);

/* Makes this the report that the next one is compared with, for the models that it covers. */
bool mb_report_remember(const MbReport *report, MbLedger *ledger, GError **error);
