#include "mbplan/dbt/artifacts/listener.h"

static const struct {
    const char *name;
    const char *text;
} remarks[MB_REMARK_COUNT] = {
    [MB_REMARK_NO_BUILD] = {"no_build", "Only run and build write batches, so no credit for"},
    [MB_REMARK_NOT_BATCHED] = {"not_batched", "Not among this project's microbatch models"},
    [MB_REMARK_OTHER_TABLE] = {"other_table", "Built in a table that is not this target's"},
    [MB_REMARK_SKIPPED] = {"skipped", "Skipped by dbt, which does not say what batches it missed"},
    [MB_REMARK_NO_BATCHES] = {"no_batches", "The results do not say which batches landed; "
                                            "see to them with `mbplan adopt` or `mbplan record`"},
    [MB_REMARK_INTERRUPTED] = {"interrupted", "The log ends before the model does, so only the "
                                              "batches that it shows finished are credited"},
    [MB_REMARK_CARRIED_OVER] = {"carried_over",
                                "No credit for the earlier successes that a retry repeats"},
    [MB_REMARK_UNCLEAR_RETRY] = {"unclear_retry",
                                 "The results of a retry do not say which batches it reran, so "
                                 "only the first is credited; its JSON log has the rest"},
    [MB_REMARK_EMPTY_WINDOW] = {"empty_window", "Discarded an empty or inverted window"},
    [MB_REMARK_EMPTY_OR_SAMPLE] = {"trial",
                                   "Batches of --empty and --sample may have erased rows, and "
                                   "count as failed"},
    [MB_REMARK_FAILED_REFRESH] = {"failed_refresh", "A full refresh failed in its first batch, and "
                                                    "replaced nothing"},
    [MB_REMARK_UNKNOWN_FLAGS] = {"unknown_flags",
                                 "The log does not give the flags of a run, which is taken for an "
                                 "ordinary one; its run_results.json would settle that"},
    [MB_REMARK_FROM_SCRATCH] = {"from_scratch",
                                "Incremental, and built from scratch without --full-refresh; if "
                                "the table was there before, it was recreated"},
    [MB_REMARK_TEXT_LOG] = {"text_log", "A text log has no dates, so run dbt with "
                                        "--log-format-file json; passed over the text in"},
    [MB_REMARK_BROKEN_LINE] = {"broken_line", "Passed over lines that are cut off or too long in"},
    [MB_REMARK_OTHER_PROJECT] = {"other_project", "Results of another dbt project"},
    [MB_REMARK_OTHER_FILE] = {"other_file", "Neither run results, a log nor JSON Lines"},
};

const char *mb_remark_name(MbRemark remark)
{
    return remarks[remark].name;
}

const char *mb_remark_text(MbRemark remark)
{
    return remarks[remark].text;
}
