/* What every command starts from: its arguments, the clock, the project and where results go. */
#pragma once

#include "cli/syntax/arguments.h"
#include "mbplan/base/clock.h"
#include "mbplan/ledger/sharing.h"
#include "mbplan/load/manifest.h"
#include "mbplan/plan/commands/pasteable.h"
#include "mbplan/report/page.h"
#include "mbplan/verify/compiler.h"

/* From best to worst. */
typedef enum {
    MB_EXIT_FINE = 0,
    MB_EXIT_ATTENTION = 1, /* There is a gap, or a batch failed. */
    MB_EXIT_BAD_INPUT = 2,
    MB_EXIT_COULD_NOT = 3,
} MbExit;

MbExit mb_exit_for(const GError *error);

/* The shared store. All zero if the target has none. */
typedef struct {
    MbSharing *sharing;
    bool was_asked;
    bool has_news;   /* The local copy has gained records, so its stale batches are unsettled. */
    GError *trouble; /* Why it could not be fetched from. */
    bool is_owed;    /* The command may have written what the store lacks. */
} MbContextStore;

struct MbContext {
    const MbArguments *arguments;
    const MbPage *out;
    MbClock clock;
    MbExit status;

    /* These are unset for a command that needs no project. */
    MbProjectOptions options;
    MbProject *project;
    MbCompiler *compiler;
    GPtrArray *models;  /* The selected MbModel. */
    GPtrArray *parents; /* With --children, which adds to `models`, those that were named. */
    char *ledger_path;
    MbInvocation invocation;
    MbManifestCheck manifest; /* Only in a project of dbt's. */
    MbContextStore store;
};

/* Reads the clock and the project, given `arguments` and `out`. It writes nothing, but for
 * bringing a shared store and its local copy up to date. */
bool mb_context_load(MbContext *context, GError **error);
void mb_context_clear(MbContext *context);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbContext, mb_context_clear)

/* Opens the project again, without the classic models that were only offered. All that pointed into
 * the old one is void. */
bool mb_context_drop_unwatched(MbContext *context, GError **error);

/* Sets `ledger_path`, for the project in `dir`. mb_context_load() does so for its own. */
void mb_context_locate_ledger(MbContext *context, const char *dir);

/* Raises the exit status to `status`, unless it is worse already. */
void mb_context_raise(MbContext *context, MbExit status);

/* Reports trouble with one model or table, which leaves the command to go on with the others, and
 * raises the exit status. A NULL `trouble` is none. */
void mb_context_complain(MbContext *context, const char *name, const GError *trouble);

/* The model that the command's operand names, which becomes the only one selected. */
const MbModel *mb_context_select_operand(MbContext *context, GError **error);

MbRange mb_context_range(const MbContext *context);

/* What the flags ask of the planner. */
MbRequest mb_context_request(const MbContext *context);

/* Fails unless there is a target with all of its credentials. It does not connect. */
bool mb_context_check_target(const MbContext *context, GError **error);

MbLedger *mb_context_read_ledger(const MbContext *context, GError **error);

/* Fails if the store could not be reached, since nothing may be decided by a copy that is behind.
 */
bool mb_context_begin_writing(MbContext *context, GError **error);

/* That comes first. This creates the ledger, so call it only once the input is known to be good. */
MbLedger *mb_context_write_ledger(MbContext *context, GError **error);

/* Has the ledger remember dbt's manifest, for a command that writes to it by other means. */
void mb_context_accept_manifest(const MbContext *context);

/* The coverage of the selected models. The second opens the ledger itself, for reading. */
MbSurvey *mb_context_survey(const MbContext *context, MbLedger *ledger, GError **error);
MbSurvey *mb_context_read_survey(const MbContext *context, GError **error);

/* The same with every notice, for a command that says whether there are gaps. */
MbSurvey *mb_context_read_verdict(const MbContext *context, GError **error);

/* This command's flags as a backfill, with the MB_FLAG_BIT switches of `added`. It always names the
 * target, since the default may differ where it is pasted. */
char *mb_context_backfill_command(const MbContext *context, uint64_t added);

/* The command that repairs the gaps of the selected models, within the range if there is one. It
 * carries the vars that the proposals of `gaps` do, unless that is NULL. */
char *mb_context_repair_command(const MbContext *context, const MbGaps *gaps);
