/* What the ledger keeps besides entries. Of each such fact the newest account stands, in a merge of
 * ledgers too. The functions that write must be called in a transaction. */
#pragma once

#include "mbplan/ledger/ledger.h"
#include "mbplan/time/windows.h"

#include <jansson.h>

/* Set before a table is created and cleared once every batch has been tried, so that an
 * interrupted first build is neither forgotten nor taken for somebody else's table. */
bool mb_ledger_set_first_build(MbLedger *ledger, MbSeries series, bool unfinished, GError **error);
bool mb_ledger_first_build(MbLedger *ledger, MbSeries series, bool *unfinished, GError **error);

/* Keeps `notice` unless the model has a newer one of its kind. */
bool mb_ledger_add_notice(MbLedger *ledger, MbSeries series, const MbNotice *notice,
                          GError **error);

/* The result of a search made now: a notice with `detail` for each of `where`, which replaces the
 * one of its kind. If `where` is empty it withdraws that one, if that concerns some of `searched`.
 */
typedef struct {
    const char *kind;
    MbWindow searched;
    const MbWindows *where;
    const char *detail;
    MbTime at;
} MbSearch;

bool mb_ledger_set_notice(MbLedger *ledger, MbSeries series, const MbSearch *search,
                          GError **error);

/* Appends the MbNotice that stand. */
bool mb_ledger_notices(MbLedger *ledger, MbSeries series, GArray *notices, GError **error);

bool mb_ledger_set_checked(MbLedger *ledger, MbSeries series, MbChecked checked, GError **error);
bool mb_ledger_checked(MbLedger *ledger, MbSeries series, MbChecked *checked, GError **error);

/* When each part of the model's time was last compared by a diff. `spans` are MbComparedSpan. The
 * first lays them over those that stand, and the second adds those that stand to an empty array. */
bool mb_ledger_add_compared(MbLedger *ledger, MbSeries series, const GArray *spans, GError **error);
bool mb_ledger_compared(MbLedger *ledger, MbSeries series, GArray *spans, GError **error);

/* The columns last seen in tables, for SQL that is written without connecting. Both take a table
 * from each MbTable.key to a GArray of MbColumn. */
bool mb_ledger_remember_columns(MbLedger *ledger, const char *target, GHashTable *tables,
                                MbTime now, GError **error);
GHashTable *mb_ledger_columns(MbLedger *ledger, const char *target, GError **error);

/* A memo is what one report leaves for the next: a JSON object under a kind and a key. */
typedef struct {
    const char *target;
    const char *kind; /* "report", by model; "delivery", by channel. */
    const char *key;
} MbMemoName;

/* `value` is NULL if there is no such memo. */
bool mb_ledger_memo(MbLedger *ledger, MbMemoName name, json_t **value, GError **error);

/* It replaces the one that stands, whatever `now` says. */
bool mb_ledger_set_memo(MbLedger *ledger, MbMemoName name, const json_t *value, MbTime now,
                        GError **error);

/* ---- Beside dbt ---- */

/* Its `at` is MB_TIME_MIN if there is none. The second keeps it unless the model has a newer. */
bool mb_ledger_job(MbLedger *ledger, MbSeries series, MbJob *job, GError **error);
bool mb_ledger_add_job(MbLedger *ledger, MbSeries series, MbJob job, GError **error);

typedef struct {
    const char *test;  /* dbt's unique_id. Like the next, it is interned when read. */
    const char *table; /* The key of a model, batched or not, or of a source. */
    MbWindows *built;  /* What the runs that it failed after had built of that model. */
    bool in_build;     /* It failed in `dbt build`, which then left the table's children out. */
    MbTime at;
} MbFailedTest;

/* The MbFailedTest that stand. */
GArray *mb_ledger_failed_tests(MbLedger *ledger, const char *target, GError **error);

/* The first adds to a failure that stands, and the second ends it; unless the ledger knows of a
 * later result. The second does not read `built`. */
bool mb_ledger_test_failed(MbLedger *ledger, const char *target, MbFailedTest failure,
                           GError **error);
bool mb_ledger_test_passed(MbLedger *ledger, const char *target, MbFailedTest result,
                           GError **error);

/* Both are interned, and NULL if the ledger has none. */
typedef struct {
    const char *settings; /* A hash of what the manifest says that can change a verdict. */
    const char *vars;     /* Those that it was written with. */
} MbParsed;

bool mb_ledger_parsed(MbLedger *ledger, const char *target, MbParsed *parsed, GError **error);
bool mb_ledger_set_parsed(MbLedger *ledger, const char *target, MbParsed parsed, MbTime now,
                          GError **error);

/* For a classic incremental model. `oldest` is MB_TIME_MAX unless it is watched. */
bool mb_ledger_watched_from(MbLedger *ledger, MbSeries series, MbTime *oldest, GError **error);
bool mb_ledger_watch(MbLedger *ledger, MbSeries series, MbTime oldest, MbTime now, GError **error);

/* Why --direct must not write a model. What is read is interned. */
typedef struct {
    const char *reason;     /* NULL if nothing is known against it. */
    const char *definition; /* If a run found that, and not compiling: the one that it holds for. */
} MbRefusal;

bool mb_ledger_refusal(MbLedger *ledger, MbSeries series, MbRefusal *refusal, GError **error);
bool mb_ledger_set_refusal(MbLedger *ledger, MbSeries series, MbRefusal refusal, MbTime now,
                           GError **error);
