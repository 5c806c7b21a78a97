#include "flags.h"

#include "commands.h"
#include "mbplan/base/error.h"
#include "mbplan/base/limits.h"
#include "mbplan/base/text.h"

static const char *const statuses[] = {"success", "failed", "stale", "accepted", NULL};
static const char *const colors[] = {"auto", "always", "never", NULL};

const MbFlagSpec mb_flags[MB_FLAG_COUNT] = {
    [MB_FLAG_SELECT] = {"select", .letter = "s", .takes = MB_TAKES_WORDS, .value = "MODEL...",
                        .help = "Only these models: names, globs, tag:x, +name, name+"},
    [MB_FLAG_EXCLUDE] = {"exclude", .takes = MB_TAKES_WORDS, .value = "MODEL...",
                         .help = "Leave these models out"},
    [MB_FLAG_START] = {"start", .alias = "event-time-start", .takes = MB_TAKES_TEXT,
                       .value = "TIME", .help = "Where the range starts, in the model's zone"},
    [MB_FLAG_END] = {"end", .alias = "event-time-end", .takes = MB_TAKES_TEXT, .value = "TIME",
                     .help = "Where the range ends; the end is exclusive"},
    [MB_FLAG_ONLY_GAPS] = {"only-gaps", .help = "Of the range, build only the gaps"},
    [MB_FLAG_VERIFY] = {"verify", .help = "First compare the ledger with the tables"},
    [MB_FLAG_FULL_REFRESH] = {"full-refresh", .help = "Rebuild from begin, and replace the table"},
    [MB_FLAG_LOOKBACK] = {"lookback", .takes = MB_TAKES_NUMBER, .value = "N",
                          .most = MB_MAX_PLAN_BATCHES,
                          .help = "Rebuild N batches before the current one"},
    [MB_FLAG_CATCHUP] = {"catchup", .help = "Repair the gaps too"},
    [MB_FLAG_NEWEST_FIRST] = {"newest-first", .help = "Build each model's newest batches first"},
    [MB_FLAG_MAX_BATCHES] = {"max-batches", .takes = MB_TAKES_NUMBER, .value = "N", .least = 1,
                             .most = INT64_MAX, .help = "Stop after the first N batches"},
    [MB_FLAG_ALLOW_CREATE] = {"allow-create", .help = "Create tables in spite of block_creation"},
    [MB_FLAG_THREADS] = {"threads", .takes = MB_TAKES_NUMBER, .value = "N", .least = 1,
                         .most = 1024, .help = "Build up to N batches at once"},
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
                      .help = "How many rows a success wrote"},
    [MB_FLAG_ERROR] = {"error", .takes = MB_TAKES_TEXT, .value = "TEXT", .help = "Why it failed"},
    [MB_FLAG_REASON] = {"reason", .takes = MB_TAKES_TEXT, .value = "TEXT",
                        .help = "Why it is accepted or stale"},
    [MB_FLAG_LIMIT] = {"limit", .takes = MB_TAKES_NUMBER, .value = "N", .most = G_MAXINT,
                       .help = "Show the newest N; 0 for all (text shows 20)"},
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

#define FLAG(name) MB_FLAG_BIT(MB_FLAG_##name)
#define SELECTION (FLAG(SELECT) | FLAG(EXCLUDE))
#define RANGE (FLAG(START) | FLAG(END))
#define BATCHES (SELECTION | RANGE | FLAG(NEWEST_FIRST) | FLAG(MAX_BATCHES) | FLAG(ALLOW_CREATE))
#define WORKERS (FLAG(THREADS) | FLAG(COALESCE))
#define REGULAR_RUN (BATCHES | FLAG(FULL_REFRESH) | FLAG(LOOKBACK) | FLAG(CATCHUP))

static const char *const text_only[] = {"text", NULL};
static const char *const json_only[] = {"json", NULL};
static const char *const text_or_json[] = {"text", "json", NULL};
static const char *const text_or_man[] = {"text", "man", NULL};
static const char *const plan_formats[] = {"text", "json", "sql", "shell", NULL};
static const char *const report_formats[] = {"text", "json",       "markdown", "html",
                                             "csv",  "prometheus", NULL};

