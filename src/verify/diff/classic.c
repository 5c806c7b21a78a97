/* The one round of a classic incremental model.
 *
 * Its batches are counted, but not judged by their counts: the comparison says more, and knows
 * which rows dbt has yet to take. The comparison may show other windows too, such as the open one.
 */
#include "session.h"

#include "mbplan/base/array.h"
#include "mbplan/base/limits.h"
#include "mbplan/base/text.h"
#include "mbplan/dbt/project/code_signs.h"
#include "mbplan/judge/loss.h"
#include "mbplan/judge/observed.h"
#include "mbplan/ledger/facts.h"
#include "mbplan/verify/reader/questions.h"
#include "mbplan/verify/watch.h"

typedef struct {
    MbRound *round;
    const MbInspectOptions *options;
    const MbModel *model;
    MbTime last_run; /* As from mb_classic_last_run(). */
    MbTime new_from; /* As in MbSqlDiff. */
    MbClassicQuery query;
    bool reads_totals; /* So the counts of its inputs prove nothing. */
    bool is_of_all_time;
    GArray *windows; /* MbClassicWindow */
} Classic;

static MbWindow window_of(const MbRound *round, guint index)
{
    return g_array_index(round->batches, MbRoundBatch, index).difference.window;
}

/* ---- Before the comparing ---- */

static bool count_batches(const Classic *classic, GError **failure)
{
    MbInspector *inspector = &classic->round->lane->inspector;
    g_autoptr(MbWindows) batches = mb_windows_new();
    MbInspection *inspection = mb_inspector_restart(inspector, classic->model, batches);
    inspection->only = NULL;
    inspection->window = classic->round->history.window;
    mb_foreach (const MbRoundBatch, batch, classic->round->batches) {
        mb_inspector_want(inspector, classic->model, batch->difference.window, NULL);
    }
    if (mb_inspector_count(inspector, failure) && inspection->error != NULL) {
        g_propagate_error(failure, g_steal_pointer(&inspection->error));
    }
    return *failure == NULL;
}

static bool find_latest_load(const Classic *classic, MbTime *latest, GError **failure)
{
    MbReader *reader = mb_round_reader(classic->round);
    MbTable table = classic->model->table;
    table.loaded_at_field = (char *)classic->model->dbt->loaded_at;
    g_autoptr(MbRowCounts) counts = mb_row_counts_new(&table);
    mb_row_counts_leave_out_hash(counts);
    MbWindow window = {classic->round->history.window.start, MB_PLAUSIBLE_TIMES.end};
    mb_row_counts_want(counts, classic->model, window);
    bool ok = mb_row_counts_ask(counts, reader, classic->round->lane->inspector.known_columns,
                                mb_model_timeout(classic->model), failure) &&
              mb_reader_send(reader);
    *latest = mb_row_counts_read(counts, classic->model, window).loaded_at;
    return ok;
}

/* dbt may also run where mbplan never hears of it. If the table has a row from after the last run
 * on record, that row's load time stands in. It stays put when dbt skips rows for good, though, so
 * it excuses only those that came within reach of a regular run. */
static bool find_new_from(Classic *classic, GError **failure)
{
    MbTime latest = MB_TIME_MIN;
    classic->new_from = MB_TIME_MAX;
    if (!mb_comparer_has_load_times(classic->round->state->comparer)) {
        return true;
    }
    if (!find_latest_load(classic, &latest, failure)) {
        return false;
    }
    MbTime reach = mb_model_in_reach(classic->model, classic->options->clock.now).start;
    bool is_on_record = classic->last_run != MB_TIME_MAX && classic->last_run >= latest;
    classic->new_from = is_on_record ? classic->last_run : MAX(latest + MB_SECOND, reach);
    return true;
}

static bool describe_query(Classic *classic, GError **error)
{
    const MbModel *model = classic->model;
    const MbProject *project = classic->options->project;
    MbAggregation of_inputs = mb_dbt_aggregation_of_inputs(project, model);
    classic->reads_totals = of_inputs >= MB_AGGREGATION_GROUPS;
    MbClassicQuery *query = &classic->query;
    *query = (MbClassicQuery){model, .aggregation =
                                         classic->reads_totals ? of_inputs : MB_AGGREGATION_NONE};
    mb_foreach (const MbPart, part, model->sql->parts) {
        if (part->kind == MB_PART_TEXT) {
            MbAggregation own = mb_aggregation_of(part->text);
            query->aggregation = MAX(query->aggregation, own);
            query->aggregates_time |= mb_aggregates_column(part->text, model->table.event_time);
        }
    }
    return mb_classic_had_lost_input(classic->round, &query->has_lost_input, error);
}

