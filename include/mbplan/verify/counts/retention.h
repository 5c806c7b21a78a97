/* Finds out how far back the inputs of models still reach. That takes a count of all of a table's
 * time, so it is asked for only where a window may have lost rows. Say what is wanted, ask a
 * reader, and then read the answers. */
#pragma once

#include "mbplan/judge/loss.h"
#include "mbplan/ledger/ledger.h"
#include "mbplan/project/project.h"
#include "mbplan/verify/counts/rows.h"

typedef struct MbRetentions MbRetentions;

MbRetentions *mb_retentions_new(void);
void mb_retentions_free(MbRetentions *retentions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbRetentions, mb_retentions_free)

/* For each input of the model. It reads all of the model's history in the ledger. */
bool mb_retentions_want(MbRetentions *retentions, MbLedger *ledger, const MbProject *project,
                        const MbModel *model, GError **error);

/* Puts the questions, and the caller sends them. */
void mb_retentions_ask(MbRetentions *retentions, MbReader *reader, MbKnownColumns *known_columns);

/* Fails if one of the model's tables could not be counted. */
bool mb_retentions_check(const MbRetentions *retentions, const MbModel *model, GError **error);

/* NULL unless the model was wanted. */
const MbRetention *mb_retentions_get(MbRetentions *retentions, const MbModel *model,
                                     const MbInput *input);

/* Whether these counts of the model's inputs show that rows have left since the answers came. */
bool mb_retentions_are_outdated(const MbRetentions *retentions, const MbModel *model,
                                const GArray *inputs);
