/* One attempt of dbt's may be told several times: by its log, by its run results, and as it
 * happens. Each knows a part, and the parts add up to the same whatever their order. */
#include "ledger/internal.h"

static bool has_outcome(const MbEntry *entry)
{
    return entry->status != MB_ENTRY_RUNNING && g_strcmp0(entry->note, MB_NOTE_DIED) != 0;
}

static bool fill_count(int64_t *count, int64_t told)
{
    bool is_news = *count == MB_UNKNOWN && told != MB_UNKNOWN;
    *count = is_news ? told : *count;
    return is_news;
}

static bool fill_text(char **text, const char *told)
{
    bool is_news = *text == NULL && told != NULL;
    *text = is_news ? g_strdup(told) : *text;
    return is_news;
}

/* A failure outweighs a success, since only one account may know that the run was a sample. The
 * account that timed a failure also saw its error. */
static bool merge_outcome(MbEntry *known, const MbEntry *told)
{
    bool explains = known->duration == MB_UNKNOWN && told->duration != MB_UNKNOWN;
    if (has_outcome(known) &&
        !(told->status == MB_ENTRY_FAILED && (known->status == MB_ENTRY_SUCCESS || explains))) {
        return false;
    }
    known->status = told->status;
    known->rows = told->rows;
    g_free(known->note);
    known->note = g_strdup(told->note);
    return true;
}

/* The accounts put a model's start milliseconds apart. Its batches must agree on it, or in a model
 * that reads `this` one would seem to have changed under the next. The rank stays, since findings
 * name the attempt by it, and so do stamps that were taken from a clock. */
static bool merge_stamps(MbEntry *known, const MbEntry *told)
{
    if (known->read_at != known->written_at || known->read_at > known->as_of ||
        told->read_at >= known->read_at) {
        return false;
    }
    known->read_at = told->read_at;
    known->written_at = told->read_at;
    return true;
}

bool mb_entry_merge(MbEntry *known, const MbEntry *told)
{
    if (!has_outcome(told)) {
        return false;
    }
    bool changed = merge_outcome(known, told);
    changed |= merge_stamps(known, told);
    changed |= known->regular && !told->regular;
    known->regular &= told->regular;
    changed |= known->status == MB_ENTRY_SUCCESS && fill_count(&known->rows, told->rows);
    changed |= fill_count(&known->duration, told->duration);
    changed |= fill_count(&known->bytes_billed, told->bytes_billed);
    changed |= fill_text(&known->sql_hash, told->sql_hash);
    changed |= fill_text(&known->inputs, told->inputs);
    return changed;
}
