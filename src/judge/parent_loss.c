#include "mbplan/judge/parent_loss.h"

/* An input that is a parent's own table concerns only that parent. Any other that is not a source
 * may derive from any of them. */
bool mb_loss_may_concern(const MbModel *model, const MbParent *parent, const MbShortfall *shortfall)
{
    for (guint i = 0; i < model->parents->len; i++) {
        if (&g_array_index(model->parents, MbParent, i).model->table == shortfall->input) {
            return &parent->model->table == shortfall->input;
        }
    }
    return !shortfall->input->is_source;
}

/* Where rows are known to be gone. A row at the start of the model's day may bear a date, and that
 * is another instant in the parent's zone. */
static MbWindow place_of_loss(const MbModel *parent, const MbShortfall *shortfall)
{
    MbTime row = shortfall->lost_oldest;
    if (row == MB_TIME_MIN || &parent->table != shortfall->input) {
        return shortfall->window;
    }
    const MbGrid days = {.size = {1, MB_UNIT_DAY}, .zone = shortfall->zone};
    MbTime in_parent = mb_grid_floor(&days, row) == row
                           ? mb_zone_instant(parent->grid.zone, mb_zone_civil(days.zone, row))
                           : row;
    return (MbWindow){MIN(row, in_parent), MAX(row, in_parent) + MB_SECOND};
}

static bool any_built_since(const GPtrArray *entries, MbWindow window, MbTime since)
{
    mb_foreach_ptr (const MbEntry, entry, entries) {
        if (entry->status == MB_ENTRY_SUCCESS && !mb_entry_only_looked(entry) &&
            entry->written_at > since && mb_window_overlaps(entry->window, window)) {
            return true;
        }
    }
    return false;
}

/* The least that `window` should hold: the rows of the builds that lie in it and stand whole. */
static int64_t rows_written(const GPtrArray *entries, MbWindow window)
{
    g_autoptr(GArray) replay = mb_replay(entries, window, NULL);
    int64_t rows = 0;
    for (guint first = 0, end = 0; first < replay->len; first = end) {
        const MbEntry *build = g_array_index(replay, MbReplayedSpan, first).built_by;
        MbWindow standing = {0};
        for (; end < replay->len && g_array_index(replay, MbReplayedSpan, end).built_by == build;
             end++) {
            standing = mb_window_hull(standing, g_array_index(replay, MbReplayedSpan, end).window);
        }
        if (build != NULL && build->rows != MB_UNKNOWN &&
            mb_window_equal(standing, build->window)) {
            rows += build->rows;
        }
    }
    return rows;
}

/* Of counts over different windows, as after a change of batch size, only the oldest row tells. */
static bool has_fewer_rows(const MbInputCount *then, const MbInputCount *now)
{
    if (mb_window_equal(then->window, now->window)) {
        return mb_loss_shows(&then->measure, &now->measure);
    }
    MbTime oldest = then->measure.oldest;
    return now->window.start <= oldest && oldest < now->window.end &&
           (now->measure.rows == 0 || now->measure.oldest > oldest);
}

static bool read_less(const MbEntry *earlier, const MbEntry *later)
{
    for (guint i = 0; later->inputs != NULL && i < later->inputs->len; i++) {
        const MbInputCount *now = &g_array_index(later->inputs, MbInputCount, i);
        const MbInputCount *then = mb_inputs_of(earlier->inputs, now->table);
        if (then != NULL && has_fewer_rows(then, now)) {
            return true;
        }
    }
    return false;
}

static bool is_past_rebuilding(MbLoss loss)
{
    return loss.kind == MB_LOSS_EXPIRED || loss.kind == MB_LOSS_EMPTIED;
}

/* When the table was first found, after `since`, to be gone or damaged past rebuilding. */
static MbTime destroyed_at(const GPtrArray *entries, MbTime since)
{
    MbTime at = MB_TIME_MAX;
    mb_foreach_ptr (const MbEntry, entry, entries) {
        bool is_damaged = entry->status == MB_ENTRY_DRIFTED && is_past_rebuilding(entry->loss);
        if ((entry->loss.kind == MB_LOSS_TABLE || is_damaged) && entry->read_at >= since) {
            at = MIN(at, entry->read_at);
        }
    }
    return at;
}

/* The parent as the child read it. It points into `entries`. */
static GPtrArray *builds_before(const GPtrArray *entries, const MbShortfall *shortfall)
{
    GPtrArray *before = g_ptr_array_new();
    mb_foreach_ptr (MbEntry, entry, entries) {
        if (entry->status == MB_ENTRY_SUCCESS && entry->written_at <= shortfall->read_at) {
            g_ptr_array_add(before, entry);
        }
    }
    return before;
}

