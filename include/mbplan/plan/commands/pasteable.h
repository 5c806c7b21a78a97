/* Commands that can be pasted into a shell in the project's folder.
 * Returned strings belong to the caller. */
#pragma once

#include "mbplan/plan/plan.h"

/* What a command must repeat to act where, and as, the one that printed it did. */
typedef struct {
    const char *target;
    const char *ledger;       /* As given, or NULL. */
    const char *project_dir;  /* For a command that is pasted elsewhere; else NULL. */
    const char *profiles_dir; /* Absolute, if --profiles-dir was given; else NULL. */
    const MbDbtProject *dbt;  /* NULL in a standalone project. */
    const char *vars;         /* As given, or NULL. */
    const char *const *select, *const *exclude; /* Likewise. */
    bool downstream;
    bool direct;
    bool allow_create;
    bool allow_shrink;
    bool outdated;
    bool details;
    int threads;  /* 0: the target's. */
    int coalesce; /* 0: the model's. */
} MbInvocation;

/* The flags that end every command: " --target T", and the ledger and folder if need be. */
char *mb_pasteable_flags(const MbInvocation *invocation);

/* Appends --vars, unless `vars` is NULL. */
void mb_pasteable_append_vars(GString *command, const char *vars);

/* "mbplan `words`" for one model, or for all if it is NULL. */
char *mb_pasteable_command(const MbInvocation *invocation, const char *words, const MbModel *model);

/* The same for some of the survey's MbModel. */
char *mb_pasteable_for_models(const MbInvocation *invocation, const char *words,
                              const MbSurvey *survey, const GPtrArray *models);

/* One backfill for the gaps of several models. */
typedef struct {
    GPtrArray *models; /* MbModel */
    GPtrArray
        *excluded; /* Unless it is NULL, the command selects all that was surveyed but these. */
    MbWindow window;
    bool is_direct;
    const char *vars;
} MbJointRepair;

char *mb_pasteable_joint_repair(const MbInvocation *invocation, const MbSurvey *survey,
                                const MbJointRepair *repair);

/* Carries out a proposal. A repair builds the gaps among its batches, and then what they feed. */
char *mb_pasteable_proposal(const MbInvocation *invocation, const MbProposal *proposal);

/* Has dbt run the tests of these MbModel. `vars` is as in MbProposal. */
char *mb_pasteable_tests(const MbInvocation *invocation, const GPtrArray *models, const char *vars);

/* The other way to repair a classic incremental model. */
char *mb_pasteable_dbt_refresh(const MbInvocation *invocation, const MbProposal *proposal);

/* Records that `batches` was built elsewhere. */
char *mb_pasteable_record(const MbInvocation *invocation, const MbBatches *batches);

/* Builds the batches of `step` that lie in `window`, which they must fill. That takes more than one
 * command where repairs and other batches meet. A full refresh cannot be done in parts, so its
 * command ignores the window. */
GStrv mb_pasteable_build(const MbInvocation *invocation, const MbStep *step, MbWindow window);
