/* What a comparison with its full refresh says of a classic incremental model, and which of its
 * windows a repair may replace. */
#pragma once

#include "mbplan/judge/difference.h"
#include "mbplan/project/aggregation.h"
#include "mbplan/time/windows.h"

/* Stands for the window of the rows that have no plausible event time. */
#define MB_NO_WINDOW ((MbWindow){MB_TIME_MIN, MB_TIME_MIN + 1})

typedef enum {
    MB_CLASSIC_EQUAL,
    MB_CLASSIC_NOT_YET,     /* It differs only by rows that came after dbt's last run. */
    MB_CLASSIC_EXPIRED,     /* The query no longer reaches back this far. */
    MB_CLASSIC_REPEATS_KEY, /* The query would put a unique_key in twice, so it is no truth here. */
    MB_CLASSIC_DIFFERS,
} MbClassicVerdict;

/* One batch, which need not be within the model's lifetime. */
typedef struct {
    MbDifference difference;

    /* As in the summary by slice of dialect/diff/diff.h. */
    int64_t due, replaced, moved, repeats, sharing;
    MbWindow partners; /* The hull of the times at which its keys differ. */

    /* From the counts of its inputs, which are NULL if it has none. */
    GArray *inputs; /* MbInputCount */
    bool inputs_have_rows;
    bool input_has_shrunk;
    bool input_has_expired; /* That is how it has, by the ledger. */
    bool has_baseline;      /* There were earlier counts to show that. */
    bool awaits_dbt;        /* An input has rows that came after dbt's last run. */

    bool is_off_limits; /* It is not to be replaced now: it was not counted, say. */
    bool is_barred;     /* Nor by any other repair: it is frozen or accepted, say. */

    /* The rest is set by mb_judge_classic(). */
    MbClassicVerdict verdict;
    MbLoss loss;
} MbClassicWindow;

/* An array of them that owns their members. It is to be in time order. */
GArray *mb_classic_windows_new(void);

/* What holds for all of a model's windows alike. */
typedef struct {
    const MbModel *model;
    MbAggregation aggregation;
    bool aggregates_time; /* A row's event time is the first or last of several. */
    bool hides_columns;   /* Some were left out of the comparison. */
    bool has_lost_input;  /* Its rows may be made from any window, and some input has lost rows. */
} MbClassicQuery;

/* Whether replacing it might lose history, for all that the window shows by itself. */
bool mb_classic_may_lose_rows(const MbClassicQuery *query, const MbClassicWindow *window);

/* It sets `has_lost_input` where the windows' counts show that. */
void mb_judge_classic(MbClassicQuery *query, GArray *windows);

/* After judging: whether the table still has rows that may be made from the lost input. Counts are
 * renewed, so a later comparison would not see the loss again, and must be told. */
bool mb_classic_holds_lost_input(const MbClassicQuery *query, const GArray *windows);

typedef struct {
    const MbWindows *scope; /* The time that a range or a limit leaves. */
    bool allow_shrink;
    bool is_range; /* The user has named that time, and not just its gaps. */
} MbClassicRequest;

/* Whether the window may be replaced, as far as its own rows go. */
bool mb_classic_permits(const MbModel *model, const MbClassicWindow *window,
                        MbClassicRequest request);

/* The windows to replace, all together. */
MbWindows *mb_classic_choose(const MbModel *model, const GArray *windows, MbClassicRequest request);
