/* Every command, described once, for parsing, help, the man page and completion. */
#include "actions.h"
#include "commands.h"

#define FLAG(name) MB_FLAG_BIT(MB_FLAG_##name)
#define SELECTION (FLAG(SELECT) | FLAG(EXCLUDE))
#define RANGE (FLAG(START) | FLAG(END))
#define BATCHES                                                                                    \
    (SELECTION | RANGE | FLAG(NEWEST_FIRST) | FLAG(MAX_BATCHES) | FLAG(ALLOW_CREATE) |             \
     FLAG(ALLOW_SHRINK) | FLAG(DOWNSTREAM) | FLAG(VARS) | FLAG(DIRECT))
#define WORKERS (FLAG(THREADS) | FLAG(COALESCE))
#define REGULAR_RUN (BATCHES | FLAG(FULL_REFRESH) | FLAG(LOOKBACK) | FLAG(CATCHUP) | FLAG(DUE))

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
        .sees_classics = true,
        .changes_nothing = true,
        .run = mb_cli_check,
        .summary = "Validate the project, connect, and look up every table",
        .description = "Validates the project and the ledger, connects, and looks up every table\n"
                       "as a run would. It says of each incremental model how it is watched, and\n"
                       "whether diff can compare it. It changes no table, and not the ledger.\n",
        .examples = "  mbplan check --target prod\n",
    },
    {
        .name = "plan",
        .flags = REGULAR_RUN | FLAG(DIALECT),
        .formats = plan_formats,
        .run = mb_preview,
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
        .builds_what_is_due = true,
        .run = mb_execute,
        .summary = "Build the current batches: the regular, scheduled run",
        .description = "Builds each model's current batch and its lookback, parents first. A\n"
                       "model's first run builds everything from its begin. With --due it builds\n"
                       "only what is due, so one cron line every few minutes serves all models.\n",
        .examples = "  mbplan run --target prod --catchup\n"
                    "  mbplan run --due\n"
                    "  mbplan run --select orders --full-refresh\n",
    },
    {
        .name = "gaps",
        .flags = SELECTION | RANGE | FLAG(VERIFY) | FLAG(DETAILS),
        .formats = text_or_json,
        .run = mb_cli_gaps,
        .summary = "List the gaps, and the commands that repair them",
        .description = "Lists the batches that need attention, and the commands that repair them.\n"
                       "Gaps that share a cause or a time are shown first, as one incident.\n"
                       "It exits 1 if there is a gap. It reads only the ledger, unless --verify\n"
                       "also counts the tables, to find late rows and lost ones.\n",
        .examples = "  mbplan gaps --target prod --start '30 days ago'\n"
                    "  mbplan gaps --verify\n",
    },
    {
        .name = "diff",
        .flags = SELECTION | RANGE | FLAG(MAX_BATCHES) | FLAG(BUDGET) | FLAG(MAX_BYTES) |
                 FLAG(THREADS) | FLAG(ROWS) | FLAG(VARS),
        .formats = text_or_json,
        .sees_classics = true,
        .run = mb_cli_diff,
        .summary = "Compare each batch with what a rebuild would give",
        .description =
            "Runs each model's query for the batches that have ended, and compares the\n"
            "rows with the table's, inside the warehouse. It changes no table, and\n"
            "exits 1 if a batch differs or there is a gap. Under a limit, suspect\n"
            "batches go first, and then those that were compared longest ago. A classic\n"
            "incremental model of dbt's is compared with its full refresh, and is watched\n"
            "from then on.\n",
        .examples = "  mbplan diff --select orders --rows 5\n"
                    "  mbplan diff --target prod --budget 10m\n",
    },
    {
        .name = "backfill",
        .flags = BATCHES | FLAG(ONLY_GAPS) | FLAG(OUTDATED) | FLAG(CHILDREN) | FLAG(VERIFY) |
                 WORKERS | FLAG(ESTIMATE) | FLAG(EXECUTE) | FLAG(DIALECT),
        .formats = plan_formats,
        .run = mb_cli_backfill,
        .summary = "Plan the repair of the gaps, or a range; --execute builds it",
        .description = "Plans the batches of a range or, without one, the gaps and the children's\n"
                       "batches that they feed. Nothing runs without --execute. A classic\n"
                       "incremental model of dbt's also takes --direct.\n",
        .examples = "  mbplan backfill --execute\n"
                    "  mbplan backfill --select orders --start 2025-03-04 --end 2025-03-06\n",
    },
    {
        .name = "report",
        .flags = SELECTION | FLAG(VERIFY) | FLAG(DIFF) | FLAG(DETAILS) | FLAG(OUTPUT) | FLAG(PEEK) |
                 FLAG(NOTIFY),
        .formats = report_formats,
        .run = mb_cli_report,
        .summary = "Write the nightly report: new, open and repaired gaps",
        .description =
            "Reports the incidents and their gaps, which of them are new since the last\n"
            "report, what was repaired, and what to paste. It exits 1 if there is a gap.\n",
        .examples = "  mbplan report --verify --output report.md\n"
                    "  mbplan report --verify --diff 10m\n",
    },
    {
        .name = "adopt",
        .flags = SELECTION | RANGE,
        .formats = text_or_json,
        .accepts_manifest = true,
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
        .description = "Shows the state of each span of batches and why, then the attempts.\n",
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
        .description = "Records work done elsewhere, marks batches stale, accepts a hole, or lets\n"
                       "outdated batches stay as current. It needs --start, --end and --status,\n"
                       "and widens to whole batches.\n",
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
