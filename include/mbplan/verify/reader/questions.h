/* Questions for a reader about a project's tables. The results are set when it is sent. */
#pragma once

#include "mbplan/verify/reader/reader.h"

/* How long to wait for the model's own SQL, and for a lookup of its tables. */
MbTimeout mb_model_timeout(const MbModel *model);
MbTimeout mb_model_lookup_timeout(const MbModel *model);

/* Notes in `known_columns` what columns the table has, or that it has none. `lookup` may be NULL.
 * A failure means "unknown", and says so. */
void mb_ask_lookup(MbReader *reader, const MbTable *table, MbTimeout timeout,
                   MbKnownColumns *known_columns, MbLookup *lookup, GError **error);

/* Whether a table that is there holds any row. */
void mb_ask_has_rows(MbReader *reader, const MbTable *table, MbTimeout timeout,
                     MbKnownColumns *known_columns, bool *has_rows, GError **error);

/* mb_ask_lookup() for each of the model's inputs. */
void mb_ask_inputs(MbReader *reader, const MbSqlModel *sql, GError **error);

/* The same for the tables that its audits and conditions filter to the batch. */
void mb_ask_gate_inputs(MbReader *reader, const MbSqlModel *sql, GError **error);

/* The start of a question whose SQL is the model's, or a gate's. It takes over `statement`. */
MbQuestion mb_question_of_model(MbAsk ask, const MbModel *model, char *statement, GError **error);

/* Two such questions. They take over their strings, and `doing` is as in MbQuestion. */
void mb_ask_yields_row(MbReader *reader, const MbModel *model, char *query, bool *yields,
                       GError **error);
void mb_ask_to_compile(MbReader *reader, const MbModel *model, char *query, char *doing,
                       GError **error);

/* The MbColumn that the model's query yields, as the warehouse compiles it for `batch`. */
void mb_ask_output(MbReader *reader, const MbSqlModel *sql, MbWindow batch, GArray **output,
                   GError **error);

/* A sentence about the event times in `table` that the engine cannot read, if there are any. */
void mb_ask_unreadable_times(MbReader *reader, const MbSqlModel *sql, const MbTable *table,
                             char **sentence, GError **error);
