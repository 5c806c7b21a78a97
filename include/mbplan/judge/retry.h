/* When `run --due` tries a failed batch again. */
#pragma once

#include "mbplan/state/entry.h"

/* `entries` are those of a batch that was last found failed at `failed_at`, in any order. */
MbTime mb_retry_time(const GPtrArray *entries, MbTime failed_at);
