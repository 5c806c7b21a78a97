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

/* A new row with the same key stands for an old one only where dbt would have overwritten that.
 * And not where an input has lost rows, since a total over fewer rows has the same key too. */
int64_t mb_classic_rows_at_risk(const MbModel *model, const MbClassicWindow *window)
{
    int64_t stood_for = model->dbt->keeps_old_values ? 0
                        : window->input_has_shrunk   ? window->moved
                                                     : window->replaced;
    return window->difference.only_in_table - window->difference.copies - stood_for;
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
    History history = {MB_TIME_MAX, false};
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

/* The first row that fits decides.
 *
 *   The window                                                   Its loss
 *   has no rows that are only in the table                       none
 *   is before the query's first row, and its inputs are empty    expired, unless all have moved
 *   has that first row, and earlier ones have expired            expired
 *   has no rows at risk                                          none
 *   is before the query's first row, under `follow`              unexplained, so a person decides
 *   any other                                                    a deletion */
static MbLossKind loss_of(const MbModel *model, const MbClassicWindow *window, History history)
{
    const MbDifference *difference = &window->difference;
    bool is_before = is_timed(window) && difference->window.start < history.query_begins;
    if (difference->only_in_table == difference->copies) {
        return MB_LOSS_NONE;
    }
    if (history.has_expired && ((is_before && !window->inputs_have_rows) ||
                                difference->window.start == history.query_begins)) {
        return MB_LOSS_EXPIRED;
    }
    if (mb_classic_rows_at_risk(model, window) == 0) {
        return MB_LOSS_NONE;
    }
    bool follows = mb_shrink_policy(model, (MbLoss){MB_LOSS_DELETED, NULL}) == MB_ON_SHRINK_FOLLOW;
    return is_before && follows ? MB_LOSS_UNEXPLAINED : MB_LOSS_DELETED;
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

void mb_judge_classic(const MbModel *model, GArray *windows)
{
    History history = find_history(windows);
    bool has_unique_key = is_key_unique(model, windows);
    mb_foreach (MbClassicWindow, window, windows) {
        window->loss = (MbLoss){loss_of(model, window, history), NULL};
        window->verdict = verdict_of(window, has_unique_key);
    }
    share_obstacles(windows);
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
