/* One process at a time builds a model on a target: the one that has its lock. */
#pragma once

#include "mbplan/ledger/ledger.h"

/* `taken` is false if another process has it. A lock ends with its process, or when the ledger is
 * closed. Taking it marks the last owner's running entries as failed, in a transaction of its own.
 */
bool mb_ledger_lock(MbLedger *ledger, MbSeries series, bool *taken, GError **error);
void mb_ledger_unlock(MbLedger *ledger, MbSeries series);

/* The owner of a lock notes what it has under way, so that the next owner can clear that up if it
 * dies. These are the kinds of note. */
#define MB_LOCK_NOTE_STAGING "staging" /* The staging table of a full refresh. */
#define MB_LOCK_NOTE_JOB "job"         /* The handle of a job that was not seen to end. */

bool mb_ledger_add_lock_note(MbLedger *ledger, MbSeries series, const char *kind, const char *text,
                             GError **error);

/* A NULL model, or a NULL text, matches any. */
bool mb_ledger_drop_lock_notes(MbLedger *ledger, MbSeries series, const char *kind,
                               const char *text, GError **error);

/* The texts of the notes. */
GPtrArray *mb_ledger_lock_notes(MbLedger *ledger, MbSeries series, const char *kind,
                                GError **error);
