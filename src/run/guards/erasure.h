/* A range or a full refresh is built as it was given. These checks make sure that the user knows
 * when that erases rows which nothing could build again. */
#pragma once

#include "run/session.h"

/* Before anything is built: warns of each step that would, and asks the observer whether to go on.
 * A full refresh that `on_shrink: keep` forbids becomes its step's error. */
bool mb_erasure_confirm(MbWorker *worker, GError **error);

/* For a full refresh that yields no row. MB_ERROR_REFUSED if the table has some, unless allowed. */
bool mb_erasure_check_emptying(MbWorker *worker, const MbStep *step, GError **error);
