/* Tables that another tool writes, at times that nobody records: which changes are its work. */
#pragma once

#include "mbplan/judge/counted.h"

typedef struct {
    const MbBuiltWindow *built;
    const MbWindowCounts *now;
    const MbEntry *record; /* Whose counts today's were compared with. */
    MbMeasure then;        /* The table, as on that record. */
    bool has_drifted, inputs_changed;
} MbObserved;

/* Whether the table has a checksum that nobody asked for. A change of that one is never drift. */
static inline bool mb_checksum_only_shows_updates(const MbModel *model)
{
    return mb_model_is_classic(model) && !model->table.checksum;
}

/* If so, today's counts are the new baseline. */
bool mb_judge_is_work_of_tool(const MbModel *model, const MbObserved *observed);

/* Whether that work counts as a new read of the model's parents. It takes a success to say so,
 * which would also end whatever a diff or a failed repair has left on the span. */
bool mb_judge_work_ends_staleness(const MbModel *model, const MbReplayedSpan *span);

/* That success. */
MbEntry *mb_judge_work_of_dbt(const MbWindowCounts *counts, const char *definition);

/* Whether the counts on record, if there are any, are no longer today's. */
bool mb_judge_counts_have_moved(const MbEntry *record, const MbWindowCounts *now);

/* Makes counts fit to be a classic model's baseline. Rows that came after dbt's last run then still
 * show as new by their load time, so that the batch is late if dbt skips them. */
void mb_judge_leave_out_new_rows(GArray *inputs, MbTime dbt_ran_at);
