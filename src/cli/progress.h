/* A line for each finished batch and, on a terminal, a bar with the time left. */
#pragma once

#include "mbplan/run/run.h"

typedef struct {
    int64_t total;
    int64_t tried;
    int64_t skipped;
    int64_t started_at; /* On the monotonic clock. */
    int name_width;
} MbProgress;

/* `progress` must outlive the run, and start as zeros. */
MbObserver mb_progress_observer(MbProgress *progress);