const MbCommand mb_commands[] = {
    {
        .name = "init",
        .operands = "[DIR]",
        .most_operands = 1,
        .formats = text_only,
        .needs_no_project = true,
        .run = mb_cli_init,
        .summary = "Write a small project that runs as it is",
        .description = "Writes a project with two models and a SQLite target, here or in DIR.\n"
                       "It overwrites nothing.\n",
        .examples = "  mbplan init shop && cd shop && mbplan run\n",
    },
    {
        .name = "check",
        .flags = SELECTION,
        .formats = text_or_json,
        .needs_no_models = true,
        .run = mb_cli_check,
        .summary = "Validate the project, connect, and look up every table",
        .description = "Validates the project and the ledger, connects, and looks up every table\n"
                       "as a run would. It writes nothing.\n",
        .examples = "  mbplan check --target prod\n",
    },
    {
        .name = "plan",
        .flags = REGULAR_RUN | FLAG(DIALECT),
        .formats = plan_formats,
        .run = mb_cli_plan,
        .summary = "Show what run would do",
        .description = "Shows the batches that run would build. It does not connect, so it takes\n"
                       "a model with no success in the ledger for a first build.\n",
        .examples = "  mbplan plan --select orders+\n"
                    "  mbplan plan --format sql --dialect snowflake > tonight.sql\n",
    },
    {
        .name = "run",
        .flags = REGULAR_RUN | WORKERS,
        .formats = text_or_json,
        .trusts_manifest = true,
        .run = mb_cli_run,
        .summary = "Build the current batches: the regular, scheduled run",
        .description = "Builds each model's current batch and its lookback, parents first. A\n"
                       "model's first run builds everything from its begin.\n",
        .examples = "  mbplan run --target prod --catchup\n"
                    "  mbplan run --select orders --full-refresh\n",
    },
    {
        .name = "gaps",
        .flags = SELECTION | RANGE | FLAG(VERIFY),
        .formats = text_or_json,
        .run = mb_cli_gaps,
        .summary = "List the gaps, and the commands that repair them",
        .description = "Lists the batches that need attention, and the commands that repair them.\n"
                       "It exits 1 if there is a gap. It reads only the ledger, unless --verify\n"
                       "also counts the tables, to find late rows and lost ones.\n",
        .examples = "  mbplan gaps --target prod --start '30 days ago'\n"
                    "  mbplan gaps --verify\n",
    },
    {
        .name = "backfill",
        .flags = BATCHES | FLAG(ONLY_GAPS) | FLAG(VERIFY) | WORKERS | FLAG(ESTIMATE) |
                 FLAG(EXECUTE) | FLAG(DIALECT),
        .formats = plan_formats,
        .run = mb_cli_backfill,
        .summary = "Plan the repair of the gaps, or a range; --execute builds it",
        .description = "Plans the batches of a range or, without one, the gaps and the children's\n"
                       "batches that they feed. Nothing runs without --execute.\n",
        .examples = "  mbplan backfill --execute\n"
                    "  mbplan backfill --select orders --start 2025-03-04 --end 2025-03-06\n",
    },
    {
        .name = "report",
        .flags = SELECTION | FLAG(VERIFY) | FLAG(OUTPUT) | FLAG(PEEK) | FLAG(NOTIFY),
        .formats = report_formats,
        .run = mb_cli_report,
        .summary = "Write the nightly report: new, open and repaired gaps",
        .description = "Reports the gaps, which of them are new since the last report, what was\n"
                       "repaired, and what to paste. It exits 1 if there is a gap.\n",
        .examples = "  mbplan report --verify --output report.md\n",
    },
    {
        .name = "adopt",
        .flags = SELECTION | RANGE,
        .formats = text_or_json,
        .run = mb_cli_adopt,
        .summary = "Start the ledger from tables that exist",
        .description = "Counts each table and its inputs, and records which batches hold rows, so\n"
                       "that gaps can show the holes. It changes no table, and no real attempt.\n",
        .examples = "  mbplan adopt --target prod && mbplan gaps --target prod\n",
    },
    {
        .name = "status",
        .operands = "[MODEL]",
        .most_operands = 1,
        .flags = SELECTION | RANGE,
        .formats = text_or_json,
        .run = mb_cli_status,
        .summary = "Show coverage at a glance: a strip per model, a calendar for one",
        .description = "Shows each day in its worst state, and the hours of one hourly model.\n"
                       "Capitals are gaps. It reads only the ledger, and exits 0 even with gaps.\n",
        .examples = "  mbplan status\n"
                    "  mbplan status orders --start 2024-01-01\n",
    },
    {
        .name = "history",
        .operands = "MODEL",
        .least_operands = 1,
        .most_operands = 1,
        .flags = RANGE | FLAG(LIMIT),
        .formats = text_or_json,
        .run = mb_cli_history,
        .summary = "Show the state of a model's batches, and its attempts",
        .description = "Shows the state of each stretch of batches and why, then the attempts.\n",
        .examples = "  mbplan history orders --start 2025-03-01 --end 2025-03-08\n",
    },
    {
        .name = "record",
        .operands = "MODEL",
        .least_operands = 1,
        .most_operands = 1,
        .flags = RANGE | FLAG(STATUS) | FLAG(AS_OF) | FLAG(ROWS) | FLAG(ERROR) | FLAG(REASON),
        .formats = text_or_json,
        .run = mb_cli_record,
        .summary = "Record work done elsewhere, or accept a hole",
        .description = "Records work done elsewhere, marks batches stale, or accepts a hole. It\n"
                       "needs --start, --end and --status, and widens to whole batches.\n",
        .examples = "  mbplan record clicks --start yesterday --end today --status success\n"
                    "  mbplan record orders --start 2025-03-04 --end 2025-03-05 \\\n"
                    "    --status accepted --reason 'the shop was closed'\n",
    },
    {
        .name = "export",
        .formats = json_only,
        .run = mb_cli_export,
        .summary = "Write the whole ledger as JSON Lines",
        .description = "Writes the ledger, with every target's history, as JSON Lines.\n",
        .examples = "  mbplan export > ledger.jsonl\n",
    },
    {
        .name = "import",
        .operands = "[PATH...]",
        .most_operands = G_MAXUINT,
        .formats = text_or_json,
        .trusts_manifest = true,
        .run = mb_cli_import,
        .summary = "Read dbt's results and logs, JSON Lines or an export",
        .description =
            "Reads dbt's run_results.json and JSON logs, JSON Lines, and folders of them; - is\n"
            "standard input. With no path it reads a dbt project's latest results and its logs,\n"
            "or else standard input. Importing twice changes nothing, and one bad file imports\n"
            "nothing. A line of JSON Lines looks like:\n"
            "  {\"model\": \"orders\", \"start\": \"2025-03-01\", \"end\": \"2025-03-02\",\n"
            "   \"status\": \"success\", \"as_of\": \"2025-03-02T00:05:00Z\", \"rows\": 120}\n",
        .examples = "  mbplan import target/run_results.json logs\n"
                    "  mbplan import ledger.jsonl\n",
    },
    {
        .name = "dbt",
        .operands = "ARGS...",
        .formats = text_only,
        .needs_no_project = true,
        .takes_the_rest = true,
        .run = mb_cli_dbt,
        .summary = "Run dbt as usual, and record each batch that it builds",
        .description = "Runs dbt with everything after the word dbt, records each batch as it\n"
                       "ends, and exits as dbt did. mbplan's own flags go before that word.\n",
        .examples = "  mbplan dbt build --target prod\n"
                    "  mbplan --ledger /var/lib/ledger.db dbt run --select orders\n",
    },
    {
        .name = "help",
        .operands = "[COMMAND]",
        .most_operands = 1,
        .formats = text_or_man,
        .needs_no_project = true,
        .run = mb_cli_help,
        .summary = "Show a command's flags and examples",
        .description = "Lists the commands, or shows the flags and examples of one. With\n"
                       "--format man it writes the man page, which has them all.\n",
        .examples = "  mbplan help backfill\n"
                    "  mbplan help --format man > mbplan.1\n",
    },
    {0},
};

