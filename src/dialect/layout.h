/* How statements are set down in a script.
 *
 * The shells of SQLite and DuckDB go on after an error, and would reach the COMMIT of a batch whose
 * INSERT failed. But they run a script in pieces, each up to a line that ends in a semicolon, and
 * an error does drop the rest of its piece. So for them semicolons lead the lines, which makes a
 * transaction one piece. A failed one stays open, every later BEGIN fails, and leaving the shell
 * rolls it back. To any other client that is plain SQL. */
#pragma once

#include "traits.h"

typedef enum {
    MB_PIECE_WHOLE, /* The statements stand or fall together. */
    MB_PIECE_PART,  /* So they do with all others, up to mb_layout_end_piece(). */
} MbScriptPiece;

void mb_layout_statements(GString *script, const MbDialect *dialect, const GPtrArray *statements,
                          MbScriptPiece piece);
void mb_layout_end_piece(GString *script, const MbDialect *dialect);

/* A comment, broken into lines of a readable length. */
void mb_layout_remark(GString *script, const char *format, ...) G_GNUC_PRINTF(2, 3);
