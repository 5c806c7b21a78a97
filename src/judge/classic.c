#include "mbplan/judge/classic.h"

#include "mbplan/base/array.h"
#include "mbplan/judge/shrink.h"

static void clear_window(void *element)
{
    MbClassicWindow *window = element;
    mb_difference_clear(&window->difference);
    g_clear_pointer(&window->inputs, g_array_unref);
}

GArray *mb_classic_windows_new(void)
{
    return mb_array_new(sizeof(MbClassicWindow), clear_window);
}

/* The old rows that a new one with their key stands for. That holds only where dbt would have
 * overwritten them, and the key is theirs alone. Nor does it where `lacks_input`, since a total or
 * a first time over fewer rows has the same key too. */
static int64_t rows_stood_for(const MbClassicQuery *query, const MbClassicWindow *window,
                              bool lacks_input)
{
    if (query->model->dbt->keeps_old_values || window->sharing > 2 * window->difference.copies) {
        return 0;
    }
    if (lacks_input) {
        return query->aggregation != MB_AGGREGATION_NONE ? 0 : window->moved;
    }
    return window->replaced;
}

/* dbt's merge may keep the first value of a column, which no query gives again. */
static bool hides_old_values(const MbClassicQuery *query, const MbClassicWindow *window)
{
    return query->hides_columns && query->model->dbt->keeps_old_values &&
           mb_model_updates_in_place(query->model) && window->difference.rows > 0 &&
           !mb_difference_is_none(&window->difference);
}

static bool has_rows_at_risk(const MbClassicQuery *query, const MbClassicWindow *window,
                             bool lacks_input)
{
    const MbDifference *difference = &window->difference;
    return hides_old_values(query, window) || difference->only_in_table - difference->copies >
                                                  rows_stood_for(query, window, lacks_input);
}

bool mb_classic_may_lose_rows(const MbClassicQuery *query, const MbClassicWindow *window)
{
    return has_rows_at_risk(query, window, query->aggregation != MB_AGGREGATION_NONE);
}

static bool is_timed(const MbClassicWindow *window)
{
    return window->difference.window.start != MB_TIME_MIN;
}

/* With delete+insert, a key such as the day may stand for many rows. */
static bool is_key_unique(const MbModel *model, const GArray *windows)
{
    int64_t rows = 0;
    int64_t sharing = 0;
    mb_foreach (const MbClassicWindow, window, windows) {
        rows += window->difference.rows;
        sharing += window->sharing;
    }
    return g_strcmp0(model->dbt->strategy, "merge") == 0 || sharing * 2 <= rows;
}

/* Where the table's rows begin before the query's. */
typedef struct {
    MbTime query_begins; /* The start of its first window with rows, or MB_TIME_MAX. */
    bool has_expired; /* Some window before that has rows in the table, and none in the inputs. */
} History;

static History find_history(const GArray *windows)
{
    History history = {.query_begins = MB_TIME_MAX};
    mb_foreach (const MbClassicWindow, window, windows) {
        if (is_timed(window) && window->difference.expected_rows > 0) {
            history.query_begins = window->difference.window.start;
            break;
        }
        history.has_expired |= is_timed(window) && !window->inputs_have_rows &&
                               window->difference.rows > window->moved;
    }
    return history;
}

static bool has_time_in_key(const MbModel *model)
{
    bool has = false;
    for (GStrv key = model->unique_key; *key != NULL; key++) {
        has |= g_ascii_strcasecmp(*key, model->table.event_time) == 0;
    }
    return has;
}

/* A running total may be made from any window, and so may a total that is not keyed by its time,
 * such as a customer's. */
static bool reads_any_window(const MbClassicQuery *query)
{
    return query->aggregation == MB_AGGREGATION_WINDOWS ||
           (query->aggregation == MB_AGGREGATION_GROUPS && !has_time_in_key(query->model));
}

/* Input of a window that has no totals went into those of others, as a day's does into its week's.
 * And where the event time is itself an aggregate, no window is known to be the one that a source
 * would lose first, so all are in doubt until the oldest input has earlier counts. */
static bool shows_lost_input(const MbClassicQuery *query, const GArray *windows)
{
    bool is_oldest = true;
    bool shows = false;
    mb_foreach (const MbClassicWindow, window, windows) {
        bool is_empty = window->difference.rows == 0 && window->difference.expected_rows == 0;
        shows |= window->input_has_shrunk && (is_empty || reads_any_window(query));
        shows |= is_oldest && window->inputs_have_rows && !window->has_baseline &&
                 query->aggregates_time && reads_any_window(query);
        is_oldest &= !window->inputs_have_rows;
    }
    return shows && query->aggregation >= MB_AGGREGATION_GROUPS;
}