/* ---- The comparing ---- */

/* Without a key, rows that agree in all but a column that was left out need not be copies: they may
 * be snapshots of one row at different times. */
static void allow_for_hidden_columns(Classic *classic)
{
    const MbModel *model = classic->model;
    GStrv stamps = classic->round->state->load_stamps;
    classic->query.hides_columns =
        model->diff_ignore[0] != NULL || (stamps != NULL && stamps[0] != NULL);
    mb_foreach (MbClassicWindow, window, classic->windows) {
        if (classic->query.hides_columns && !mb_model_updates_in_place(model)) {
            window->difference.copies = 0;
        }
    }
}

static bool compare_within(Classic *classic, MbWindow within, GError **failure)
{
    MbModelState *state = classic->round->state;
    g_auto(MbDifference) all = {within, .load_stamps = g_strdupv(state->load_stamps)};
    g_clear_pointer(&classic->windows, g_array_unref);
    classic->is_of_all_time = mb_window_equal(within, MB_ALL_TIME);
    classic->windows = mb_compare_by_slice(state->comparer, mb_round_reader(classic->round), &all,
                                           classic->new_from, failure);
    if (classic->windows == NULL) {
        return false;
    }
    mb_text_add_names(&state->load_stamps, all.load_stamps);
    allow_for_hidden_columns(classic);
    return true;
}

/* A part of the time is cheaper to compare. But only all of it can show whether a row that the
 * query lacks has moved or expired. */
static bool compare(Classic *classic, GError **failure)
{
    bool is_part = mb_classic_is_part(classic->round);
    if (is_part && !compare_within(classic, classic->round->history.window, failure)) {
        return false;
    }
    bool needs_all = !is_part;
    for (guint i = 0; is_part && i < classic->windows->len; i++) {
        needs_all |= mb_classic_may_lose_rows(&classic->query,
                                              &g_array_index(classic->windows, MbClassicWindow, i));
    }
    return !needs_all || compare_within(classic, MB_ALL_TIME, failure);
}

/* Moves `begin` back to the oldest row of the query, if it goes by rows. `added` gets the new
 * batches. */
static bool extend_begin(const Classic *classic, MbWindow *added, GError **error)
{
    MbModel *model = (MbModel *)classic->model;
    MbTime oldest = model->begin;
    mb_foreach (const MbClassicWindow, window, classic->windows) {
        MbTime start = window->difference.window.start;
        bool fits = start != MB_TIME_MIN &&
                    mb_grid_count(&model->grid, (MbWindow){start, classic->options->clock.now}) <=
                        MB_MAX_PLAN_BATCHES;
        oldest = fits && model->dbt->begins_by_rows ? MIN(oldest, start) : oldest;
    }
    *added = (MbWindow){oldest, model->begin};
    model->begin = oldest;
    MbLedger *ledger = classic->options->ledger;
    return mb_window_is_empty(*added) ||
           (mb_ledger_begin(ledger, error) &&
            mb_ledger_end(ledger,
                          mb_ledger_watch(ledger, mb_series(classic->options->project, model),
                                          oldest, classic->options->clock.now, error),
                          error));
}

/* ---- Judging ---- */

/* A window that has rows on neither side is added. */
static MbClassicWindow *window_at(Classic *classic, MbWindow batch)
{
    GArray *windows = classic->windows;
    guint index = mb_array_first_above(windows, 0, batch.start - 1);
    if (index == windows->len ||
        g_array_index(windows, MbClassicWindow, index).difference.window.start != batch.start) {
        MbClassicWindow empty = {.difference.window = batch};
        mb_difference_start_lists(&empty.difference);
        g_array_insert_val(windows, index, empty);
    }
    return &g_array_index(windows, MbClassicWindow, index);
}

