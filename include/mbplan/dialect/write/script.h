/* The script that `--format sql` prints: SQL for people to read and for the engine's own client
 * to run as it stands. Each function appends whole lines to `script`. */
#pragma once

#include "mbplan/dialect/dialect.h"

/* A comment, however many lines or odd characters `text` has. */
void mb_script_comment(GString *script, const char *text);

/* What the session needs first, so that an error never lets half a batch commit. */
void mb_script_open(GString *script, const MbDialect *dialect);

/* Where the dialect's schemas are files: makes one known, after mb_script_open() and before the
 * first model. */
bool mb_script_attaches(const MbDialect *dialect);
void mb_script_attach(GString *script, const MbDialect *dialect, const char *schema,
                      const char *path);

typedef enum {
    MB_SCRIPT_EXISTING,     /* The table is taken to be there. */
    MB_SCRIPT_FIRST_BUILD,  /* It is created empty unless it is there. */
    MB_SCRIPT_FULL_REFRESH, /* A staging table is built, and switched in at the end. */
} MbScriptKind;

/* mb_sql_check(), and whether a script of that kind can be written. */
bool mb_script_check(const MbSqlModel *sql, MbScriptKind kind, GError **error);

/* A model's part of a script is one mb_script_begin(), a mb_script_batch() for each batch, and
 * one mb_script_end(). `window` reaches from its first batch to its last. The parts of two models
 * must not be interleaved. Each call starts with a blank line and a comment that names it. For a
 * batch to be audited, `sql->audited` must hold just that one. */
void mb_script_begin(GString *script, const MbSqlModel *sql, MbScriptKind kind, MbWindow window);
void mb_script_batch(GString *script, const MbSqlModel *sql, MbScriptKind kind, MbWindow batch);
void mb_script_end(GString *script, const MbSqlModel *sql, MbScriptKind kind, MbWindow window);
