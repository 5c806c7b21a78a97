/* Gives dbt's models the SQL that dbt compiles for them, from the cache where that still holds.
 *
 * The cache misses when a file of the project, a var, a variable that is read or dbt itself has
 * changed, or when a query that a macro sent now gives other rows. */
#pragma once

#include "mbplan/dbt/compile/compile.h"
#include "mbplan/ledger/ledger.h"

/* It remembers its answers, so it may serve a project that is opened again with the same options.
 */
typedef struct MbCompiler MbCompiler;

MbCompiler *mb_compiler_new(void);
void mb_compiler_free(MbCompiler *compiler);

/* An array of MbCompileWish that owns their windows. */
GArray *mb_compile_wishes_new(void);

/* Returns the windows to add to. */
MbWindows *mb_compile_wishes_add(GArray *wishes, const MbModel *model);

/* Afterwards each model has its `sql` or a `compile_refusal`; dbt's own failure is one too. It
 * starts dbt at most once on 1.x and twice on v2, and fails only if it is stopped. No connection
 * to a DuckDB file may be open. */
bool mb_compiler_supply(MbCompiler *compiler, const MbProject *project, const GArray *wishes,
                        GCancellable *stop, GError **error);

/* Has the next supply check the model's answer again, as after a change to what its macros read. */
void mb_compiler_doubt(MbCompiler *compiler, const MbModel *model);

/* Tells the ledger what compiling has shown of whether --direct may write each of `models`. */
bool mb_compiler_record(MbLedger *ledger, const MbProject *project, const GPtrArray *models,
                        MbTime now, GError **error);
