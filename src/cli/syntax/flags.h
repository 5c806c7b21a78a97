/* Every flag of the command line, described once. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* In the order that help lists them. */
typedef enum {
    MB_FLAG_SELECT,
    MB_FLAG_EXCLUDE,
    MB_FLAG_START,
    MB_FLAG_END,
    MB_FLAG_ONLY_GAPS,
    MB_FLAG_OUTDATED,
    MB_FLAG_CHILDREN,
    MB_FLAG_DOWNSTREAM,
    MB_FLAG_VARS,
    MB_FLAG_VERIFY,
    MB_FLAG_DIFF,
    MB_FLAG_FULL_REFRESH,
    MB_FLAG_LOOKBACK,
    MB_FLAG_CATCHUP,
    MB_FLAG_DUE,
    MB_FLAG_NEWEST_FIRST,
    MB_FLAG_MAX_BATCHES,
    MB_FLAG_BUDGET,
    MB_FLAG_MAX_BYTES,
    MB_FLAG_ALLOW_CREATE,
    MB_FLAG_ALLOW_SHRINK,
    MB_FLAG_DIRECT,
    MB_FLAG_THREADS,
    MB_FLAG_COALESCE,
    MB_FLAG_ESTIMATE,
    MB_FLAG_EXECUTE,
    MB_FLAG_DIALECT,
    MB_FLAG_STATUS,
    MB_FLAG_AS_OF,
    MB_FLAG_ROWS,
    MB_FLAG_ERROR,
    MB_FLAG_REASON,
    MB_FLAG_LIMIT,
    MB_FLAG_DETAILS,
    MB_FLAG_OUTPUT,
    MB_FLAG_PEEK,
    MB_FLAG_NOTIFY,
    MB_FLAG_FORMAT,
    MB_FLAG_PROJECT_DIR,
    MB_FLAG_PROFILES_DIR,
    MB_FLAG_TARGET,
    MB_FLAG_LEDGER,
    MB_FLAG_NOW,
    MB_FLAG_COLOR,
    MB_FLAG_QUIET,
    MB_FLAG_DEBUG,
    MB_FLAG_HELP,
    MB_FLAG_VERSION,
    MB_FLAG_COUNT,
} MbFlag;

#define MB_FLAG_BIT(flag) (UINT64_C(1) << (flag))

typedef enum {
    MB_TAKES_NOTHING,
    MB_TAKES_TEXT,
    MB_TAKES_NUMBER,
    MB_TAKES_DURATION, /* Its number is in microseconds, and at least 1. */
    MB_TAKES_BYTES,
    MB_TAKES_WORDS, /* All up to the next flag, as in dbt. Repeating the flag adds to them. */
} MbTakes;

typedef struct {
    const char *name;
    const char *alias;          /* dbt's name for it, or NULL. */
    const char *letter;         /* Or NULL. */
    const char *value;          /* What help calls the value. Completion goes by it too. */
    const char *const *choices; /* The only values allowed, or NULL. */
    int64_t least, most;        /* For a number. */
    MbTakes takes;
    bool for_all;     /* Every command takes it. */
    bool for_display; /* It changes how a command looks, and not what it does. */
    const char *help;
} MbFlagSpec;

extern const MbFlagSpec mb_flags[MB_FLAG_COUNT];

/* The flag that `word` spells, as in "-t" or "--target=prod". MB_FLAG_COUNT if there is none; the
 * error then suggests the nearest name. */
MbFlag mb_flag_find(const char *word, GError **error);
