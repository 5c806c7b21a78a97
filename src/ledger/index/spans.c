/* The spans: keeping them equal to a replay of the entries, and reading them. */
#include "ledger/internal.h"

#include "mbplan/state/replay.h"

enum {
    CHUNK_ENTRIES = 4096 /* Of each reach. It bounds the memory of a replay. */
};

#define SELECT_SPANS "SELECT lo, hi, state, shrunk, as_of, note FROM spans WHERE series = ?1 "

/* Appends the rows of a SELECT_SPANS query. */
static bool read_spans(MbQuery *query, GArray *spans, GError **error)
{
    while (mb_query_next(query)) {
        int64_t state = mb_query_int(query, 2);
        MbSpan span = {
            .window = {mb_query_int(query, 0), mb_query_int(query, 1)},
            .state = (MbState)state,
            .shrunk = mb_query_int(query, 3) != 0,
            .as_of = mb_query_int(query, 4),
            .note = (char *)mb_query_text(query, 5),
        };
        if (state < 0 || state >= MB_STATE_COUNT || mb_window_is_empty(span.window) ||
            span.window.start < MB_TIME_MIN || span.window.end > MB_TIME_MAX) {
            return mb_ledger_damaged(query->ledger, "a span holds an impossible value", error);
        }
        mb_spans_append(spans, &span);
    }
    return mb_query_ok(query, error);
}

/* Appends the part inside `kept` of the stored span that holds `instant`, if there is one. */
static bool keep_neighbour(MbLedger *ledger, int64_t series_id, MbTime instant, MbWindow kept,
                           GArray *spans, GError **error)
{
    g_autoptr(GArray) nearest = mb_spans_new();
    g_auto(MbQuery) query = mb_query(ledger, SELECT_SPANS "AND lo <= ?2 ORDER BY lo DESC LIMIT 1",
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

static bool append_replay(MbLedger *ledger, int64_t series_id, MbWindow window, GArray *spans,
                          GError **error)
{
    /* Spans show what is in flight as running. Whether its holder lives is asked on reading. */
    g_autoptr(GPtrArray) entries = mb_entries_load(ledger, series_id, window, true, error);
    if (entries == NULL) {
        return false;
    }
    g_autoptr(GArray) pieces = mb_replay(entries, window);
    g_autoptr(GArray) replayed = mb_replayed_to_spans(pieces);
    for (guint i = 0; i < replayed->len; i++) {
        mb_spans_append(spans, &g_array_index(replayed, MbSpan, i));
    }
    return true;
}

static bool insert_span(MbLedger *ledger, int64_t series_id, const MbSpan *span, GError **error)
{
    return mb_query_run(ledger, "INSERT OR REPLACE INTO spans VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
                        MB_PARAMS(mb_param_int(series_id), mb_param_int(span->window.start),
                                  mb_param_int(span->window.end), mb_param_int(span->state),
                                  mb_param_int(span->shrunk), mb_param_int(span->as_of),
                                  mb_param_text(span->note)),
                        error);
}

/* The spans on either side are rewritten with those inside, which both trims and merges them. The
 * one before keeps its start, and so replaces its own row. */
static bool refresh_chunk(MbLedger *ledger, int64_t series_id, MbWindow chunk, GError **error)
{
    g_autoptr(GArray) spans = mb_spans_new();
    MbWindow before = {MB_TIME_MIN, chunk.start};
    MbWindow after = {chunk.end, MB_TIME_MAX};
    bool ok = keep_neighbour(ledger, series_id, chunk.start - 1, before, spans, error) &&
              append_replay(ledger, series_id, chunk, spans, error) &&
              keep_neighbour(ledger, series_id, chunk.end, after, spans, error) &&
              mb_query_run(ledger, "DELETE FROM spans WHERE series = ?1 AND lo BETWEEN ?2 AND ?3",
                           MB_PARAMS(mb_param_int(series_id), mb_param_int(chunk.start),
                                     mb_param_int(chunk.end)),
                           error);
    for (guint i = 0; ok && i < spans->len; i++) {
        ok = insert_span(ledger, series_id, &g_array_index(spans, MbSpan, i), error);
    }
    return ok;
}

bool mb_spans_refresh(MbLedger *ledger, MbEdit *edit, GError **error)
{
    if (!mb_staleness_unsettle(ledger, edit, error)) {
        return false;
    }
    while (!mb_window_is_empty(edit->dirty)) {
        MbWindow chunk = edit->dirty;
        if (!mb_query_number(ledger, "chunk_end.sql",
                             MB_PARAMS(mb_param_int(edit->id), mb_param_int(chunk.start),
                                       mb_param_int(chunk.end), mb_param_int(CHUNK_ENTRIES)),
                             &chunk.end, error) ||
            !refresh_chunk(ledger, edit->id, chunk, error)) {
            return false;
        }
        edit->dirty.start = chunk.end;
    }
    return true;
}

static bool any_running(const GArray *spans)
{
    for (guint i = 0; i < spans->len; i++) {
        if (g_array_index(spans, MbSpan, i).state == MB_STATE_RUNNING) {
            return true;
        }
    }
    return false;
}

static void fail_running_spans(MbCoverage *coverage)
{
    g_autoptr(GArray) stored = coverage->spans;
    coverage->spans = mb_spans_new();
    for (guint i = 0; i < stored->len; i++) {
        MbSpan span = g_array_index(stored, MbSpan, i);
        if (span.state == MB_STATE_RUNNING) {
            span.state = MB_STATE_FAILED;
            span.note = (char *)MB_NOTE_DIED;
        }
        mb_spans_append(coverage->spans, &span);
    }
}

static bool read_coverage(MbLedger *ledger, MbSeries series, MbCoverage *coverage, GError **error)
{
    g_auto(MbQuery) row = mb_query(
        ledger,
        "SELECT id, has_success, first_build, EXISTS (SELECT 1 FROM reaches WHERE series = id) "
        "FROM series WHERE target = ?1 AND model = ?2",
        MB_PARAMS(mb_param_text(series.target), mb_param_text(series.model)));
    if (!mb_query_next(&row)) {
        return mb_query_ok(&row, error);
    }
    int64_t id = mb_query_int(&row, 0);
    coverage->has_history = mb_query_int(&row, 2) != 0 || mb_query_int(&row, 3) != 0;
    coverage->has_success = mb_query_int(&row, 1) != 0;
    coverage->first_build_unfinished = mb_query_int(&row, 2) != 0;

    bool alive = true;
    g_auto(MbQuery) spans =
        mb_query(ledger, SELECT_SPANS "ORDER BY lo", MB_PARAMS(mb_param_int(id)));
    if (!read_spans(&spans, coverage->spans, error) ||
        (any_running(coverage->spans) && !mb_holder_alive(ledger, series, id, &alive, error))) {
        return false;
    }
    if (!alive) {
        fail_running_spans(coverage);
    }
    return mb_notices_load(ledger, id, coverage, error);
}

MbCoverage *mb_ledger_coverage(MbLedger *ledger, MbSeries series, GError **error)
{
    g_auto(MbSnapshot) snapshot = {0};
    g_autoptr(MbCoverage) coverage = mb_coverage_new();
    MbEdit *edit = g_hash_table_lookup(ledger->edits, &series);
    bool ok = (edit == NULL ||
               (mb_ledger_check_writing(ledger, error) && mb_spans_refresh(ledger, edit, error))) &&
              mb_snapshot_take(&snapshot, ledger, error) &&
              read_coverage(ledger, series, coverage, error);
    return ok ? g_steal_pointer(&coverage) : NULL;
}