/* Whether the query may no longer have all the input that the window's rows were made from. A
 * source loses its oldest rows first, so without counts the oldest window is in doubt. */
static bool may_lack_input(const MbClassicQuery *query, const MbClassicWindow *window,
                           History history)
{
    if (window->input_has_shrunk || query->aggregation == MB_AGGREGATION_NONE) {
        return window->input_has_shrunk;
    }
    return (!window->has_baseline && window->difference.window.start <= history.query_begins) ||
           query->has_lost_input || (history.has_expired && reads_any_window(query));
}

/* Whether the table lacks rows that the query gives. A query that aggregates never counts, since
 * its totals change when input rows expire. */
static bool lacks_rows(const MbClassicQuery *query, const MbClassicWindow *window)
{
    return query->aggregation == MB_AGGREGATION_NONE && window->difference.only_expected > 0;
}

/* The first row that fits decides.
 *
 *   The window                                                   Its loss
 *   has nothing that is only in the table                        none
 *   is before the query's first row, and its inputs are empty    expired, unless all have moved
 *   has no rows at risk                                          none
 *   is expiring, and lacks no row of the query                   expired
 *   is expiring or before the query's first row, under `follow`  unexplained, so a person decides
 *   any other                                                    a deletion
 *
 * It is expiring if the ledger knows that of an input, or if it has the query's first row and
 * earlier ones have expired. */
static MbLossKind loss_of(const MbClassicQuery *query, const MbClassicWindow *window,
                          History history)
{
    const MbDifference *difference = &window->difference;
    bool is_before = is_timed(window) && difference->window.start < history.query_begins;
    if (difference->only_in_table == difference->copies && !hides_old_values(query, window)) {
        return MB_LOSS_NONE;
    }
    if (history.has_expired && is_before && !window->inputs_have_rows) {
        return MB_LOSS_EXPIRED;
    }
    if (!has_rows_at_risk(query, window, may_lack_input(query, window, history))) {
        return MB_LOSS_NONE;
    }
    bool follows =
        mb_shrink_policy(query->model, (MbLoss){MB_LOSS_DELETED, NULL}) == MB_ON_SHRINK_FOLLOW;
    bool is_expiring = window->input_has_expired ||
                       (history.has_expired && difference->window.start == history.query_begins);
    if (is_expiring && !lacks_rows(query, window)) {
        return MB_LOSS_EXPIRED;
    }
    return (is_before || is_expiring) && follows ? MB_LOSS_UNEXPLAINED : MB_LOSS_DELETED;
}

static MbClassicVerdict verdict_of(const MbClassicWindow *window, bool has_unique_key)
{
    if (mb_difference_is_none(&window->difference)) {
        return MB_CLASSIC_EQUAL;
    }
    if (window->loss.kind == MB_LOSS_EXPIRED) {
        return MB_CLASSIC_EXPIRED;
    }
    if (has_unique_key && window->repeats > 0) {
        return MB_CLASSIC_REPEATS_KEY;
    }
    return window->due == 0 || window->awaits_dbt ? MB_CLASSIC_NOT_YET : MB_CLASSIC_DIFFERS;
}

static bool has_partners(const MbClassicWindow *window)
{
    return !mb_window_equal(mb_window_hull(window->partners, window->difference.window),
                            window->difference.window);
}

/* Whether a key may have to move between the two. Only the hull of its partners is known, so each
 * must lie within the other's. */
static bool are_linked(const MbClassicWindow *a, const MbClassicWindow *b)
{
    return a != b && mb_window_overlaps(a->partners, b->difference.window) &&
           mb_window_overlaps(b->partners, a->difference.window);
}

/* Adds to `marked`, which is by index, each window that is linked with one in it, at any remove. */
static void mark_linked(const GArray *windows, bool *marked)
{
    const MbClassicWindow *all = (const MbClassicWindow *)windows->data;
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < windows->len; i++) {
        g_array_append_vals(queue, &i, marked[i] && has_partners(&all[i]));
    }
    for (guint next = 0; next < queue->len; next++) {
        const MbClassicWindow *window = &all[g_array_index(queue, guint, next)];
        for (guint i = 0; i < windows->len; i++) {
            if (!marked[i] && are_linked(window, &all[i])) {
                marked[i] = true;
                g_array_append_val(queue, i);
            }
        }
    }
}

