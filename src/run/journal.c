#include "journal.h"

#include "mbplan/ledger/facts.h"
#include "mbplan/ledger/locks.h"
#include "mbplan/plan/load/survey.h"

/* NULL, with the mutex released, if no transaction could begin. */
static MbLedger *enter(MbSession *session, GError **error)
{
    pthread_mutex_lock(&session->mutex);
    if (mb_ledger_begin(session->options->ledger, error)) {
        return session->options->ledger;
    }
    pthread_mutex_unlock(&session->mutex);
    return NULL;
}

static bool leave(MbSession *session, bool keep, GError **error)
{
    bool kept = mb_ledger_end(session->options->ledger, keep, error);
    pthread_mutex_unlock(&session->mutex);
    return kept;
}

static bool add_all(MbLedger *ledger, MbSeries series, GPtrArray *entries, GError **error)
{
    for (guint i = 0; i < entries->len; i++) {
        if (!mb_ledger_add_own(ledger, series, entries->pdata[i], error)) {
            return false;
        }
    }
    return true;
}

bool mb_journal_add(MbSession *session, const MbModel *model, GPtrArray *entries, GError **error)
{
    MbSeries series = mb_series(session->project, model);
    MbLedger *ledger = enter(session, error);
    return ledger != NULL && leave(session, add_all(ledger, series, entries, error), error);
}

static bool note_staging(MbLedger *ledger, MbSeries series, const char *note, GError **error)
{
    return mb_ledger_drop_lock_notes(ledger, series, MB_LOCK_NOTE_STAGING, NULL, error) &&
           (note == NULL ||
            mb_ledger_add_lock_note(ledger, series, MB_LOCK_NOTE_STAGING, note, error));
}

bool mb_journal_staging(MbSession *session, const MbModel *model, const char *name, GError **error)
{
    MbSeries series = mb_series(session->project, model);
    MbLedger *ledger = enter(session, error);
    return ledger != NULL && leave(session, note_staging(ledger, series, name, error), error);
}

bool mb_journal_refresh(MbSession *session, const MbModel *model, GPtrArray *entries,
                        GError **error)
{
    MbSeries series = mb_series(session->project, model);
    MbLedger *ledger = enter(session, error);
    if (ledger == NULL) {
        return false;
    }
    /* Their rows became visible only now. */
    for (guint i = 0; i < entries->len; i++) {
        ((MbEntry *)entries->pdata[i])->written_at = mb_clock_read(&session->options->clock);
    }
    bool ok = add_all(ledger, series, entries, error) &&
              note_staging(ledger, series, NULL, error) &&
              mb_ledger_set_first_build(ledger, series, false, error);
    return leave(session, ok, error);
}

bool mb_journal_finish(MbSession *session, const MbModel *model, GPtrArray *entries, GError **error)
{
    MbLedger *ledger = enter(session, error);
    MbTime now = mb_clock_read(&session->options->clock);
    bool ok = ledger != NULL;
    for (guint i = 0; ok && i < entries->len; i++) {
        ok = mb_ledger_finish(ledger, mb_series(session->project, model), entries->pdata[i], now,
                              error);
    }
    return ledger != NULL && leave(session, ok, error);
}

bool mb_journal_first_build(MbSession *session, const MbModel *model, bool unfinished,
                            GError **error)
{
    MbSeries series = mb_series(session->project, model);
    MbLedger *ledger = enter(session, error);
    return ledger != NULL &&
           leave(session, mb_ledger_set_first_build(ledger, series, unfinished, error), error);
}

bool mb_journal_columns(MbSession *session, const MbBuild *build, GError **error)
{
    MbTime now = session->options->clock.now;
    MbLedger *ledger = enter(session, error);
    return ledger != NULL && leave(session,
                                   mb_ledger_remember_columns(ledger, session->project->target.name,
                                                              build->sql.known_columns, now, error),
                                   error);
}

bool mb_journal_open_job(MbSession *session, const MbModel *model, const char *handle,
                         GError **error)
{
    MbSeries series = mb_series(session->project, model);
    MbLedger *ledger = enter(session, error);
    return ledger != NULL &&
           leave(session, mb_ledger_add_lock_note(ledger, series, MB_LOCK_NOTE_JOB, handle, error),
                 error);
}

bool mb_journal_close_job(MbSession *session, const char *handle, GError **error)
{
    const char *target = session->project->target.name;
    MbLedger *ledger = enter(session, error);
    return ledger != NULL && leave(session,
                                   mb_ledger_drop_lock_notes(ledger, (MbSeries){target, NULL},
                                                             MB_LOCK_NOTE_JOB, handle, error),
                                   error);
}
