/* The parts of the builder that runs mbplan's own SQL. */
#pragma once

#include "run/journal.h"

/* columns.c */
bool mb_columns_check_time_type(const MbBuild *build, GError **error);
bool mb_columns_reconcile(MbWorker *worker, const MbBuild *build, bool *altered, GError **error);

/* refresh.c */
bool mb_refresh_begin(MbWorker *worker, MbBuild *build, MbWindow first_batch, GError **error);
bool mb_refresh_end(MbWorker *worker, const MbStep *step, GError **error);
bool mb_refresh_recover(MbWorker *worker, const MbModel *model, char *note, GError **error);

/* replace.c */
bool mb_replace_window(MbWorker *worker, const MbTask *task, MbRowsWritten *rows_written,
                       GError **error);
