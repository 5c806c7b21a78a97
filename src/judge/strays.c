#include "mbplan/judge/strays.h"

bool mb_strays_would_be_odd(const MbModel *model, const MbEntry *entry)
{
    bool odd = !model->reads_whole_table;
    for (guint i = 0; entry->inputs != NULL && i < entry->inputs->len; i++) {
        odd &= g_array_index(entry->inputs, MbInputCount, i).measure.rows > 0;
    }
    return odd;
}

char *mb_strays_explain(const MbModel *model)
{
    return g_strdup_printf(
        "rows were left out because their %s was null or outside the batch that read them; most "
        "likely the model shifts or rounds it by another zone or grain than its batches of %s in "
        "%s, "
        "so check timezone, batch_size, event_time_zone and reads",
        model->table.event_time, mb_period_format(model->grid.size).text,
        mb_zone_name(model->grid.zone));
}
