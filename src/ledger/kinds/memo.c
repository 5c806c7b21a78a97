#include "mbplan/ledger/memo.h"

#include "ledger/internal.h"
#include "ledger/records/fields.h"

#include <float.h>

static json_t *parse_stored(const MbQuery *row, int column, GError **error)
{
    const char *text = mb_query_text(row, column);
    json_t *value = text != NULL ? json_loads(text, 0, NULL) : NULL;
    if (value == NULL) {
        mb_ledger_damaged(row->ledger, "a memo is not JSON", error);
    }
    return value;
}

bool mb_ledger_memo(MbLedger *ledger, MbMemoName name, json_t **value, GError **error)
{
    g_auto(MbQuery) row = mb_query(
        ledger, "SELECT value FROM memos WHERE target = ?1 AND kind = ?2 AND key = ?3",
        MB_PARAMS(mb_param_text(name.target), mb_param_text(name.kind), mb_param_text(name.key)));
    *value = NULL;
    if (!mb_query_next(&row)) {
        return mb_query_ok(&row, error);
    }
    *value = parse_stored(&row, 0, error);
    return *value != NULL;
}

static bool store(MbLedger *ledger, const char *sql, MbMemoName name, const json_t *value,
                  MbTime at, GError **error)
{
    g_autofree char *text = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS);
    return mb_ledger_check_writing(ledger, error) &&
           mb_query_run(ledger, sql,
                        MB_PARAMS(mb_param_text(name.target), mb_param_text(name.kind),
                                  mb_param_text(name.key), mb_param_int(at), mb_param_text(text)),
                        error);
}

bool mb_ledger_set_memo(MbLedger *ledger, MbMemoName name, const json_t *value, MbTime now,
                        GError **error)
{
    return store(ledger,
                 "INSERT INTO memos VALUES (?1, ?2, ?3, ?4, ?5) "
                 "ON CONFLICT DO UPDATE SET at = max(?4, at + 1), value = ?5",
                 name, value, now, error);
}

static bool write_memo(const MbQuery *row, json_t *line, GError **error)
{
    mb_line_put_text(line, "target", mb_query_text(row, 0));
    mb_line_put_text(line, "kind", mb_query_text(row, 1));
    mb_line_put_text(line, "key", mb_query_text(row, 2));
    mb_line_put_time(line, "at", mb_query_int(row, 3));
    return json_object_set_new(line, "value", parse_stored(row, 4, error)) == 0;
}

/* An export rounds fractions, and may round one up past the largest that can be read back. */
static bool survives_export(const json_t *value)
{
    g_autofree char *text = json_dumps(value, JSON_REAL_PRECISION(DBL_DIG));
    json_auto_t *again = json_loads(text, 0, NULL);
    return json_equal(value, again);
}

static bool read_memo(MbLedger *ledger, const json_t *line, MbImport *import, bool *added,
                      GError **error)
{
    static const char *const required[] = {"kind", "key", "at", "value", NULL};
    MbMemoName name = {.target = import->target};
    const json_t *value = json_object_get(line, "value");
    MbTime at = 0;
    bool ok = mb_line_require(line, required, error) &&
              mb_line_text(line, "target", &name.target, error) &&
              mb_line_text(line, "kind", &name.kind, error) &&
              mb_line_text(line, "key", &name.key, error) &&
              mb_line_time(line, "at", NULL, &at, error) &&
              ((json_is_object(value) && survives_export(value)) ||
               mb_line_refuse(line, "value", "leave it as it was exported", error)) &&
              store(ledger,
                    "INSERT INTO memos VALUES (?1, ?2, ?3, ?4, ?5) "
                    "ON CONFLICT DO UPDATE SET at = ?4, value = ?5 WHERE (?4, ?5) > (at, value)",
                    name, value, at, error);
    *added = ok && sqlite3_changes(ledger->db) > 0;
    return ok;
}

const MbLineKind mb_line_memo = {
    .name = "memo",
    .rows = "SELECT target, kind, key, at, value FROM memos ORDER BY target, kind, key",
    .write = write_memo,
    .read = read_memo,
};
