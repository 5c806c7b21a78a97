#include "lines.h"

static const MbZone *resolve(MbSeries *series, void *context, GError **error)
{
    (void)context;
    if (g_str_equal(series->model, "orders") || g_str_equal(series->model, "clicks")) {
        return mb_zone_find(g_str_equal(series->model, "orders") ? "UTC" : "Asia/Tokyo", error);
    }
    mb_fail(error, MB_ERROR_INPUT, "there is no model '%s'", series->model);
    return NULL;
}

bool try_import(MbLedger *ledger, FILE *in, MbImport *import, GError **error)
{
    *import = (MbImport){.target = "dev", .resolve = resolve};
    return mb_ledger_begin(ledger, error) &&
           mb_ledger_end(ledger, mb_ledger_import(ledger, in, "in.jsonl", import, error), error);
}

FILE *file_of(const char *text)
{
    return fmemopen((char *)text, strlen(text), "r");
}

MbImport import_text(MbLedger *ledger, const char *text)
{
    g_autoptr(GError) error = NULL;
    MbImport import;
    FILE *in = file_of(text);
    try_import(ledger, in, &import, &error);
    fclose(in);
    assert_ok(error);
    return import;
}

char *json(const char *text)
{
    return g_strdelimit(g_strdup(text), "`", '"');
}

void assert_exports(MbLedger *ledger, const char *expected)
{
    g_autofree char *actual = export_text(ledger);
    ck_assert_str_eq(actual, expected);
}
