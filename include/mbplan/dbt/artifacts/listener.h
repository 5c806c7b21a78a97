/* What the readers of dbt's artifacts passed over, or could not be sure of. */
#pragma once

typedef enum {
    MB_REMARK_NO_BUILD,
    MB_REMARK_NOT_BATCHED,
    MB_REMARK_OTHER_TABLE,
    MB_REMARK_SKIPPED,
    MB_REMARK_NO_BATCHES,
    MB_REMARK_INTERRUPTED,
    MB_REMARK_CARRIED_OVER,
    MB_REMARK_UNCLEAR_RETRY,
    MB_REMARK_EMPTY_WINDOW,
    MB_REMARK_TRIAL,
    MB_REMARK_FAILED_REFRESH,
    MB_REMARK_UNKNOWN_FLAGS,
    MB_REMARK_FROM_SCRATCH,
    MB_REMARK_TEXT_LOG,
    MB_REMARK_BROKEN_LINE,
    MB_REMARK_OTHER_PROJECT,
    MB_REMARK_OTHER_FILE,
} MbRemark;

#define MB_REMARK_COUNT (MB_REMARK_OTHER_FILE + 1)

/* `subject` is a model, a command or a file. */
typedef void (*MbRemarkSink)(MbRemark remark, const char *subject, void *context);

/* "other_table", for JSON. */
const char *mb_remark_name(MbRemark remark);

/* A sentence for people, to be followed by the subjects. */
const char *mb_remark_text(MbRemark remark);