static void add_counts(const Classic *classic, MbClassicWindow *window)
{
    const MbRound *round = classic->round;
    MbWindow batch = window->difference.window;
    g_auto(MbWindowCounts) now =
        mb_inspector_read(&round->lane->inspector, classic->model, batch, NULL);
    const MbReplayedSpan *span = mb_replayed_at(round->history.spans, batch.start);
    const MbEntry *record = span != NULL ? mb_replayed_counts(span) : NULL;
    mb_foreach (const MbInputCount, count, now.inputs) {
        const MbMeasure *then =
            record != NULL ? mb_inputs_find(record->inputs, count->table, count->window) : NULL;
        window->has_baseline |= !classic->reads_totals && then != NULL && span->built_by != NULL &&
                                span->built_by->origin != MB_ORIGIN_ADOPT;
        window->input_has_shrunk |= then != NULL && count->measure.rows < then->rows;
    }
    /* The counts that once showed it may have been renewed since. */
    MbLossKind loss = span != NULL ? mb_replayed_loss(span).kind : MB_LOSS_NONE;
    window->input_has_shrunk |=
        loss == MB_LOSS_EXPIRED ||
        (loss != MB_LOSS_NONE && classic->query.aggregation != MB_AGGREGATION_NONE);
    window->input_has_expired = loss == MB_LOSS_EXPIRED;
    window->inputs_have_rows = now.input_rows > 0;
    window->awaits_dbt =
        classic->new_from == MB_TIME_MAX && mb_inputs_loaded_since(now.inputs, classic->last_run);
    window->inputs = g_steal_pointer(&now.inputs);
}

/* dbt may also run where mbplan never hears of it, and rows of a later batch show that it has. */
static void find_later_run(Classic *classic, MbTime open)
{
    mb_foreach (const MbClassicWindow, window, classic->windows) {
        if (window->difference.rows > 0 && window->difference.window.start < open) {
            classic->last_run = MAX(classic->last_run, window->difference.window.start);
        }
    }
}

/* Of the batches that have ended, a repair may replace only those of the round. */
static void judge(Classic *classic)
{
    const MbModel *model = classic->model;
    const MbClassicLook *look = classic->round->session->look;
    MbTime open = mb_model_ended(model, classic->options->clock.now).end;
    find_later_run(classic, open);
    for (guint i = 0; i < classic->round->batches->len; i++) {
        add_counts(classic, window_at(classic, window_of(classic->round, i)));
    }
    mb_foreach (MbClassicWindow, window, classic->windows) {
        MbWindow batch = window->difference.window;
        const MbReplayedSpan *span = mb_replayed_at(classic->round->history.spans, batch.start);
        /* dbt knows nothing of `begin`, so rows from before it fall behind the watermark too. */
        bool is_early = batch.start < model->begin;
        window->is_off_limits = batch.start < open && window->inputs == NULL && !is_early;
        window->is_barred = (is_early && window->difference.only_in_table > 0) ||
                            batch.start < model->frozen_before || batch.start >= model->end ||
                            (span != NULL && span->state == MB_STATE_ACCEPTED);
        if (look != NULL && mb_windows_overlap(look->overdue, batch)) {
            window->due = 1;
            window->awaits_dbt = false;
        }
    }
    mb_judge_classic(&classic->query, classic->windows);
}

/* Takes the rows that dbt has yet to load out of each window's input counts. A repair's own
 * comparison keeps them, since the repair writes them. */
static void leave_out_new_rows(const Classic *classic)
{
    mb_foreach (MbClassicWindow, window, classic->windows) {
        if (classic->round->session->look == NULL && window->verdict == MB_CLASSIC_NOT_YET &&
            window->inputs != NULL) {
            mb_judge_leave_out_new_rows(window->inputs, classic->last_run);
        }
    }
}

static MbDifference copy_of(const MbDifference *difference)
{
    MbDifference copy = *difference;
    copy.columns = g_strdupv(difference->columns);
    copy.load_stamps = g_strdupv(difference->load_stamps);
    copy.plain_times = NULL;
    return copy;
}

/* MB_LEFT_OUT_COUNT for no reason. History that has expired since it was found to differ stays a
 * gap, which is then for a person to accept. */
