/* JSON Lines, imported into a ledger that already has some history. */
#include "fuzz.h"

#include "mbplan/base/error.h"
#include "mbplan/ledger/exchange.h"

#include <stdlib.h>
#include <string.h>

static const char history[] =
    "{\"model\": \"orders\", \"start\": \"2025-03-01\", \"end\": \"2025-03-05\","
    " \"status\": \"success\", \"as_of\": \"2025-03-05T06:00:00Z\", \"rows\": 7}\n";

static const MbZone *new_york;
static MbLedger *ledger; /* Every input is rolled back, so it never changes. */
static char *baseline;
static char *empty_file;
static gsize empty_length;

static const MbZone *resolve(MbSeries *series, void *context, GError **error)
{
    (void)context;
    if (g_str_has_prefix(series->model, "orders")) {
        return g_str_equal(series->target, "dev") ? mb_zone_utc() : new_york;
    }
    mb_fail(error, MB_ERROR_INPUT, "unknown model");
    return NULL;
}

/* How many lines were new; negative for a refusal. */
static int64_t import(MbLedger *into, const char *bytes, size_t length)
{
    GError *error = NULL;
    MbImport options = {.target = "dev", .resolve = resolve, .latest = MB_TIME_MIN};
    FILE *in = mb_fuzz_stream(bytes, length);
    bool ok = mb_fuzz_accepted(mb_ledger_import(into, in, "lines", &options, &error), &error);
    fclose(in);
    return ok ? options.added : -1;
}

static char *export(MbLedger *from)
{
    GError *error = NULL;
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    REQUIRE(mb_fuzz_accepted(mb_ledger_export(from, out, &error), &error) && fclose(out) == 0);
    return text;
}

static MbLedger *open_ledger(const char *path)
{
    MbLedger *opened = mb_ledger_open(path, MB_LEDGER_WRITE, NULL);
    REQUIRE(opened != NULL);
    return opened;
}

void mb_fuzz_prepare(void)
{
    g_autofree char *path = mb_fuzz_scratch("ledger.db");
    mb_ledger_close(open_ledger(path));
    REQUIRE(g_file_get_contents(path, &empty_file, &empty_length, NULL));
    new_york = mb_zone_find("America/New_York", NULL);
    ledger = open_ledger(path);
    REQUIRE(mb_ledger_begin(ledger, NULL) && import(ledger, history, strlen(history)) == 1);
    REQUIRE(mb_ledger_end(ledger, true, NULL));
    baseline = export(ledger);
}

/* This one commits, which is when states are derived from the entries. */
static void check_restores(const char *exported)
{
    GError *error = NULL;
    g_autofree char *path = mb_fuzz_scratch("restored.db");
    mb_fuzz_write(path, empty_file, empty_length);
    g_autoptr(MbLedger) copy = open_ledger(path);
    REQUIRE(mb_ledger_begin(copy, NULL) && import(copy, exported, strlen(exported)) > 0);
    REQUIRE(import(copy, exported, strlen(exported)) == 0);
    REQUIRE(mb_fuzz_accepted(mb_ledger_end(copy, true, &error), &error));
    g_autofree char *restored = export(copy);
    REQUIRE(g_str_equal(restored, exported));

    g_autoptr(MbCoverage) coverage = mb_ledger_coverage(copy, (MbSeries){"dev", "orders"}, &error);
    REQUIRE(mb_fuzz_accepted(coverage != NULL, &error));
    MbTime reached = MB_TIME_MIN;
    for (guint i = 0; i < coverage->spans->len; i++) {
        MbWindow window = g_array_index(coverage->spans, MbSpan, i).window;
        REQUIRE(reached <= window.start && !mb_window_is_empty(window));
        reached = window.end;
    }
}

void mb_fuzz_one(const char *bytes, size_t length)
{
    REQUIRE(mb_ledger_begin(ledger, NULL));
    if (import(ledger, bytes, length) > 0) {
        g_autofree char *exported = export(ledger);
        check_restores(exported);
    }
    mb_ledger_end(ledger, false, NULL);
    g_autofree char *after = export(ledger);
    REQUIRE(g_str_equal(after, baseline));
}
