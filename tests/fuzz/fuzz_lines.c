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
static MbLedger *ledger; /* Every input is rolled back, so these two never change. */
static MbLedger *empty;
static char *baseline;

static const MbZone *resolve(MbSeries series, void *context, GError **error)
{
    (void)context;
    if (g_str_has_prefix(series.model, "orders")) {
        return g_str_equal(series.target, "dev") ? mb_zone_utc() : new_york;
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

static MbLedger *create(const char *name)
{
    g_autofree char *path = mb_fuzz_scratch(name);
    MbLedger *created = mb_ledger_open(path, MB_LEDGER_WRITE, NULL);
    REQUIRE(created != NULL);
    return created;
}

void mb_fuzz_prepare(void)
{
    new_york = mb_zone_find("America/New_York", NULL);
    ledger = create("ledger.db");
    empty = create("empty.db");
    REQUIRE(mb_ledger_begin(ledger, NULL) && import(ledger, history, strlen(history)) == 1);
    REQUIRE(mb_ledger_end(ledger, true, NULL));
    baseline = export(ledger);
}

void mb_fuzz_one(const char *bytes, size_t length)
{
    REQUIRE(mb_ledger_begin(ledger, NULL));
    if (import(ledger, bytes, length) > 0) {
        g_autofree char *exported = export(ledger);
        REQUIRE(mb_ledger_begin(empty, NULL) && import(empty, exported, strlen(exported)) > 0);
        g_autofree char *restored = export(empty);
        REQUIRE(g_str_equal(restored, exported));
        mb_ledger_end(empty, false, NULL);
    }
    mb_ledger_end(ledger, false, NULL);
    g_autofree char *after = export(ledger);
    REQUIRE(g_str_equal(after, baseline));
}
