/* Reads the log of a dbt that is running. dbt writes only one log file, so it is told to write JSON
 * in a private folder, and mbplan writes the log that the user expects from that. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct MbDbtTail MbDbtTail;

/* Takes the flags for the log file out of `words`, which owns its strings, and points `environment`
 * at the private folder; after an error both are as they were. The user's log goes to
 * `log_path` unless they chose another place. */
MbDbtTail *mb_dbt_tail_new(GStrv words, GStrv *environment, const char *log_path, GError **error);

/* Removes the folder. */
void mb_dbt_tail_free(MbDbtTail *tail);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbDbtTail, mb_dbt_tail_free)

/* The next whole line, valid until the next call; or NULL if dbt has written no more yet. */
const char *mb_dbt_tail_next(MbDbtTail *tail);

/* Whether dbt has begun the log. */
bool mb_dbt_tail_has_begun(const MbDbtTail *tail);
