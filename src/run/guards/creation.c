#include "creation.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"
#include "mbplan/judge/definition.h"
#include "mbplan/run/builders.h"

static bool admit_absent(const MbModel *model, const char *table, const MbCoverage *coverage,
                         MbIntent intent, GError **error)
{
    bool vanished = mb_table_was_built(model, coverage) && !intent.full_refresh;
    if (model->block_creation && !intent.allow_create) {
        return mb_fail(error, MB_ERROR_REFUSED,
                       "table %s does not exist, and block_creation forbids creating it; if that "
                       "is intended, run again with --allow-create%s",
                       table, vanished ? " --full-refresh" : "");
    }
    if (vanished) {
        g_autoptr(GString) command = g_string_new("mbplan run");
        mb_text_append_flag(command, "select", model->name);
        return mb_fail(error, MB_ERROR_REFUSED,
                       "table %s has vanished: the ledger says that it was built, but it is not "
                       "there. Check the target, restore the table, or rebuild it from the "
                       "start%s: %s --full-refresh%s",
                       table,
                       model->full_refresh == MB_REFRESH_NEVER
                           ? ", once `full_refresh: false` is taken out"
                           : "",
                       command->str, intent.target_flags);
    }
    return true;
}

bool mb_guard_admit(const MbModel *model, const MbCoverage *coverage, const MbLookup *lookup,
                    MbIntent intent, GError **error)
{
    if (lookup == NULL) {
        return !mb_builder_of(model)->owns_table || coverage->has_success ||
               !model->block_creation || intent.allow_create ||
               mb_fail(error, MB_ERROR_REFUSED,
                       "its table is not known to exist, and block_creation forbids creating it; "
                       "if that is intended, run again with --allow-create");
    }
    g_autofree char *table = mb_relation_describe(&model->table.relation);
    if (lookup->found != MB_FOUND_NOTHING && intent.repairs && !coverage->has_history) {
        return mb_fail(error, MB_ERROR_REFUSED,
                       "%s exists but the ledger knows nothing of it, so a repair would rebuild "
                       "all of it; give --start and --end, or first run: mbplan adopt%s",
                       table, intent.target_flags);
    }
    if (!mb_builder_of(model)->owns_table || lookup->found == MB_FOUND_TABLE) {
        return true;
    }
    if (lookup->found == MB_FOUND_OTHER) {
        return mb_fail(error, MB_ERROR_REFUSED,
                       "%s is not a table but a %s, and mbplan will not replace it; drop it, or "
                       "give the model another alias",
                       table, lookup->kind);
    }
    return admit_absent(model, table, coverage, intent, error);
}
