#include "mbplan/judge/loss.h"

#include "mbplan/base/text.h"

enum {
    LOST_FOR_EACH_STRAY_ROW = 10
};

/* ---- Rows that a parent's rebuild left out ---- */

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

static bool any_built_since(const GPtrArray *entries, MbTime since)
{
    mb_foreach_ptr (const MbEntry, entry, entries) {
        if (entry->status == MB_ENTRY_SUCCESS && entry->origin != MB_ORIGIN_ADOPT &&
            entry->written_at > since) {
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

/* Rows that the parent has gained elsewhere in the window would hide this from the counts. So would
 * a longer batch that was accepted, which nothing checks any more. */
static bool is_damaged_for_good(const GPtrArray *entries, const MbShortfall *shortfall)
{
    g_autoptr(GArray) replay = mb_replay(entries, shortfall->window, NULL);
    mb_foreach (const MbReplayedSpan, span, replay) {
        bool is_damaged = span->finding != NULL && span->finding->status == MB_ENTRY_DRIFTED &&
                          span->finding->read_at >= shortfall->read_at;
        bool is_unchecked =
            span->state == MB_STATE_ACCEPTED && span->built_by != NULL &&
            !mb_window_equal(mb_window_intersect(span->built_by->window, shortfall->window),
                             span->built_by->window);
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
    return !lost_since && any_built_since(entries, shortfall->read_at) &&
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

/* ---- Expiry ---- */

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

/* A few old rows that are left, or that arrive late, would hide retention from the rule about the
 * oldest row. They may be all that their windows had, so those are passed over if at least two
 * windows after them have lost their rows, and far more of them. An input with more rows before the
 * first window than the windows have lost is not being trimmed by age. */
MbTime mb_loss_thinned_until(const GArray *windows, int64_t rows_before)
{
    MbTime until = MB_TIME_MIN;
    int64_t lost = 0;
    int64_t rows_passed_over = 0;
    int64_t lost_since = 0;
    int thinned_since = 0;
    mb_foreach (const MbRowsRead, read, windows) {
        if (read->then == 0) {
            continue;
        }
        if (read->now >= read->then - read->now) {
            rows_passed_over += read->now;
            lost_since = thinned_since = 0;
            continue;
        }
        lost += read->then - read->now;
        lost_since += read->then - read->now;
        thinned_since++;
        bool are_few = rows_passed_over <= MAX(1, lost_since / LOST_FOR_EACH_STRAY_ROW);
        if (lost > rows_before && (rows_passed_over == 0 || (thinned_since > 1 && are_few))) {
            until = read->window.end;
        }
    }
    return until;
}

bool mb_loss_shows(const MbMeasure *then, const MbMeasure *now)
{
    return now->rows < then->rows || (then->oldest != MB_TIME_MIN && now->oldest > then->oldest);
}

static bool has_lost_rows(const MbEvidence *evidence)
{
    return evidence->then != NULL && mb_loss_shows(evidence->then, &evidence->now);
}

/* A baseline may have been taken after the input had expired, so it cannot clear a window. Nor can
 * a count without the oldest time, once late rows have come. */
static bool is_unaccounted_for(const MbEvidence *evidence)
{
    const MbMeasure *then = evidence->then;
    bool may_hide_loss = then != NULL && then->rows > 0 && then->oldest == MB_TIME_MIN &&
                         evidence->now.rows > then->rows;
    return (!evidence->was_read || may_hide_loss) && evidence->table.rows > 0;
}

bool mb_loss_is_possible(const MbEvidence *evidence)
{
    return has_lost_rows(evidence) || is_unaccounted_for(evidence);
}

/* For want of the oldest time that it read. Inside the window that holds the input's oldest row, a
 * total that is dated at midnight is earlier too, so within a day the table must also have more
 * rows. */
static bool predates_input(const MbEvidence *evidence, const MbRetention *retention)
{
    MbWindow window = evidence->window;
    if (window.end <= retention->oldest || retention->oldest < window.start) {
        return window.end <= retention->oldest;
    }
    return retention->table_oldest < MAX(window.start, retention->oldest - MB_DAY) ||
           (retention->table_oldest < retention->oldest &&
            (has_lost_rows(evidence) || evidence->table.rows > evidence->now.rows));
}

static bool has_expired(const MbEvidence *evidence, const MbRetention *retention)
{
    const MbMeasure *then = evidence->then;
    bool knows_oldest = then != NULL && then->oldest != MB_TIME_MIN;
    bool holds_cut = knows_oldest && evidence->window.start <= retention->thinned_until &&
                     evidence->now.oldest > then->oldest;
    if (has_lost_rows(evidence) &&
        (evidence->was_expired || evidence->window.end <= retention->thinned_until || holds_cut ||
         (knows_oldest && retention->oldest > then->oldest))) {
        return true;
    }
    bool lacks_time = is_unaccounted_for(evidence) || (has_lost_rows(evidence) && !knows_oldest);
    return lacks_time && predates_input(evidence, retention);
}

/* The first row that fits decides.
 *
 *   The window                  The input                                       The loss
 *   has lost none that is known is empty, and another has rows for it           none
 *   may have lost rows          is empty                                        emptied
 *   has lost rows               now starts after the oldest row that it read    expired
 *   has lost most of its rows   has lost most in all earlier windows too        expired
 *   has lost its oldest row     the same                                        expired
 *   has lost rows               was found expired here, or its own input was    expired
 *   read an unknown oldest row  starts after it, or after the table's first row expired
 *   has fewer rows              any other                                       deleted */
MbLossKind mb_loss_classify(const MbEvidence *evidence, const MbRetention *retention)
{
    if (mb_loss_is_possible(evidence) && retention->oldest == MB_TIME_MAX) {
        return has_lost_rows(evidence) || !evidence->has_other_rows ? MB_LOSS_EMPTIED
                                                                    : MB_LOSS_NONE;
    }
    if (has_expired(evidence, retention)) {
        return MB_LOSS_EXPIRED;
    }
    bool has_fewer = evidence->then != NULL && evidence->now.rows < evidence->then->rows;
    return has_fewer ? MB_LOSS_DELETED : MB_LOSS_NONE;
}

/* It leaves out how far back the input reaches, which changes daily: each new wording would be a
 * new finding. */
char *mb_loss_describe(const MbTable *input, const MbEvidence *evidence)
{
    const MbMeasure *then = evidence->then;
    if (then != NULL && evidence->now.rows < then->rows) {
        return g_strdup_printf(
            "%s has %s, %s when %s", input->key, mb_count(evidence->now.rows, "row", "rows").text,
            mb_number(then->rows).text, evidence->was_read ? "built" : "first counted");
    }
    return g_strdup_printf("%s no longer reaches back this far%s", input->key,
                           evidence->now.rows == 0 && !evidence->has_other_rows
                               ? ", so a rebuild would replace the rows with none"
                               : "");
}