const MbCommand *mb_command_find(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(mb_commands)] = {0};
    for (size_t i = 0; mb_commands[i].name != NULL; i++) {
        if (g_str_equal(mb_commands[i].name, name)) {
            return &mb_commands[i];
        }
        names[i] = mb_commands[i].name;
    }
    g_autofree char *suggestion = mb_text_suggest(name, names);
    mb_fail(error, MB_ERROR_INPUT, "unknown command '%s'%s", name,
            suggestion[0] != '\0' ? suggestion : "; 'mbplan help' lists them");
    return NULL;
}

char *mb_command_usage(const MbCommand *command)
{
    if (command->takes_the_rest) {
        return g_strdup_printf("mbplan [FLAGS] %s %s", command->name, command->operands);
    }
    return command->operands != NULL
               ? g_strdup_printf("mbplan %s %s [FLAGS]", command->name, command->operands)
               : g_strdup_printf("mbplan %s [FLAGS]", command->name);
}

bool mb_command_takes(const MbCommand *command, MbFlag flag)
{
    return mb_flags[flag].for_all || (command->flags & MB_FLAG_BIT(flag)) != 0;
}

const char *const *mb_command_choices(const MbCommand *command, MbFlag flag)
{
    return flag == MB_FLAG_FORMAT ? command->formats : mb_flags[flag].choices;
}
