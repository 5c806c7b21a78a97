#include "mbplan/judge/shrink.h"

#include "mbplan/base/text.h"

/* `keep` wins wherever it is stated, and otherwise the model's setting goes before its source's. */
static MbOnShrink policy_for(const MbModel *model, const MbTable *input)
{
    MbOnShrink own = model->table.on_shrink;
    MbOnShrink its =
        input != NULL && input->has_source_rows ? input->on_shrink : MB_ON_SHRINK_UNSET;
    if (own == MB_ON_SHRINK_UNSET || its == MB_ON_SHRINK_KEEP) {
        return its != MB_ON_SHRINK_UNSET ? its : MB_ON_SHRINK_ASK;
    }
    return own;
}

static MbOnShrink more_careful(MbOnShrink a, MbOnShrink b)
{
    if (a == MB_ON_SHRINK_KEEP || b == MB_ON_SHRINK_KEEP) {
        return MB_ON_SHRINK_KEEP;
    }
    return a == MB_ON_SHRINK_ASK ? a : b;
}

/* Where nothing says which table the rows have left, it may be any that the model reads. */
static MbOnShrink policy_for_any(const MbModel *model)
{
    MbOnShrink policy = MB_ON_SHRINK_UNSET;
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        policy = more_careful(policy, policy_for(model, input->table));
    }
    mb_foreach_ptr (const MbTable, table, model->read_whole) {
        policy = more_careful(policy, policy_for(model, table));
    }
    return policy != MB_ON_SHRINK_UNSET ? policy : policy_for(model, NULL);
}

MbOnShrink mb_shrink_policy(const MbModel *model, MbLoss loss)
{
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        if (g_strcmp0(input->table->key, loss.input) == 0) {
            return policy_for(model, input->table);
        }
    }
    return policy_for_any(model);
}

bool mb_shrink_keeps_any(const MbModel *model)
{
    return policy_for_any(model) == MB_ON_SHRINK_KEEP;
}

/* Whether the batch is built. "Allowed" means with --allow-shrink.
 *
 *   The loss           For a range           In a regular run      As a repair
 *   unexplained        yes                   yes                   if allowed
 *   deleted            unless it is `keep`   unless it is `keep`   with `follow`, or if allowed
 *   expired, emptied   unless it is `keep`   never                 never
 *
 * --allow-shrink lifts `keep`. That a table is gone is for the creation guard to judge. */
bool mb_shrink_permits(const MbModel *model, MbLoss loss, MbPurpose purpose, bool allow_shrink)
{
    MbOnShrink policy = mb_shrink_policy(model, loss);
    if (!mb_loss_is_of_input(loss)) {
        return loss.kind != MB_LOSS_UNEXPLAINED || purpose != MB_FOR_REPAIR || allow_shrink;
    }
    if (loss.kind != MB_LOSS_DELETED && purpose != MB_FOR_RANGE) {
        return false;
    }
    return allow_shrink ||
           (purpose == MB_FOR_REPAIR ? policy == MB_ON_SHRINK_FOLLOW : policy != MB_ON_SHRINK_KEEP);
}

MbRemedy mb_shrink_remedy(const MbModel *model, MbLoss loss)
{
    static const MbRemedy by_kind[MB_LOSS_KIND_COUNT] = {
        [MB_LOSS_NONE] = MB_REMEDY_REPAIR,        [MB_LOSS_UNEXPLAINED] = MB_REMEDY_ALLOW_SHRINK,
        [MB_LOSS_EXPIRED] = MB_REMEDY_ACCEPT,     [MB_LOSS_EMPTIED] = MB_REMEDY_WAIT,
        [MB_LOSS_TABLE] = MB_REMEDY_FULL_REFRESH,
    };
    static const MbRemedy by_policy[] = {
        [MB_ON_SHRINK_ASK] = MB_REMEDY_ALLOW_SHRINK,
        [MB_ON_SHRINK_FOLLOW] = MB_REMEDY_REPAIR,
        [MB_ON_SHRINK_KEEP] = MB_REMEDY_ACCEPT,
    };
    return loss.kind == MB_LOSS_DELETED ? by_policy[mb_shrink_policy(model, loss)]
                                        : by_kind[loss.kind];
}

static bool is_of_parent(const MbModel *model, MbLoss loss)
{
    bool is = false;
    mb_foreach (const MbParent, parent, model->parents) {
        is |= g_strcmp0(parent->model->table.key, loss.input) == 0;
    }
    return is;
}

bool mb_shrink_is_graver(const MbModel *model, MbLoss loss, MbLoss than)
{
    if (loss.kind != than.kind) {
        return loss.kind > than.kind;
    }
    int by_remedy = mb_compare(mb_shrink_remedy(model, loss), mb_shrink_remedy(model, than));
    return by_remedy != 0
               ? by_remedy > 0
               : loss.input != NULL && !is_of_parent(model, loss) && is_of_parent(model, than);
}

static bool has_nothing_to_lose(MbReplaceCounts counts)
{
    return counts.old_rows == 0 || counts.is_accounted_for;
}

/*   Old rows        New rows   The ledger       The repair
 *   any             too few    has a diff       is refused: rows have left since it looked
 *   accounted for   any        anything         goes ahead: the model now yields just that
 *   others          none       anything         is refused
 *   others          fewer      never built it   is refused: there are no input counts to tell by
 *   others          fewer      built it         goes ahead: its inputs have been checked
 *   others          no fewer   anything         goes ahead
 *
 * In a group one batch's gain could hide another's loss, so its new rows count as fewer. A group
 * that is refused gets split. */
char *mb_shrink_refuse_result(MbReplaceCounts counts)
{
    bool fewer = counts.is_in_group || counts.new_rows < counts.old_rows;
    bool is_short = counts.new_rows < MIN(counts.rows_due, counts.old_rows);
    if (!is_short && (has_nothing_to_lose(counts) ||
                      (counts.new_rows > 0 && !(fewer && counts.was_never_built)))) {
        return NULL;
    }
    return g_strdup_printf("the repair would replace %s with %s",
                           mb_count(counts.old_rows, "row", "rows").text,
                           counts.new_rows == 0 ? "none" : mb_number(counts.new_rows).text);
}

bool mb_shrink_reads_nothing(const MbModel *model, const MbEntry *attempt)
{
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        const MbMeasure *count = mb_input_count(attempt->inputs, model, input, attempt->window);
        if (count == NULL || count->rows > 0) {
            return false;
        }
    }
    return model->inputs->len > 0;
}

/*   The inputs                      Old rows        The repair
 *   have rows, or were not counted  any             goes ahead
 *   are all empty                   accounted for   goes ahead
 *   are all empty                   others          is refused */
char *mb_shrink_refuse_unseen(const MbModel *model, const MbEntry *attempt, MbReplaceCounts counts)
{
    return !has_nothing_to_lose(counts) && mb_shrink_reads_nothing(model, attempt)
               ? g_strdup("its inputs have no rows for it, so the repair could replace its rows "
                          "with none")
               : NULL;
}
