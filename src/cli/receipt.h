/* What an import credited and what it passed over, and how that is shown. */
#pragma once

#include "context.h"
#include "mbplan/dbt/artifacts/listener.h"
#include "mbplan/ledger/exchange.h"

typedef struct MbReceipt MbReceipt;

MbReceipt *mb_receipt_new(const MbProject *project);
void mb_receipt_free(MbReceipt *receipt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbReceipt, mb_receipt_free)

/* An entry of dbt's that was new to the ledger. */
void mb_receipt_credit(MbReceipt *receipt, const MbModel *model, const MbEntry *entry);

void mb_receipt_remark(MbReceipt *receipt, MbRemark remark, const char *subject);
void mb_receipt_recreated(MbReceipt *receipt, const MbModel *model, const char *detail);

void mb_receipt_print(const MbReceipt *receipt, const MbContext *context, const MbImport *import);
