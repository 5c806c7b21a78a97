/* What the ledger learns from a classic model's comparison, besides each batch's verdict. */
#include "session.h"

#include "mbplan/base/array.h"
#include "mbplan/base/text.h"
#include "mbplan/ledger/facts.h"

#define LOST_INPUT "lost_input"

/* No run of dbt records its windows. So one that has rows is taken as built, whatever is wrong with
 * them. One that has none stays missing, unless the gap must say what keeps it from a repair. */
static bool adopt(const MbRound *round, const MbClassicWindow *window, GError **error)
{
    const MbInspectOptions *options = &round->session->options->inspect;
    MbWindow batch = window->difference.window;
    const MbReplayedSpan *span = mb_replayed_at(round->history.spans, batch.start);
    bool is_unknown =
        span == NULL || span->state == MB_STATE_MISSING ||
        (span->state == MB_STATE_PARTIAL && span->built_by->origin == MB_ORIGIN_ADOPT);
    bool is_missing = window->difference.rows == 0 && window->loss.kind == MB_LOSS_NONE &&
                      !window->difference.is_tied;
    if (!is_unknown || window->inputs == NULL || window->verdict == MB_CLASSIC_EQUAL ||
        is_missing) {
        return true;
    }
    g_autoptr(MbEntry) entry =
        mb_entry_new(batch, MB_ENTRY_SUCCESS, MB_ORIGIN_ADOPT, options->clock.now);
    entry->rank = MB_TIME_MIN;
    entry->rows = window->difference.rows;
    entry->inputs = g_array_ref(window->inputs);
    if (window->verdict == MB_CLASSIC_EXPIRED) {
        entry->loss = window->loss;
        entry->note = g_strdup("a full refresh no longer reaches back this far");
    }
    return mb_ledger_add_own(options->ledger, mb_series(options->project, round->diff->model),
                             entry, error);
}

static bool set_notice(const MbRound *round, const char *kind, const MbWindows *where,
                       const char *detail, GError **error)
{
    const MbInspectOptions *options = &round->session->options->inspect;
    MbSearch search = {kind, round->diff->window, where, detail, options->clock.now};
    return mb_ledger_set_notice(options->ledger, mb_series(options->project, round->diff->model),
                                &search, error);
}

static bool notice_repeats(const MbRound *round, const GArray *windows, GError **error)
{
    g_autoptr(MbWindows) where = mb_windows_new();
    mb_foreach (const MbClassicWindow, window, windows) {
        if (window->verdict == MB_CLASSIC_REPEATS_KEY && window->inputs != NULL) {
            mb_windows_add(where, window->difference.window);
        }
    }
    return set_notice(round, "repeated_key", where,
                      "a full refresh would put a unique_key in twice, so it is no truth there; "
                      "have the query keep one row for each key",
                      error);
}

/* Such rows are in no batch, so no gap can show them. */
static bool notice_outside(const MbRound *round, const GArray *windows, GError **error)
{
    const MbModel *model = round->diff->model;
    MbTime now = round->session->options->inspect.clock.now;
    MbWindow lifetime = {model->begin, MIN(mb_grid_batch(&model->grid, now).end, model->end)};
    int64_t rows = 0;
    mb_foreach (const MbClassicWindow, window, windows) {
        const MbDifference *difference = &window->difference;
        if (window->verdict == MB_CLASSIC_DIFFERS &&
            !mb_window_overlaps(difference->window, lifetime)) {
            rows += difference->only_in_table + difference->only_expected - difference->changed;
        }
    }
    g_autoptr(MbWindows) where = mb_windows_new();
    g_autofree char *detail = g_strdup_printf(
        "%s from a full refresh outside all batches: before begin, in the future, or with no %s; "
        "dbt's full refresh ends that",
        mb_count(rows, "row differs", "rows differ").text, model->table.event_time);
    mb_windows_add(where, rows > 0 ? mb_model_ended(model, now) : (MbWindow){0});
    return set_notice(round, "outside", where, detail, error);
}

/* The rows were compared as a repair would write them: in the table's columns and types. */
static bool notice_columns(const MbRound *round, GError **error)
{
    const MbModel *model = round->diff->model;
    g_autofree char *changes = mb_comparer_column_changes(round->state->comparer);
    g_autofree char *detail = g_strdup_printf(
        "a full refresh would give it other columns, which the diff has not compared (%s)",
        changes);
    g_autoptr(MbWindows) where = mb_windows_new();
    if (changes[0] != '\0') {
        mb_windows_add(where, mb_model_ended(model, round->session->options->inspect.clock.now));
    }
    return set_notice(round, "columns", where, detail, error);
}

/* Only a round of all batches can show that no row is left that was made from the lost input. */
static bool notice_lost_input(const MbRound *round, const MbClassicQuery *query,
                              const GArray *windows, GError **error)
{
    bool stands = mb_classic_is_part(round) ? query->has_lost_input
                                            : mb_classic_holds_lost_input(query, windows);
    MbTime now = round->session->options->inspect.clock.now;
    g_autoptr(MbWindows) where = mb_windows_new();
    mb_windows_add(where, stands ? mb_model_ended(query->model, now) : (MbWindow){0});
    return set_notice(round, LOST_INPUT, where,
                      "its totals may be made from rows that an input has lost, so overwriting one "
                      "counts as losing it",
                      error);
}

bool mb_classic_had_lost_input(const MbRound *round, bool *had, GError **error)
{
    const MbInspectOptions *options = &round->session->options->inspect;
    g_autoptr(GArray) notices = mb_notices_new();
    bool ok = mb_ledger_notices(options->ledger, mb_series(options->project, round->diff->model),
                                notices, error);
    *had = false;
    mb_foreach (const MbNotice, notice, notices) {
        *had |= g_str_equal(notice->kind, LOST_INPUT);
    }
    return ok;
}

static bool record(const MbRound *round, const MbClassicQuery *query, const GArray *windows,
                   bool is_of_all_time, GError **error)
{
    bool ok = true;
    mb_foreach (const MbClassicWindow, window, windows) {
        ok = ok && adopt(round, window, error);
    }
    return ok && notice_repeats(round, windows, error) && notice_columns(round, error) &&
           notice_lost_input(round, query, windows, error) &&
           (!is_of_all_time || notice_outside(round, windows, error));
}

bool mb_classic_record(const MbRound *round, const MbClassicQuery *query, const GArray *windows,
                       bool is_of_all_time, GError **error)
{
    MbLedger *ledger = round->session->options->inspect.ledger;
    return mb_ledger_begin(ledger, error) &&
           mb_ledger_end(ledger, record(round, query, windows, is_of_all_time, error), error);
}