/* By index: the windows that `is_so`, and those that are linked with them. */
static bool *linked_with(const GArray *windows, bool (*is_so)(const MbClassicWindow *))
{
    bool *marked = g_new(bool, windows->len);
    for (guint i = 0; i < windows->len; i++) {
        marked[i] = is_so(&g_array_index(windows, MbClassicWindow, i));
    }
    mark_linked(windows, marked);
    return marked;
}

static bool has_loss(const MbClassicWindow *window)
{
    return window->loss.kind != MB_LOSS_NONE;
}

static bool has_expired(const MbClassicWindow *window)
{
    return window->loss.kind == MB_LOSS_EXPIRED;
}

static bool repeats_key(const MbClassicWindow *window)
{
    return window->verdict == MB_CLASSIC_REPEATS_KEY;
}

static bool is_barred(const MbClassicWindow *window)
{
    return window->is_barred || !is_timed(window);
}

/* Linked windows are replaced together or not at all, so what holds one back holds back each. */
static void share_obstacles(GArray *windows)
{
    g_autofree bool *loses = linked_with(windows, has_loss);
    g_autofree bool *expires = linked_with(windows, has_expired);
    g_autofree bool *repeats = linked_with(windows, repeats_key);
    g_autofree bool *is_tied = linked_with(windows, is_barred);
    for (guint i = 0; i < windows->len; i++) {
        MbClassicWindow *window = &g_array_index(windows, MbClassicWindow, i);
        if (expires[i] || (loses[i] && !has_loss(window))) {
            window->loss.kind = expires[i] ? MB_LOSS_EXPIRED : MB_LOSS_DELETED;
        }
        if (repeats[i] && window->verdict == MB_CLASSIC_DIFFERS) {
            window->verdict = MB_CLASSIC_REPEATS_KEY;
        }
        window->difference.is_tied = is_tied[i] && !is_barred(window);
    }
}

void mb_judge_classic(MbClassicQuery *query, GArray *windows)
{
    History history = find_history(windows);
    bool has_unique_key = is_key_unique(query->model, windows);
    query->has_lost_input |= shows_lost_input(query, windows);
    mb_foreach (MbClassicWindow, window, windows) {
        window->loss = (MbLoss){loss_of(query, window, history), NULL};
        window->verdict = verdict_of(window, has_unique_key);
    }
    share_obstacles(windows);
}

/* Whether the table may hold rows made from input that is now lost. Windows for which the query
 * gives no rows and replaces none are left out: their own loss is reported. */
bool mb_classic_holds_lost_input(const MbClassicQuery *query, const GArray *windows)
{
    bool holds = false;
    mb_foreach (const MbClassicWindow, window, windows) {
        holds |= has_loss(window) && (window->difference.expected_rows > 0 || window->replaced > 0);
    }
    return holds && query->has_lost_input;
}

/* Unlike a microbatch model's range, this one's erases nothing without --allow-shrink. */
bool mb_classic_permits(const MbModel *model, const MbClassicWindow *window,
                        MbClassicRequest request)
{
    if (window->is_off_limits || is_barred(window) || repeats_key(window) ||
        !mb_windows_overlap(request.scope, window->difference.window)) {
        return false;
    }
    return has_expired(window)
               ? request.allow_shrink && request.is_range
               : mb_shrink_permits(model, window->loss, MB_FOR_REPAIR, request.allow_shrink);
}

/* Replacing just one of the windows that a key has moved between would leave its row twice, or not
 * at all. */
MbWindows *mb_classic_choose(const MbModel *model, const GArray *windows, MbClassicRequest request)
{
    const MbClassicWindow *all = (const MbClassicWindow *)windows->data;
    g_autofree bool *is_left = g_new(bool, windows->len);
    for (guint i = 0; i < windows->len; i++) {
        is_left[i] =
            all[i].verdict == MB_CLASSIC_EQUAL || !mb_classic_permits(model, &all[i], request);
    }
    mark_linked(windows, is_left);
    MbWindows *chosen = mb_windows_new();
    for (guint i = 0; i < windows->len; i++) {
        if (!is_left[i]) {
            mb_windows_add(chosen, all[i].difference.window);
        }
    }
    return chosen;
}
