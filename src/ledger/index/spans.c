#include "spans.h"

#include "entries.h"

#include "mbplan/state/replay.h"

enum {
    CHUNK_ENTRIES = 4096 /* Of each reach. It bounds the memory of a replay. */
};

#define SELECT_SPANS                                                                               \
    "SELECT lo, hi, state, as_of, note, loss, lost_from, loss_note, definition, odd_strays, "      \
    "audit_note FROM spans WHERE series = ?1 "

/* Appends the rows of a SELECT_SPANS query. */
static bool read_spans(MbQuery *query, GArray *spans, GError **error)
{
    while (mb_query_next(query)) {
        int64_t state = mb_query_int(query, 2);
        int64_t loss = mb_query_int(query, 5);
        MbSpan span = {
            .window = mb_query_window(query, 0),
            .state = (MbState)state,
            .as_of = mb_query_int(query, 3),
            .note = (char *)mb_query_text(query, 4),
            .loss = {(MbLossKind)loss, g_intern_string(mb_query_text(query, 6))},
            .loss_note = (char *)mb_query_text(query, 7),
            .definition = g_intern_string(mb_query_text(query, 8)),
            .has_odd_strays = mb_query_int(query, 9) != 0,
            .audit_note = (char *)mb_query_text(query, 10),
        };
        bool is_stored = (state >= 0 && state <= MB_STATE_DIFFERS) || state == MB_STATE_WAITING;
        if (!is_stored || loss < 0 || loss >= MB_LOSS_KIND_COUNT ||
            mb_window_is_empty(span.window) || span.window.start < MB_TIME_MIN ||
            span.window.end > MB_TIME_MAX) {
            return mb_database_damaged(query->db, "a span holds an impossible value", error);
        }
        mb_spans_append(spans, &span);
    }
    return mb_query_ok(query, error);
}

/* Appends the part inside `kept` of the stored span that holds `instant`, if there is one. */
static bool keep_neighbour(MbDatabase *db, int64_t series_id, MbTime instant, MbWindow kept,
                           GArray *spans, GError **error)
{
    g_autoptr(GArray) nearest = mb_spans_new();
    g_auto(MbQuery) query = mb_query(db, SELECT_SPANS "AND lo <= ?2 ORDER BY lo DESC LIMIT 1",
                                     MB_PARAMS(mb_param_int(series_id), mb_param_int(instant)));
    if (!read_spans(&query, nearest, error)) {
        return false;
    }
    if (nearest->len > 0 && g_array_index(nearest, MbSpan, 0).window.end > instant) {
        MbSpan part = g_array_index(nearest, MbSpan, 0);
        part.window = mb_window_intersect(part.window, kept);
        mb_spans_append(spans, &part);
    }
    return true;
}

static bool append_replay(MbDatabase *db, MbSeries series, MbWindow window, GArray *spans,
                          GError **error)
{
    /* Spans show what is in flight as running. Whether its process lives is asked on reading. */
    g_autoptr(GPtrArray) entries = mb_index_entries(db, series, window, error);
    if (entries == NULL) {
        return false;
    }
    g_autoptr(GArray) replay = mb_replay(entries, window, NULL);
    g_autoptr(GArray) replayed = mb_replayed_to_spans(replay);
    for (guint i = 0; i < replayed->len; i++) {
        mb_spans_append(spans, &g_array_index(replayed, MbSpan, i));
    }
    return true;
}

static bool insert_span(MbDatabase *db, int64_t series_id, const MbSpan *span, GError **error)
{
    return mb_query_run(
        db, "INSERT OR REPLACE INTO spans VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        MB_PARAMS(mb_param_int(series_id), MB_PARAM_WINDOW(span->window), mb_param_int(span->state),
                  mb_param_int(span->as_of), mb_param_text(span->note),
                  mb_param_int(span->loss.kind), mb_param_text(span->loss.input),
                  mb_param_text(span->loss_note), mb_param_text(span->definition),
                  mb_param_int(span->has_odd_strays), mb_param_text(span->audit_note)),
        error);
}

/* The spans on either side are rewritten with those inside, which both trims and merges them. The
 * one before keeps its start, and so replaces its own row. */
static bool refresh_chunk(MbDatabase *db, const MbEdit *edit, MbWindow chunk, GError **error)
{
    int64_t series_id = edit->id;
    g_autoptr(GArray) spans = mb_spans_new();
    MbWindow before = {MB_TIME_MIN, chunk.start};
    MbWindow after = {chunk.end, MB_TIME_MAX};
    bool ok = keep_neighbour(db, series_id, chunk.start - 1, before, spans, error) &&
              append_replay(db, edit->series, chunk, spans, error) &&
              keep_neighbour(db, series_id, chunk.end, after, spans, error) &&
              mb_query_run(db, "DELETE FROM spans WHERE series = ?1 AND lo BETWEEN ?2 AND ?3",
                           MB_PARAMS(mb_param_int(series_id), MB_PARAM_WINDOW(chunk)), error);
    for (guint i = 0; ok && i < spans->len; i++) {
        ok = insert_span(db, series_id, &g_array_index(spans, MbSpan, i), error);
    }
    return ok;
}

bool mb_spans_refresh(MbDatabase *db, MbEdit *edit, GError **error)
{
    return mb_window_is_empty(edit->dirty) ||
           (mb_query_run(db, "unsettle.sql",
                         MB_PARAMS(mb_param_int(edit->id), MB_PARAM_WINDOW(edit->dirty)), error) &&
            mb_spans_replay(db, edit, error));
}

bool mb_spans_replay(MbDatabase *db, MbEdit *edit, GError **error)
{
    while (!mb_window_is_empty(edit->dirty)) {
        MbWindow chunk = edit->dirty;
        if (!mb_query_number(db, "chunk_end.sql",
                             MB_PARAMS(mb_param_int(edit->id), MB_PARAM_WINDOW(chunk),
                                       mb_param_int(CHUNK_ENTRIES)),
                             &chunk.end, error) ||
            !refresh_chunk(db, edit, chunk, error)) {
            return false;
        }
        edit->dirty.start = chunk.end;
    }
    return true;
}

bool mb_spans_read(MbDatabase *db, MbSeries series, MbCoverage *coverage, GError **error)
{
    g_auto(MbQuery) row =
        mb_query(db,
                 "SELECT id, has_success, EXISTS (SELECT 1 FROM reaches WHERE series = id) "
                 "FROM series WHERE target = ?1 AND model = ?2",
                 MB_PARAMS(MB_PARAM_SERIES(series)));
    if (!mb_query_next(&row)) {
        return mb_query_ok(&row, error);
    }
    coverage->has_success = mb_query_int(&row, 1) != 0;
    coverage->has_history = mb_query_int(&row, 2) != 0;
    g_auto(MbQuery) spans =
        mb_query(db, SELECT_SPANS "ORDER BY lo", MB_PARAMS(mb_param_int(mb_query_int(&row, 0))));
    return read_spans(&spans, coverage->spans, error);
}
