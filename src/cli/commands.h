/* The commands, each in the file of its name; `plan` and `run` are in actions.h. One that returns
 * false has set `error`, whose code gives the exit status; otherwise the status is the context's.
 */
#pragma once

#include "context.h"

/* Ends with an entry that has no name. Only main() uses it; all else is handed it. */
extern const MbCommand mb_commands[];

bool mb_cli_adopt(MbContext *context, GError **error);
bool mb_cli_backfill(MbContext *context, GError **error);
bool mb_cli_check(MbContext *context, GError **error);
bool mb_cli_dbt(MbContext *context, GError **error);
bool mb_cli_diff(MbContext *context, GError **error);
bool mb_cli_export(MbContext *context, GError **error);
bool mb_cli_gaps(MbContext *context, GError **error);
bool mb_cli_help(MbContext *context, GError **error);
bool mb_cli_history(MbContext *context, GError **error);
bool mb_cli_import(MbContext *context, GError **error);
bool mb_cli_init(MbContext *context, GError **error);
bool mb_cli_record(MbContext *context, GError **error);
bool mb_cli_report(MbContext *context, GError **error);
bool mb_cli_status(MbContext *context, GError **error);