/* Whether a build from `from` on read less than one that the child had seen. */
static bool was_rebuilt_from_less(const GPtrArray *entries, const MbShortfall *shortfall,
                                  MbTime from)
{
    g_autoptr(GPtrArray) before = builds_before(entries, shortfall);
    g_autoptr(GArray) seen = mb_replay(before, shortfall->window, NULL);
    mb_foreach_ptr (const MbEntry, later, entries) {
        bool is_later = later->status == MB_ENTRY_SUCCESS && later->written_at >= from &&
                        later->written_at > shortfall->read_at;
        for (guint i = 0; is_later && i < seen->len; i++) {
            const MbEntry *earlier = g_array_index(seen, MbReplayedSpan, i).built_by;
            if (earlier != NULL && read_less(earlier, later)) {
                return true;
            }
        }
    }
    return false;
}

bool mb_loss_was_restored_in_part(const GPtrArray *entries, const MbShortfall *shortfall)
{
    return was_rebuilt_from_less(entries, shortfall, destroyed_at(entries, shortfall->read_at));
}

/* Where a source feeds the input too, a rebuild that only added rows explains nothing. */
static bool may_be_of_source(const GPtrArray *entries, const MbShortfall *shortfall)
{
    g_autoptr(GPtrArray) before = builds_before(entries, shortfall);
    return shortfall->input->has_source_rows &&
           rows_written(entries, shortfall->window) >= rows_written(before, shortfall->window) &&
           !was_rebuilt_from_less(entries, shortfall, MB_TIME_MIN);
}

/* Rows that the parent has gained elsewhere in the window would hide this from the counts. And
 * where all of the window was accepted, nothing looks for damage any more. */
static bool is_damaged_for_good(const GPtrArray *entries, const MbShortfall *shortfall)
{
    g_autoptr(GArray) replay = mb_replay(entries, shortfall->window, NULL);
    mb_foreach (const MbReplayedSpan, span, replay) {
        bool is_damaged = span->finding != NULL && span->finding->status == MB_ENTRY_DRIFTED &&
                          span->finding->read_at >= shortfall->read_at;
        bool is_unchecked = span->state == MB_STATE_ACCEPTED && replay->len == 1;
        if ((is_damaged || is_unchecked) && is_past_rebuilding(mb_replayed_loss(span))) {
            return true;
        }
    }
    return false;
}

/* Rows that a parent's rebuild left out were removed on purpose. They did not expire.
 *
 *   The parent, since the read   Its table now                 The loss is
 *   was not rebuilt there        anything                      unexplained
 *   was rebuilt                  has less than that wrote      unexplained
 *   was rebuilt in part          is damaged past rebuilding    unexplained
 *   was made anew, from less     anything                      unexplained
 *   was rebuilt, and lost none   is read along with a source   unexplained
 *   was rebuilt                  has all that it wrote         explained */
bool mb_loss_is_explained(const MbParent *parent, const GPtrArray *entries,
                          const MbShortfall *shortfall)
{
    bool lost_since = &parent->model->table == shortfall->input &&
                      shortfall->rows_left < rows_written(entries, shortfall->window);
    return !lost_since &&
           any_built_since(entries, place_of_loss(parent->model, shortfall), shortfall->read_at) &&
           !is_damaged_for_good(entries, shortfall) &&
           !mb_loss_was_restored_in_part(entries, shortfall) &&
           !may_be_of_source(entries, shortfall);
}

bool mb_loss_was_provisional(const GPtrArray *entries, const MbShortfall *shortfall)
{
    g_autoptr(GPtrArray) before = builds_before(entries, shortfall);
    g_autoptr(GArray) replay = mb_replay(before, shortfall->window, NULL);
    mb_foreach (const MbReplayedSpan, span, replay) {
        if (span->built_by != NULL && !mb_entry_is_whole(span->built_by)) {
            return !was_rebuilt_from_less(entries, shortfall, MB_TIME_MIN);
        }
    }
    return false;
}

bool mb_loss_has_expired_above(const GPtrArray *entries, const MbShortfall *shortfall)
{
    g_autoptr(GArray) replay = mb_replay(entries, shortfall->window, NULL);
    mb_foreach (const MbReplayedSpan, span, replay) {
        if (is_past_rebuilding(mb_replayed_loss(span))) {
            return true;
        }
    }
    return false;
}
