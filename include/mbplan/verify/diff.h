/* `mbplan diff`: compares batches with a rebuild, and records what it finds as it goes. It only
 * reads the warehouse. */
#pragma once

#include "mbplan/plan/diff.h"
#include "mbplan/verify/compiler.h"
#include "mbplan/verify/options.h"

/* Each is 0 for no limit. Under any of them, the batches that most need it go first. */
typedef struct {
    int64_t duration; /* No batch starts after this many microseconds, except the first. */
    int64_t batches;
    int64_t bytes; /* By the dry run of each query. Only where mb_warehouse_estimates(). */
} MbDiffLimits;

static inline bool mb_diff_is_limited(const MbDiffLimits *limits)
{
    return limits->duration > 0 || limits->batches > 0 || limits->bytes > 0;
}

/* Fails if the project's target cannot keep to them. */
bool mb_diff_check_limits(const MbProject *project, MbDiffLimits limits, GError **error);

typedef struct {
    MbInspectOptions inspect;
    MbCompiler *compiler;
    MbDiffLimits limits;
    bool is_of_all_time; /* verify_window does not apply. */
    int threads;         /* 0 for the target's. */
    guint rows;          /* How many differing rows to fetch for each model. */

    /* Called after each batch, by one thread at a time. May be NULL. */
    void (*progress)(int64_t done, int64_t total, void *context);
    void *context;
} MbDiffOptions;

/* Has dbt compile what that diff would need. It does not use the ledger. */
bool mb_diff_compile(const MbDiffOptions *options, GError **error);

/* Sets `diffs` to an MbModelDiff for each model, unless the input is bad. It fails if the warehouse
 * or the ledger fails as a whole, or if it is stopped, and `diffs` then has what was found so far.
 */
bool mb_diff(const MbDiffOptions *options, GArray **diffs, GError **error);
