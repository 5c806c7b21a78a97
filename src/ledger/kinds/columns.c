/* The columns last seen in a table, as a line. */
#include "ledger/internal.h"
#include "ledger/records/fields.h"

static bool write_columns(const MbQuery *row, json_t *line, GError **error)
{
    g_autoptr(GArray) columns = mb_columns_from_stored(row->ledger, mb_query_text(row, 3), error);
    if (columns == NULL) {
        return false;
    }
    mb_line_put_text(line, "target", mb_query_text(row, 0));
    mb_line_put_text(line, "table", mb_query_text(row, 1));
    mb_line_put_time(line, "at", mb_query_int(row, 2));
    json_object_set_new(line, "columns", mb_columns_to_json(columns));
    return true;
}

static bool read_columns(MbLedger *ledger, const json_t *line, MbImport *import, bool *added,
                         GError **error)
{
    static const char *const required[] = {"table", "at", "columns", NULL};
    const char *target = import->target;
    const char *table = NULL;
    MbTime at = 0;
    if (!mb_line_require(line, required, error) || !mb_line_text(line, "target", &target, error) ||
        !mb_line_text(line, "table", &table, error) ||
        !mb_line_time(line, "at", NULL, &at, error)) {
        return false;
    }
    g_autoptr(GArray) columns = mb_columns_from_json(json_object_get(line, "columns"));
    if (columns == NULL) {
        return mb_line_refuse(line, "columns", "write a list of objects with a name and a type",
                              error);
    }
    return mb_columns_merge(ledger, target, table, columns, at, added, error);
}

const MbLineKind mb_line_columns = {
    .name = "columns",
    .rows = "SELECT target, table_key, seen_at, columns FROM remembered_columns "
            "ORDER BY target, table_key",
    .write = write_columns,
    .read = read_columns,
};
