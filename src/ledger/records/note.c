#include "note.h"

#include "mbplan/base/secret.h"

char *mb_note_masked(const MbEntry *entry, const char *note)
{
    if (mb_entry_is_finding(entry) || entry->origin == MB_ORIGIN_ADOPT ||
        entry->status == MB_ENTRY_WITHHELD || g_strcmp0(note, MB_NOTE_DIED) == 0) {
        return g_strdup(note);
    }
    return entry->origin == MB_ORIGIN_RUN ? mb_secret_redact_message(note) : mb_secret_redact(note);
}

static bool has_own_note(const MbSpan *span)
{
    return span->state == MB_STATE_LATE || span->state == MB_STATE_DRIFTED ||
           span->state == MB_STATE_DIFFERS || mb_state_is_done(span->state) ||
           span->state == MB_STATE_PARTIAL || g_strcmp0(span->note, MB_NOTE_DIED) == 0;
}

void mb_note_mask_spans(GArray *spans)
{
    mb_foreach (MbSpan, span, spans) {
        if (!has_own_note(span)) {
            g_autofree char *stored = span->note;
            span->note = mb_secret_redact_message(stored);
        }
    }
}