static MbLeftOut reason_to_leave_out(const Classic *classic, const MbClassicWindow *window)
{
    const MbClassicLook *look = classic->round->session->look;
    MbWindow batch = window->difference.window;
    const MbReplayedSpan *span = mb_replayed_at(classic->round->history.spans, batch.start);
    switch (window->verdict) {
    case MB_CLASSIC_NOT_YET:
        return MB_LEFT_OUT_NOT_YET;
    case MB_CLASSIC_REPEATS_KEY:
        return MB_LEFT_OUT_REPEATED_KEY;
    case MB_CLASSIC_EXPIRED:
        return span != NULL && span->state == MB_STATE_DIFFERS ? MB_LEFT_OUT_COUNT
                                                               : MB_LEFT_OUT_EXPIRED;
    case MB_CLASSIC_DIFFERS:
        return look != NULL && mb_windows_overlap(look->replaced, batch) ? MB_LEFT_OUT_RUNNING
                                                                         : MB_LEFT_OUT_COUNT;
    default:
        return MB_LEFT_OUT_COUNT;
    }
}

static void hand_to_round(Classic *classic)
{
    MbRound *round = classic->round;
    guint count = round->batches->len;
    for (guint i = count; i-- > 0;) {
        MbRoundBatch *batch = &g_array_index(round->batches, MbRoundBatch, i);
        const MbClassicWindow *window = window_at(classic, batch->difference.window);
        MbLeftOut reason = reason_to_leave_out(classic, window);
        batch->difference = copy_of(&window->difference);
        batch->loss = window->loss;
        batch->is_compared = true;
        if (reason != MB_LEFT_OUT_COUNT) {
            mb_round_leave_out(round, i, reason);
        }
    }
    round->session->started += count;
    mb_diff_advance(round->session, count);
}

/* ---- From start to end ---- */

/* True with no windows if the model has been given up. */
static bool look(Classic *classic, GError **error)
{
    MbRound *round = classic->round;
    g_autoptr(GError) failure = NULL;
    if (!mb_round_open(round, error) || round->batches->len == 0) {
        return *error == NULL;
    }
    if (!count_batches(classic, &failure)) {
        return mb_round_give_up(round, &failure, error);
    }
    if (mb_inspector_is_absent(&round->lane->inspector, &classic->model->table)) {
        return mb_round_verify(round, error);
    }
    if (!mb_round_prepare(round, error) || round->batches->len == 0) {
        return *error == NULL;
    }
    if (!describe_query(classic, error)) {
        return false;
    }
    return (find_new_from(classic, &failure) && compare(classic, &failure)) ||
           mb_round_give_up(round, &failure, error);
}

/* The new batches were not counted before the comparison, so all is done again. */
static bool look_further_back(Classic *classic, GError **error)
{
    MbRound *round = classic->round;
    const MbGrid *grid = &classic->model->grid;
    MbWindow added = {0};
    if (!extend_begin(classic, &added, error)) {
        return false;
    }
    if (mb_window_is_empty(added) || round->diff->window.start != added.end ||
        classic->options->range.start != NULL) {
        return true;
    }
    round->diff->window.start = added.start;
    for (MbTime at = added.start; at < added.end; at = mb_grid_batch(grid, at).end) {
        g_array_append_vals(round->batches,
                            &(MbRoundBatch){.difference.window = mb_grid_batch(grid, at)}, 1);
    }
    g_array_sort(round->batches, mb_compare_first_member);
    g_clear_pointer(&classic->windows, g_array_unref);
    return look(classic, error);
}

static bool conclude(Classic *classic, GError **error)
{
    MbRound *round = classic->round;
    g_autoptr(GError) failure = NULL;
    judge(classic);
    leave_out_new_rows(classic);
    if (!mb_classic_record(round, &classic->query, classic->windows, classic->is_of_all_time,
                           error) ||
        !mb_round_sift(round, false, error)) {
        return false;
    }
    hand_to_round(classic);
    if (round->session->look != NULL) {
        round->session->look->windows = g_array_ref(classic->windows);
    }
    return mb_round_conclude(round, &failure, error);
}

bool mb_play_classic(MbRound *round, GError **error)
{
    Classic classic = {round, &round->session->options->inspect, .model = round->diff->model};
    bool ok = mb_classic_last_run(classic.options, classic.model, &classic.last_run, error) &&
              look(&classic, error) &&
              (classic.windows == NULL || look_further_back(&classic, error)) &&
              (classic.windows == NULL || round->batches->len == 0 || conclude(&classic, error));
    g_clear_pointer(&classic.windows, g_array_unref);
    return ok;
}
