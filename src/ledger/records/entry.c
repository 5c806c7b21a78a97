/* Entries as lines. The exported form is the plain form with more fields. */
#include "fields.h"
#include "ledger/internal.h"

#include "mbplan/base/limits.h"

#include <inttypes.h>
#include <string.h>

/* ---- Writing ---- */

static const char *note_key(MbEntryStatus status)
{
    switch (status) {
    case MB_ENTRY_FAILED:
        return "error";
    case MB_ENTRY_STALE:
    case MB_ENTRY_ACCEPTED:
        return "reason";
    default:
        return "detail";
    }
}

static void put_plain_fields(json_t *line, MbSeries series, const MbEntry *entry)
{
    mb_line_put_text(line, "target", series.target);
    mb_line_put_text(line, "model", series.model);
    mb_line_put_time(line, "start", entry->window.start);
    mb_line_put_time(line, "end", entry->window.end);
    mb_line_put_text(line, "status", mb_entry_status_name(entry->status));
    mb_line_put_time(line, "as_of", entry->as_of);
    mb_line_put_count(line, "rows", entry->rows);
    mb_line_put_text(line, note_key(entry->status), entry->note);
    if (entry->duration != MB_UNKNOWN) {
        json_object_set_new(line, "duration", json_real((double)entry->duration / MB_SECOND));
    }
    mb_line_put_text(line, "sql_hash", entry->sql_hash);
}

static void put_stamp(json_t *line, const char *key, MbTime time, MbTime as_of)
{
    if (time != as_of) {
        mb_line_put_time(line, key, time);
    }
}

static void put_own_fields(json_t *line, const MbEntry *entry)
{
    char uid[17]; /* As text, since many JSON tools round numbers of 64 bits. */
    g_snprintf(uid, sizeof uid, "%016" PRIx64, (uint64_t)entry->uid);
    mb_line_put_text(line, "uid", uid);
    mb_line_put_text(line, "origin", mb_origin_name(entry->origin));
    if (entry->regular) {
        json_object_set_new(line, "regular", json_true());
    }
    put_stamp(line, "rank", entry->rank, entry->as_of);
    put_stamp(line, "read_at", entry->read_at, entry->as_of);
    put_stamp(line, "written_at", entry->written_at, entry->as_of);
    mb_line_put_count(line, "stray_rows", entry->stray_rows);
    mb_line_put_count(line, "bytes_billed", entry->bytes_billed);
    mb_line_put_text(line, "checksum", entry->checksum);
    mb_line_put_text(line, "inputs", entry->inputs);
    mb_line_put_text(line, "job", entry->job);
}

static bool write_entry(const MbQuery *row, json_t *line, GError **error)
{
    g_autoptr(MbEntry) entry = mb_entries_read_row(row, error);
    if (entry == NULL) {
        return false;
    }
    int64_t series_id = mb_query_int(row, MB_ENTRY_COLUMNS);
    MbSeries series = {mb_query_text(row, MB_ENTRY_COLUMNS + 1),
                       mb_query_text(row, MB_ENTRY_COLUMNS + 2)};
    bool unfinished = entry->status == MB_ENTRY_RUNNING;
    bool alive = false;
    if (unfinished && !(mb_holder_alive(row->ledger, series, series_id, &alive, error) &&
                        mb_entries_judge(row->ledger, series_id, alive, entry, error))) {
        return false;
    }
    put_plain_fields(line, series, entry);
    put_own_fields(line, entry);
    if (unfinished) {
        /* Even if it shows as failed, a later export may bring its true outcome. */
        json_object_set_new(line, "unfinished", json_true());
    }
    return true;
}

/* ---- Reading ---- */

/* The entries below borrow their strings from the line. */
static MbEntry blank_entry(void)
{
    return (MbEntry){
        .origin = MB_ORIGIN_IMPORT,
        .rows = MB_UNKNOWN,
        .stray_rows = MB_UNKNOWN,
        .duration = MB_UNKNOWN,
        .bytes_billed = MB_UNKNOWN,
    };
}

static bool borrow_text(const json_t *line, const char *key, char **text, GError **error)
{
    const char *value = *text;
    bool ok = mb_line_text(line, key, &value, error);
    *text = (char *)value;
    return ok;
}

static bool read_series(const json_t *line, MbSeries *series, GError **error)
{
    static const char *const required[] = {"model", "start", "end", "status", "as_of", NULL};
    return mb_line_require(line, required, error) &&
           mb_line_text(line, "model", &series->model, error) &&
           mb_line_text(line, "target", &series->target, error);
}

static bool read_times(const json_t *line, const MbZone *zone, MbEntry *entry, GError **error)
{
    if (!mb_line_time(line, "start", zone, &entry->window.start, error) ||
        !mb_line_time(line, "end", zone, &entry->window.end, error) ||
        !mb_line_time(line, "as_of", zone, &entry->as_of, error)) {
        return false;
    }
    entry->rank = entry->read_at = entry->written_at = entry->as_of;
    return !mb_window_is_empty(entry->window) ||
           mb_line_refuse(line, "end", "it must be after 'start', since the end is exclusive",
                          error);
}

static bool read_sql_hash(const json_t *line, MbEntry *entry, GError **error)
{
    return borrow_text(line, "sql_hash", &entry->sql_hash, error) &&
           (entry->sql_hash == NULL || strlen(entry->sql_hash) <= MB_MAX_HASH_BYTES ||
            mb_line_refuse(line, "sql_hash", "give a hash of the SQL, of at most 4 KiB", error));
}

