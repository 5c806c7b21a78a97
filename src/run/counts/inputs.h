/* Counts what batches read. Recording never fails: a batch is built even if it cannot be measured.
 */
#pragma once

#include "run/session.h"

MbCounts *mb_counts_new(void);
void mb_counts_free(MbCounts *counts);

/* Gives the task's entries the counts of their inputs, from a count that many batches share. */
void mb_counts_record_inputs(MbWorker *worker, const MbTask *task, GPtrArray *entries);

/* Takes those shared counts for several tasks in one round. Only for a run with one worker. */
void mb_counts_take_ahead(MbWorker *worker, const MbTask *tasks, guint count);

/* The first by a count of this task alone, made now: for a builder that reads its inputs in a
 * snapshot that mbplan cannot share. */
void mb_counts_record_afresh(MbWorker *worker, const MbTask *task, GPtrArray *entries);

/* Counts an input again once the task has read it. If rows have left it since the first count,
 * nothing says what was read: the entries get the new counts, `has_lost` is set, and it fails. Rows
 * that have come leave the first count as it is, and so make the batch late. */
bool mb_counts_confirm(MbWorker *worker, const MbTask *task, const MbInput *input,
                       GPtrArray *entries, bool *has_lost, GError **error);

/* Gives the entry this count of the input, with the checksum of the one that it had. */
void mb_counts_replace(const MbModel *model, const MbInput *input, MbEntry *entry, MbMeasure now);

/* The failure of a task whose input lost rows while it was read. */
bool mb_counts_fail_moved(const MbInput *input, GError **error);

void mb_counts_record_checksums(MbWorker *worker, const MbModel *model, GPtrArray *entries);

/* Looks up those of the model's inputs that the build does not know yet. The second only asks. */
bool mb_inputs_look_up(MbWorker *worker, const MbBuild *build, GError **error);
void mb_inputs_ask_lookups(MbWorker *worker, const MbBuild *build, GError **error);
