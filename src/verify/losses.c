#include "mbplan/verify/losses.h"

#include "mbplan/plan/survey.h"

bool mb_loss_is_explained(MbLedger *ledger, const MbProject *project, const MbModel *model,
                          const MbLoss *loss, bool *explained, GError **error)
{
    *explained = false;
    mb_foreach (const MbParent, parent, model->parents) {
        if (!mb_shrink_may_concern(model, parent, loss)) {
            continue;
        }
        g_autoptr(GPtrArray) entries =
            mb_ledger_entries(ledger, mb_series(project, parent->model), loss->window, error);
        if (entries == NULL) {
            return false;
        }
        *explained |= mb_shrink_is_explained(parent, entries, loss);
    }
    return true;
}