/* The note may go by either word, and the one that suits the status wins. */
static bool read_outcome(const json_t *line, MbEntry *entry, GError **error)
{
    bool failed = entry->status == MB_ENTRY_FAILED;
    return mb_line_count(line, "rows", &entry->rows, error) &&
           mb_line_seconds(line, "duration", &entry->duration, error) &&
           read_sql_hash(line, entry, error) &&
           borrow_text(line, failed ? "reason" : "error", &entry->note, error) &&
           borrow_text(line, failed ? "error" : "reason", &entry->note, error);
}

static bool add(MbLedger *ledger, MbSeries series, MbEntry *entry, MbImport *import, bool *added,
                GError **error)
{
    if (!mb_ledger_add(ledger, series, entry, added, error)) {
        return false;
    }
    if (*added) {
        import->latest = MAX(import->latest, entry->as_of);
    }
    return true;
}

static bool read_plain_status(const json_t *line, MbEntry *entry, GError **error)
{
    static const char *const words[] = {"success", "failed", "stale", "accepted", NULL};
    static const MbEntryStatus statuses[] = {MB_ENTRY_SUCCESS, MB_ENTRY_FAILED, MB_ENTRY_STALE,
                                             MB_ENTRY_ACCEPTED};
    int position = 0;
    bool ok = mb_line_word(line, "status", words, &position, error);
    entry->status = statuses[position];
    return ok;
}

bool mb_line_read_plain(MbLedger *ledger, const json_t *line, MbImport *import, bool *added,
                        GError **error)
{
    MbSeries series = {.target = import->target};
    if (!read_series(line, &series, error)) {
        return false;
    }
    MbEntry entry = blank_entry();
    const MbZone *zone = import->resolve(&series, import->context, error);
    if (zone == NULL || !read_plain_status(line, &entry, error) ||
        !read_times(line, zone, &entry, error) || !read_outcome(line, &entry, error)) {
        return false;
    }
    /* Taken at its word, it would leave the last second of the batch unbuilt. */
    MbCivil end = mb_zone_civil(zone, entry.window.end);
    if (end.minute == 59 && end.second == 59) {
        return mb_line_refuse(line, "end",
                              "the end is exclusive, so give the start of the next batch", error);
    }
    if (entry.status == MB_ENTRY_ACCEPTED && entry.note == NULL) {
        return mb_line_refuse(line, "status", "add a 'reason' that says why the hole is accepted",
                              error);
    }
    return add(ledger, series, &entry, import, added, error);
}

static bool read_status_and_origin(const json_t *line, MbEntry *entry, GError **error)
{
    const char *statuses[MB_ENTRY_STATUS_COUNT + 1] = {0};
    const char *origins[MB_ORIGIN_COUNT + 1] = {0};
    for (int i = 0; i < MB_ENTRY_STATUS_COUNT; i++) {
        statuses[i] = mb_entry_status_name((MbEntryStatus)i);
    }
    for (int i = 0; i < MB_ORIGIN_COUNT; i++) {
        origins[i] = mb_origin_name((MbOrigin)i);
    }
    int status = 0;
    int origin = MB_ORIGIN_IMPORT;
    bool ok = mb_line_word(line, "status", statuses, &status, error) &&
              mb_line_word(line, "origin", origins, &origin, error);
    entry->status = (MbEntryStatus)status;
    entry->origin = (MbOrigin)origin;
    return ok;
}

static bool read_uid(const json_t *line, MbEntry *entry, GError **error)
{
    const char *text = "0";
    guint64 uid = 0;
    bool ok = mb_line_text(line, "uid", &text, error) &&
              (g_ascii_string_to_unsigned(text, 16, 0, G_MAXUINT64, &uid, NULL) ||
               mb_line_refuse(line, "uid", "leave it as it was exported, or remove it", error));
    entry->uid = (int64_t)uid;
    return ok;
}

static bool read_own_fields(const json_t *line, MbEntry *entry, GError **error)
{
    return read_uid(line, entry, error) && mb_line_flag(line, "regular", &entry->regular, error) &&
           mb_line_time(line, "rank", NULL, &entry->rank, error) &&
           mb_line_time(line, "read_at", NULL, &entry->read_at, error) &&
           mb_line_time(line, "written_at", NULL, &entry->written_at, error) &&
           mb_line_count(line, "stray_rows", &entry->stray_rows, error) &&
           mb_line_count(line, "bytes_billed", &entry->bytes_billed, error) &&
           borrow_text(line, "detail", &entry->note, error) &&
           borrow_text(line, "checksum", &entry->checksum, error) &&
           borrow_text(line, "inputs", &entry->inputs, error) &&
           borrow_text(line, "job", &entry->job, error);
}

static bool read_entry(MbLedger *ledger, const json_t *line, MbImport *import, bool *added,
                       GError **error)
{
    MbSeries series = {.target = import->target};
    MbEntry entry = blank_entry();
    bool unfinished = false;
    if (!read_series(line, &series, error) || !read_status_and_origin(line, &entry, error) ||
        !read_times(line, NULL, &entry, error) || !read_outcome(line, &entry, error) ||
        !read_own_fields(line, &entry, error) ||
        !mb_line_flag(line, "unfinished", &unfinished, error)) {
        return false;
    }
    if (unfinished && entry.status == MB_ENTRY_FAILED) {
        entry.status = MB_ENTRY_RUNNING;
        entry.note = NULL;
    }
    return add(ledger, series, &entry, import, added, error);
}

const MbLineKind mb_line_entry = {
    .name = "entry",
    .rows = "SELECT e.*, s.id, s.target, s.model "
            "FROM entries AS e CROSS JOIN series AS s ON s.id = e.series ORDER BY e.id",
    .write = write_entry,
    .read = read_entry,
};
