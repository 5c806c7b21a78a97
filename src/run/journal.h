/* What a run writes to the ledger. Each call is one transaction, and is safe from any worker. */
#pragma once

#include "session.h"

/* Adds MbEntry that are this run's own; or stores the outcomes of running ones. */
bool mb_journal_add(MbSession *session, const MbModel *model, GPtrArray *entries, GError **error);
bool mb_journal_finish(MbSession *session, const MbModel *model, GPtrArray *entries,
                       GError **error);

bool mb_journal_first_build(MbSession *session, const MbModel *model, bool unfinished,
                            GError **error);

/* Notes the table that is being built aside, or with NULL that it is gone. */
bool mb_journal_staging(MbSession *session, const MbModel *model, const char *name, GError **error);

/* Adds the entries of a full refresh that has switched over, and forgets its table aside. */
bool mb_journal_refresh(MbSession *session, const MbModel *model, GPtrArray *entries,
                        GError **error);

bool mb_journal_open_job(MbSession *session, const MbModel *model, const char *handle,
                         GError **error);
bool mb_journal_close_job(MbSession *session, const char *handle, GError **error);

/* Remembers every table's columns in the build's shapes. */
bool mb_journal_columns(MbSession *session, const MbBuild *build, GError **error);
