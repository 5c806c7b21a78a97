#include "layouts.h"

#include "mbplan/base/log.h"
#include "mbplan/ledger/facts.h"
#include "mbplan/project/partitions.h"
#include "mbplan/verify/expiry.h"

#include <pthread.h>

/* Every worker has a reader of its own, and each looks a table up many times. */
static bool is_news(const char *sentence)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static GHashTable *said;
    pthread_mutex_lock(&mutex);
    said = said != NULL ? said : g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool is_new = g_hash_table_add(said, g_strdup(sentence));
    pthread_mutex_unlock(&mutex);
    return is_new;
}

void mb_warn_of_layout(const MbTable *table, const GArray *columns)
{
    g_autoptr(GPtrArray) warnings = mb_table_layout_warnings(table, columns);
    mb_foreach_ptr (const char, sentence, warnings) {
        if (is_news(sentence)) {
            mb_log(MB_LOG_WARNING, "%s", sentence);
        }
    }
}

void mb_leave_out_expired(MbInspection *inspection, MbKnownColumns *known_columns, MbTime now)
{
    const MbModel *model = inspection->model;
    const GArray *columns = g_hash_table_lookup(known_columns, model->table.key);
    if (mb_columns_layout(columns) == NULL || inspection->only != NULL) {
        return;
    }
    MbTime expired = mb_model_expired_before(model, columns, now);
    if (expired >= inspection->window.end && inspection->skipped == NULL) {
        inspection->skipped = "its partitions of that time have expired";
    }
    inspection->window.start = MAX(inspection->window.start, MIN(expired, inspection->window.end));
}

static void freeze(MbModel *model, MbTime expired)
{
    if (expired <= MAX(model->begin, model->frozen_before)) {
        return;
    }
    model->is_frozen_by_expiry = !mb_model_keeps_frozen_rows(model);
    model->frozen_before = expired;
    mb_log(MB_LOG_NOTICE,
           "%s: the batches before %s count as frozen, since their partitions have expired; a "
           "relative `begin` that is no earlier would say the same",
           model->name, mb_grid_label(&model->grid, expired).text);
}

bool mb_freeze_expired(MbLedger *ledger, MbProject *project, MbTime now, GError **error)
{
    if (mb_target_traits(project->target.type).partitions != MB_PARTITIONS_BY_TIME) {
        return true;
    }
    g_autoptr(GHashTable) known_columns = mb_ledger_columns(ledger, project->target.name, error);
    if (known_columns == NULL) {
        return false;
    }
    mb_foreach_ptr (MbModel, model, project->models) {
        const GArray *columns = g_hash_table_lookup(known_columns, model->table.key);
        freeze(model, mb_model_expired_before(model, columns, now));
    }
    return true;
}
