#include "mbplan/judge/risk.h"

#include "mbplan/judge/shrink.h"

bool mb_risk_part_knows_what_it_read(const MbModel *model, const MbRiskPart *part)
{
    const MbEntry *build = part->span != NULL ? part->span->built_by : NULL;
    bool knows = build != NULL && build->origin != MB_ORIGIN_ADOPT;
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        knows = knows && mb_inputs_of(build->inputs, input->table->key) != NULL;
    }
    return knows;
}

bool mb_risk_part_shows_loss(const MbRiskPart *part)
{
    const MbEntry *record = mb_risk_part_record(part);
    mb_foreach (const MbInputCount, now, part->now.inputs) {
        const MbMeasure *then =
            record != NULL ? mb_inputs_find(record->inputs, now->table, now->window) : NULL;
        if (then != NULL && mb_loss_shows(then, &now->measure)) {
            return true;
        }
    }
    return false;
}

static int64_t input_rows(const MbRiskPart *part)
{
    int64_t rows = 0;
    mb_foreach (const MbInputCount, count, part->now.inputs) {
        rows += count->measure.rows;
    }
    return rows;
}

/* Where the table has more rows than the inputs have left, it is taken to copy them. */
static int64_t rows_lost(const MbRiskPart *part)
{
    int64_t left = input_rows(part);
    return part->now.table.rows - (left < part->now.table.rows ? left : 0);
}

static bool has_all_inputs(const MbModel *model, const MbRiskPart *part)
{
    bool has_all = part->now.inputs->len == model->inputs->len && !mb_risk_part_shows_loss(part);
    mb_foreach (const MbInputCount, count, part->now.inputs) {
        has_all &= count->measure.rows > 0;
    }
    return has_all;
}

/* A table that is read whole has no count, so it may have lost rows unseen. That is beside the
 * point where a parent's rebuild has left the batch nothing to read. */
static bool knows_inputs(const MbModel *model, const MbRiskPart *part, const MbLossFound *found)
{
    return found->loss.kind == MB_LOSS_DELETED ||
           (found->explained != NULL && input_rows(part) == 0) ||
           (mb_risk_part_knows_what_it_read(model, part) && !model->reads_whole_table &&
            model->inputs->len > 0);
}

/* A diff has seen what a rebuild would do to the rows, which no count can show. So it is known
 * where they came from, and if it found that none would be left, that accounts for their loss. */
void mb_risk_add(MbRisk *risk, const MbModel *model, const MbRiskPart *part, MbLossFound *found)
{
    const MbEntry *comparison = mb_risk_part_comparison(part);
    bool is_to_be_emptied = comparison != NULL && comparison->rows_affected == 0;
    risk->has_all_inputs &= has_all_inputs(model, part);
    risk->was_never_built |= !part->is_vacant && comparison == NULL &&
                             (part->span == NULL || part->span->built_by == NULL);
    risk->knows_inputs &= part->is_vacant || is_to_be_emptied || knows_inputs(model, part, found);
    risk->wrote_rows |= is_to_be_emptied || (mb_risk_part_record(part) != NULL &&
                                             mb_entry_rows(mb_risk_part_record(part)) > 0);
    if (comparison != NULL && mb_shrink_is_graver(model, comparison->loss, found->loss)) {
        mb_loss_found_clear(found);
        *found = (MbLossFound){comparison->loss, g_strdup(comparison->note), NULL};
    }
    if (mb_shrink_is_graver(model, found->loss, risk->found.loss)) {
        mb_loss_found_clear(&risk->found);
        risk->found = (MbLossFound){found->loss, g_steal_pointer(&found->note), NULL};
        risk->rows_lost = rows_lost(part);
    }
}
