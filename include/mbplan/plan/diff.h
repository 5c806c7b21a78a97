/* What `diff` found, and how much of a model has been compared, as plain data. */
#pragma once

#include "mbplan/judge/difference.h"
#include "mbplan/plan/survey.h"

/* Why a batch that has ended is not compared. */
typedef enum {
    MB_LEFT_OUT_FROZEN,
    MB_LEFT_OUT_ACCEPTED,
    MB_LEFT_OUT_EXPIRED,
    MB_LEFT_OUT_CURRENT,
    MB_LEFT_OUT_KEPT,
    MB_LEFT_OUT_EMPTY_INPUT,
    MB_LEFT_OUT_RUNNING,
    MB_LEFT_OUT_WAITING,
    MB_LEFT_OUT_NOT_YET, /* These two are of classic incremental models. */
    MB_LEFT_OUT_REPEATED_KEY,
    MB_LEFT_OUT_COUNT,
} MbLeftOut;

/* A row that differs, for --rows. Its sides have a text, or NULL, for each of `columns`. A side
 * that lacks the row is NULL itself. Only rows with one key are paired. */
typedef struct {
    MbWindow batch;
    GStrv columns;
    GStrv key;
    GPtrArray *in_table, *expected;
    int64_t held, wanted; /* For a row that is not paired: how often each side has it. */
} MbDifferingRow;

typedef struct {
    const MbModel *model;
    MbWindow window;     /* The batches that were asked for, and have ended. */
    MbWindow open;       /* Those that have not. They are only counted. */
    bool limited;        /* By verify_window. */
    const char *skipped; /* Why none can be compared, or NULL. */
    GError *error;       /* The first, or NULL. */

    int64_t equal, unstable;
    GArray *differences; /* MbDifference, in time order. */
    int64_t failed;
    int64_t left_out[MB_LEFT_OUT_COUNT];
    GArray *rows; /* MbDifferingRow */
} MbModelDiff;

static inline int64_t mb_diff_compared(const MbModelDiff *diff)
{
    return diff->equal + diff->unstable + diff->differences->len;
}

/* The same for an array of them. */
int64_t mb_diffs_compared(const GArray *diffs);

/* With a model that is skipped, all of its batches. */
int64_t mb_diff_left_out(const MbModelDiff *diff);

/* The batches that a limit, an error or an interrupt kept it from. */
int64_t mb_diff_not_reached(const MbModelDiff *diff);

/* How much of a model the ledger knows to have been compared, and when. */
typedef struct {
    int64_t batches; /* Those that have ended, and are not frozen. */
    int64_t compared;
    MbTime oldest, latest; /* Only if some were. */
} MbCompared;

MbCompared mb_compared_of(const MbModel *model, const MbCoverage *coverage, MbTime now);

static inline MbCompared mb_survey_compared(const MbSurvey *survey, const MbModel *model)
{
    return mb_compared_of(model, mb_survey_coverage(survey, model), survey->now);
}

/* Whether a diff has ever looked at one of its models. */
bool mb_survey_has_compared(const MbSurvey *survey);
