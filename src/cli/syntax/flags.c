#include "flags.h"

#include "mbplan/base/error.h"
#include "mbplan/base/limits.h"
#include "mbplan/base/text.h"

#include <string.h>

static const char *const statuses[] = {"success", "failed", "stale", "accepted", "current", NULL};
static const char *const colors[] = {"auto", "always", "never", NULL};

const MbFlagSpec mb_flags[MB_FLAG_COUNT] = {
    [MB_FLAG_SELECT] = {"select", .letter = "s", .takes = MB_TAKES_WORDS, .value = "MODEL...",
                        .help = "Only these models: names, globs, tag:x, path:x, name+"},
    [MB_FLAG_EXCLUDE] = {"exclude", .takes = MB_TAKES_WORDS, .value = "MODEL...",
                         .help = "Leave these models out"},
    [MB_FLAG_START] = {"start", .alias = "event-time-start", .takes = MB_TAKES_TEXT,
                       .value = "TIME", .help = "Where the range starts, in the model's zone"},
    [MB_FLAG_END] = {"end", .alias = "event-time-end", .takes = MB_TAKES_TEXT, .value = "TIME",
                     .help = "Where the range ends; the end is exclusive"},
    [MB_FLAG_ONLY_GAPS] = {"only-gaps", .help = "Of the range, build only the gaps"},
    [MB_FLAG_OUTDATED] = {"outdated", .help = "Also repair batches built from another definition"},
    [MB_FLAG_CHILDREN] = {"children",
                          .help = "Also rebuild the children's batches that these feed"},
    [MB_FLAG_DOWNSTREAM] = {"downstream",
                            .help = "Also have dbt rebuild the tables that read these"},
    [MB_FLAG_VARS] = {"vars", .takes = MB_TAKES_TEXT, .value = "YAML",
                      .help = "Vars for the models, as in dbt: '{rate: 2}'"},
    [MB_FLAG_VERIFY] = {"verify", .help = "First compare the ledger with the tables"},
    [MB_FLAG_DIFF] = {"diff", .takes = MB_TAKES_DURATION, .value = "DURATION",
                      .help = "First compare batches with a rebuild, for that long"},
    [MB_FLAG_FULL_REFRESH] = {"full-refresh", .help = "Rebuild from begin, and replace the table"},
    [MB_FLAG_LOOKBACK] = {"lookback", .takes = MB_TAKES_NUMBER, .value = "N",
                          .most = MB_MAX_PLAN_BATCHES,
                          .help = "Rebuild N batches before the current one"},
    [MB_FLAG_CATCHUP] = {"catchup", .help = "Repair the gaps too"},
    [MB_FLAG_DUE] = {"due", .help = "Only what has ended or become ready since the last run"},
    [MB_FLAG_NEWEST_FIRST] = {"newest-first", .help = "Build each model's newest batches first"},
    [MB_FLAG_MAX_BATCHES] = {"max-batches", .takes = MB_TAKES_NUMBER, .value = "N", .least = 1,
                             .most = INT64_MAX, .help = "Stop after the first N batches"},
    [MB_FLAG_BUDGET] = {"budget", .takes = MB_TAKES_DURATION, .value = "DURATION",
                        .help = "Start no batch after that long, such as 10m"},
    [MB_FLAG_MAX_BYTES] = {"max-bytes", .takes = MB_TAKES_BYTES, .value = "SIZE",
                           .help = "On BigQuery, read no more than that, such as 500GB"},
    [MB_FLAG_ALLOW_CREATE] = {"allow-create", .help = "Create tables in spite of block_creation"},
    [MB_FLAG_ALLOW_SHRINK] = {"allow-shrink", .help = "Remove rows that the inputs no longer have"},
    [MB_FLAG_DIRECT] = {"direct",
                        .help = "Write dbt's tables with its compiled SQL, without dbt run"},
    [MB_FLAG_THREADS] = {"threads", .takes = MB_TAKES_NUMBER, .value = "N", .least = 1,
                         .most = 1024, .help = "Work on up to N batches at once"},
    [MB_FLAG_COALESCE] = {"coalesce", .takes = MB_TAKES_NUMBER, .value = "N", .least = 1,
                          .most = MB_MAX_PLAN_BATCHES,
                          .help = "Build up to N adjacent batches as one wider window"},
    [MB_FLAG_ESTIMATE] = {"estimate", .for_display = true,
                          .help = "Say how many bytes the plan would read, by BigQuery's dry run"},
    [MB_FLAG_EXECUTE] = {"execute", .help = "Build the batches; without it nothing runs"},
    [MB_FLAG_DIALECT] = {"dialect", .takes = MB_TAKES_TEXT, .value = "ENGINE", .for_display = true,
                         .help = "Write --format sql for this engine, not the target's"},
    [MB_FLAG_STATUS] = {"status", .takes = MB_TAKES_TEXT, .value = "STATUS", .choices = statuses,
                        .help = "What to record"},
    [MB_FLAG_AS_OF] = {"as-of", .takes = MB_TAKES_TEXT, .value = "TIME",
                       .help = "When the work started; the default is now"},
    [MB_FLAG_ROWS] = {"rows", .takes = MB_TAKES_NUMBER, .value = "N", .most = INT64_MAX,
                      .help = "Rows to show, for diff; rows written, for record"},
    [MB_FLAG_ERROR] = {"error", .takes = MB_TAKES_TEXT, .value = "TEXT", .help = "Why it failed"},
    [MB_FLAG_REASON] = {"reason", .takes = MB_TAKES_TEXT, .value = "TEXT",
                        .help = "Why it is accepted, stale or current"},
    [MB_FLAG_LIMIT] = {"limit", .takes = MB_TAKES_NUMBER, .value = "N", .most = G_MAXINT,
                       .help = "Show the newest N; 0 for all (text shows 20)"},
    [MB_FLAG_DETAILS] = {"details", .for_display = true,
                         .help = "List every incident and, on a terminal too, every gap"},
    [MB_FLAG_OUTPUT] = {"output", .letter = "o", .takes = MB_TAKES_TEXT, .value = "FILE",
                        .help = "Write it there, all at once; relative to the project"},
    [MB_FLAG_PEEK] = {"peek", .help = "Do not count this as a report for the next to compare with"},
    [MB_FLAG_NOTIFY] = {"notify",
                        .help = "Also send it to the channels under `notify` in mbplan.yml"},

    [MB_FLAG_FORMAT] = {"format", .takes = MB_TAKES_TEXT, .value = "FORMAT", .for_all = true,
                        .for_display = true, .help = "The form of the result"},
    [MB_FLAG_PROJECT_DIR] = {"project-dir", .takes = MB_TAKES_TEXT, .value = "DIR", .for_all = true,
                             .help = "The project, if it is not here or in a folder above"},
    [MB_FLAG_PROFILES_DIR] = {"profiles-dir", .takes = MB_TAKES_TEXT, .value = "DIR",
                              .for_all = true, .help = "The folder of dbt's profiles.yml"},
    [MB_FLAG_TARGET] = {"target", .letter = "t", .takes = MB_TAKES_TEXT, .value = "TARGET",
                        .for_all = true, .help = "A target other than the project's default"},
    [MB_FLAG_LEDGER] = {"ledger", .takes = MB_TAKES_TEXT, .value = "FILE", .for_all = true,
                        .help = "In place of .mbplan/ledger.db; relative to the project"},
    [MB_FLAG_NOW] = {"now", .takes = MB_TAKES_TEXT, .value = "TIME", .for_all = true,
                     .help = "Freeze the clock at this time, in UTC"},
    [MB_FLAG_COLOR] = {"color", .takes = MB_TAKES_TEXT, .value = "WHEN", .choices = colors,
                       .for_all = true, .for_display = true, .help = "When to use colour"},
    [MB_FLAG_QUIET] = {"quiet", .letter = "q", .for_all = true, .for_display = true,
                       .help = "No progress, notices or hints"},
    [MB_FLAG_DEBUG] = {"debug", .for_all = true, .for_display = true,
                       .help = "Log each step, such as table lookups"},
    [MB_FLAG_HELP] = {"help", .letter = "h", .for_all = true, .help = "Show help"},
    [MB_FLAG_VERSION] = {"version", .for_all = true, .help = "Show the version"},
};

static bool is_spelled(const char *typed, const char *dashes, const char *name)
{
    return name != NULL && g_str_has_prefix(typed, dashes) &&
           g_str_equal(typed + strlen(dashes), name);
}

MbFlag mb_flag_find(const char *word, GError **error)
{
    g_autofree char *typed = g_strndup(word, strcspn(word, "="));
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    for (MbFlag flag = 0; flag < MB_FLAG_COUNT; flag++) {
        const MbFlagSpec *spec = &mb_flags[flag];
        if (is_spelled(typed, "--", spec->name) || is_spelled(typed, "--", spec->alias) ||
            is_spelled(typed, "-", spec->letter)) {
            return flag;
        }
        g_ptr_array_add(names, g_strconcat("--", spec->name, NULL));
        if (spec->alias != NULL) {
            g_ptr_array_add(names, g_strconcat("--", spec->alias, NULL));
        }
    }
    g_autofree char *suggestion = mb_text_suggest(typed, (const char *const *)names->pdata);
    mb_fail(error, MB_ERROR_INPUT, "unknown flag '%s'%s", typed,
            suggestion[0] != '\0' ? suggestion : "; --help lists the flags");
    return MB_FLAG_COUNT;
}
