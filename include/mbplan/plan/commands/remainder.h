/* What a run has left of what it was asked for. */
#pragma once

#include "mbplan/plan/commands/pasteable.h"

typedef struct {
    GPtrArray *commands; /* That build exactly what is left. */
    int64_t batches;
    bool includes_fed; /* Some may be no gaps, and planned only because a parent's are. */
    bool is_unknown;   /* Only their number is known, so there are no commands. */
} MbRemainder;

/* `before` is the survey from before the run. */
MbRemainder mb_remainder_of(const MbPlan *outcome, const MbSurvey *before, MbRequest request,
                            const MbInvocation *invocation);
void mb_remainder_clear(MbRemainder *remainder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbRemainder, mb_remainder_clear)
