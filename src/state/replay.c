/* Time is cut into cells at every instant where anything could differ, and each entry is then
 * painted over its cells, lowest rank first. What a cell ends up as depends only on the entries
 * that cover it, so any part of time can be replayed alone. */
#include "mbplan/state/replay.h"

#include <string.h>

typedef struct {
    MbReplayedSpan replayed;     /* Its state is worked out once the painting is over. */
    const MbEntry *last_success; /* Unlike built_by, it outlives a void. */
} Cell;

/* ---- Painting ---- */

static bool is_bad_news(const MbEntry *finding)
{
    return finding->status == MB_ENTRY_LATE || finding->status == MB_ENTRY_DRIFTED ||
           finding->status == MB_ENTRY_DIFFERS || finding->status == MB_ENTRY_AUDIT_FAILED;
}

/* A build may reach the ledger late, from another machine. What was found wrong after it had ended
 * was wrong with its rows, though the finding names an older build. Work that was imported has no
 * known end. */
static const MbEntry *unless_ended_by(const MbEntry *success, const MbEntry *finding)
{
    bool has_known_end = success->written_at > success->read_at;
    return finding != NULL && is_bad_news(finding) && has_known_end &&
                   finding->read_at > success->written_at
               ? finding
               : NULL;
}

static void paint_attempt(Cell *cell, const MbEntry *entry, MbChangeRule is_change)
{
    MbReplayedSpan *replayed = &cell->replayed;
    /* Adoption ranks lowest, but rows that it saw after a full refresh were not voided by it. */
    if (entry->status == MB_ENTRY_VOID && replayed->decided_by != NULL &&
        replayed->decided_by->origin == MB_ORIGIN_ADOPT &&
        replayed->decided_by->read_at > entry->written_at) {
        return;
    }
    replayed->decided_by = entry;

    /* Only these two touch the table. After the rest it holds what it held before, and what was
     * found out about those rows stands. */
    if (entry->status == MB_ENTRY_SUCCESS) {
        bool changes = is_change != NULL && is_change(replayed, cell->last_success, entry);
        const MbEntry *audited = mb_entry_only_looked(entry)
                                     ? replayed->audited
                                     : unless_ended_by(entry, replayed->audited);
        bool passed_audits =
            audited == NULL && !mb_entry_only_looked(entry) && entry->audits != NULL;
        *replayed = (MbReplayedSpan){
            .window = replayed->window,
            .decided_by = entry,
            .built_by = entry,
            .finding = unless_ended_by(entry, replayed->finding),
            .comparison = unless_ended_by(entry, replayed->comparison),
            .audited = passed_audits ? entry : audited,
            .definition = entry->definition,
            .loss_seen_by = entry->loss.kind != MB_LOSS_NONE ? entry : NULL,
            .baseline = entry->inputs != NULL ? entry : NULL,
            .changed_at = changes ? entry->written_at : replayed->changed_at,
        };
        cell->last_success = entry;
    } else if (entry->status == MB_ENTRY_VOID) {
        *replayed = (MbReplayedSpan){
            .window = replayed->window, .decided_by = entry, .changed_at = replayed->changed_at};
    }
}

/* A finding that is made after an attempt may share its stamp, so a finding wins a tie. */
static void paint_loss(MbReplayedSpan *replayed, const MbEntry *entry)
{
    const MbEntry *last = replayed->loss_seen_by;
    if (last == NULL || entry->read_at > last->read_at ||
        (entry->read_at == last->read_at && mb_entry_is_finding(entry))) {
        replayed->loss_seen_by = entry;
    }
}

/* Counts of a narrower window outlast the rebuilding of its neighbours. Among equals, the earliest
 * are the closest to what the attempt read, and its own are the best. */
static bool is_better_baseline(const MbEntry *finding, const MbEntry *baseline)
{
    if (baseline == NULL) {
        return true;
    }
    if (!mb_window_equal(finding->window, baseline->window)) {
        return mb_window_equal(mb_window_intersect(finding->window, baseline->window),
                               finding->window);
    }
    return mb_entry_is_finding(baseline) && finding->read_at < baseline->read_at;
}

/* The findings on one attempt share its rank, so they go by when they were made: two ledgers that
 * each judged it then merge to the same state in either order. The first may be NULL. */
static const MbEntry *later_of(const MbEntry *first, const MbEntry *second)
{
    bool first_is_later = first != NULL && (first->read_at != second->read_at
                                                ? first->read_at > second->read_at
                                                : mb_entry_compare_recorded(first, second) > 0);
    return first_is_later ? first : second;
}

static void paint_finding(Cell *cell, const MbEntry *finding)
{
    MbReplayedSpan *replayed = &cell->replayed;
    const MbEntry *judged = replayed->built_by != NULL ? replayed->built_by : replayed->decided_by;

    /* Where another build has come in since, the finding is about rows that are gone. */
    if (finding->rank != (judged != NULL ? judged->rank : MB_TIME_MIN)) {
        return;
    }
    if (finding->origin == MB_ORIGIN_DIFF) {
        replayed->comparison = later_of(replayed->comparison, finding);
        return;
    }
    if (mb_entry_is_audit_finding(finding)) {
        const MbEntry *last = replayed->audited;
        bool is_rival = last != NULL && mb_entry_is_finding(last);
        replayed->audited =
            replayed->built_by != NULL ? later_of(is_rival ? last : NULL, finding) : NULL;
        return;
    }
    paint_loss(replayed, finding);
    if (replayed->built_by == NULL) {
        return;
    }
    replayed->finding = later_of(replayed->finding, finding);
    if (finding->inputs != NULL && is_better_baseline(finding, replayed->baseline)) {
        replayed->baseline = finding;
    }
    /* The proof stands for good: inputs that expire later cannot give it again. */
    cell->replayed.proved_whole = cell->replayed.proved_whole || finding->status == MB_ENTRY_WHOLE;
}

/* A baseline that follows an adoption is of rows that another tool has written since. */
static bool is_empty(const MbReplayedSpan *replayed)
{
    const MbEntry *counts = mb_replayed_counts(replayed);
    bool goes_by_counts = counts != NULL && replayed->built_by->origin == MB_ORIGIN_ADOPT;
    return mb_entry_rows(goes_by_counts ? counts : replayed->built_by) == 0 ||
           (replayed->finding != NULL && replayed->finding->status == MB_ENTRY_EMPTY);
}

static MbState state_of_success(const Cell *cell)
{
    const MbEntry *success = cell->replayed.decided_by;
    const MbEntry *finding = cell->replayed.finding;
    if (finding != NULL && finding->status == MB_ENTRY_LATE) {
        return MB_STATE_LATE;
    }
    if (finding != NULL && finding->status == MB_ENTRY_DRIFTED) {
        return MB_STATE_DRIFTED;
    }
    /* It cannot have read rows that had not happened yet. */
    if (cell->replayed.window.start >= mb_entry_whole_until(success) &&
        !cell->replayed.proved_whole) {
        return MB_STATE_PARTIAL;
    }
    return is_empty(&cell->replayed) ? MB_STATE_EMPTY : MB_STATE_DONE;
}

/* A difference says more than any count does, unless the table has been damaged since. */
static bool differs(const MbReplayedSpan *replayed)
{
    const MbEntry *comparison = replayed->comparison;
    const MbEntry *finding = replayed->finding;
    MbEntryStatus decided = replayed->decided_by->status;
    if (comparison == NULL || comparison->status != MB_ENTRY_DIFFERS ||
        decided == MB_ENTRY_RUNNING || decided == MB_ENTRY_FAILED || decided == MB_ENTRY_ACCEPTED) {
        return false;
    }
    return finding == NULL || finding->status != MB_ENTRY_DRIFTED ||
           later_of(finding, comparison) == comparison;
}

/* Nothing hides rows that are published and bad, except a new attempt or a person's word. */
static bool has_failed_audit(const MbReplayedSpan *replayed)
{
    MbEntryStatus decided = replayed->decided_by->status;
    return replayed->audited != NULL && replayed->audited->status == MB_ENTRY_AUDIT_FAILED &&
           decided != MB_ENTRY_RUNNING && decided != MB_ENTRY_FAILED &&
           decided != MB_ENTRY_ACCEPTED;
}

static MbState state_of(const Cell *cell)
{
    const MbEntry *finding = cell->replayed.finding;
    if (has_failed_audit(&cell->replayed)) {
        return MB_STATE_FAILED;
    }
    if (cell->replayed.decided_by->status == MB_ENTRY_WAITING) {
        bool has_drifted = finding != NULL && finding->status == MB_ENTRY_DRIFTED;
        return has_drifted ? MB_STATE_DRIFTED : MB_STATE_WAITING;
    }
    if (differs(&cell->replayed)) {
        return MB_STATE_DIFFERS;
    }
    switch (cell->replayed.decided_by->status) {
    case MB_ENTRY_SUCCESS:
        return state_of_success(cell);
    case MB_ENTRY_RUNNING:
        return MB_STATE_RUNNING;
    case MB_ENTRY_FAILED:
        return MB_STATE_FAILED;
    case MB_ENTRY_STALE:
        return MB_STATE_STALE;
    case MB_ENTRY_ACCEPTED:
        return MB_STATE_ACCEPTED;
    default:
        return MB_STATE_MISSING;
    }
}

/* ---- Cutting time into cells ---- */

static int compare_ranks(const void *a, const void *b)
{
    const MbEntry *first = *(const MbEntry *const *)a;
    const MbEntry *second = *(const MbEntry *const *)b;
    if (first->rank != second->rank) {
        return mb_compare(first->rank, second->rank);
    }
    return mb_entry_compare_recorded(first, second);
}

static GPtrArray *in_order_of_rank(const GPtrArray *entries, MbWindow within)
{
    GPtrArray *ranked = g_ptr_array_sized_new(entries->len);
    mb_foreach_ptr (MbEntry, entry, entries) {
        if (mb_window_overlaps(entry->window, within)) {
            g_ptr_array_add(ranked, entry);
        }
    }
    g_ptr_array_sort(ranked, compare_ranks);
    return ranked;
}

/* Blank cells that touch one another, from the first boundary to the last. */
static GArray *cut_into_cells(const GPtrArray *entries, MbWindow within)
{
    g_autoptr(GArray) cuts = g_array_sized_new(FALSE, FALSE, sizeof(MbTime), 2 * entries->len);
    mb_foreach_ptr (const MbEntry, entry, entries) {
        MbWindow window = mb_window_intersect(entry->window, within);
        g_array_append_val(cuts, window.start);
        g_array_append_val(cuts, window.end);
        MbTime whole_until = mb_entry_whole_until(entry);
        if (entry->status == MB_ENTRY_SUCCESS && window.start < whole_until &&
            whole_until < window.end) {
            g_array_append_val(cuts, whole_until);
        }
    }
    g_array_sort(cuts, mb_compare_first_member);

    GArray *cells = g_array_sized_new(FALSE, FALSE, sizeof(Cell), entries->len);
    for (guint i = 1; i < cuts->len; i++) {
        MbWindow window = {g_array_index(cuts, MbTime, i - 1), g_array_index(cuts, MbTime, i)};
        if (!mb_window_is_empty(window)) {
            Cell cell = {.replayed = {.window = window, .changed_at = MB_TIME_MIN}};
            g_array_append_val(cells, cell);
        }
    }
    return cells;
}

static void paint(GArray *cells, const MbEntry *entry, MbChangeRule is_change)
{
    bool is_finding = mb_entry_is_finding(entry);
    guint first =
        mb_array_first_above(cells, offsetof(Cell, replayed.window.end), entry->window.start);
    for (guint i = first; i < cells->len; i++) {
        Cell *cell = &g_array_index(cells, Cell, i);
        if (cell->replayed.window.start >= entry->window.end) {
            break;
        }
        if (is_finding) {
            paint_finding(cell, entry);
        } else if (entry->status == MB_ENTRY_WITHHELD) {
            /* One that was only put off has not looked for a loss, and so cannot end one. */
            if (entry->loss.kind != MB_LOSS_NONE) {
                paint_loss(&cell->replayed, entry);
            }
        } else if (entry->status == MB_ENTRY_CURRENT) {
            cell->replayed.definition = cell->replayed.built_by != NULL ? entry->definition : NULL;
            cell->replayed.is_declared_current = cell->replayed.built_by != NULL;
        } else {
            paint_attempt(cell, entry, is_change);
        }
    }
}

static void append_replayed(GArray *replay, const MbReplayedSpan *replayed)
{
    if (replay->len > 0) {
        MbReplayedSpan *last = &g_array_index(replay, MbReplayedSpan, replay->len - 1);
        if (last->window.end == replayed->window.start && last->state == replayed->state &&
            last->decided_by == replayed->decided_by && last->built_by == replayed->built_by &&
            last->finding == replayed->finding && last->baseline == replayed->baseline &&
            last->comparison == replayed->comparison && last->audited == replayed->audited &&
            last->is_declared_current == replayed->is_declared_current &&
            last->proved_whole == replayed->proved_whole &&
            last->definition == replayed->definition &&
            last->loss_seen_by == replayed->loss_seen_by &&
            last->changed_at == replayed->changed_at) {
            last->window.end = replayed->window.end;
            return;
        }
    }
    g_array_append_vals(replay, replayed, 1);
}

GArray *mb_replay(const GPtrArray *entries, MbWindow within, MbChangeRule is_change)
{
    g_autoptr(GPtrArray) ranked = in_order_of_rank(entries, within);
    g_autoptr(GArray) cells = cut_into_cells(ranked, within);
    for (guint i = 0; i < ranked->len; i++) {
        paint(cells, ranked->pdata[i], is_change);
    }

    GArray *replay = g_array_sized_new(FALSE, FALSE, sizeof(MbReplayedSpan), cells->len);
    mb_foreach (Cell, cell, cells) {
        if (cell->replayed.decided_by == NULL) {
            const MbEntry *loss_seen_by = cell->replayed.loss_seen_by;
            cell->replayed.decided_by =
                loss_seen_by != NULL ? loss_seen_by : cell->replayed.comparison;
        }
        if (cell->replayed.decided_by != NULL) {
            cell->replayed.state = state_of(cell);
            append_replayed(replay, &cell->replayed);
        }
    }
    return replay;
}

/* ---- Searching a replay ---- */

const MbReplayedSpan *mb_replayed_next(const GArray *replay, MbWindow within,
                                       const MbReplayedSpan *last)
{
    MbTime from = last != NULL ? last->window.end : within.start;
    guint i = mb_array_first_above(replay, offsetof(MbReplayedSpan, window.end), from);
    const MbReplayedSpan *span = i < replay->len ? &g_array_index(replay, MbReplayedSpan, i) : NULL;
    return span != NULL && span->window.start < within.end ? span : NULL;
}

const MbReplayedSpan *mb_replayed_at(const GArray *replay, MbTime time)
{
    return mb_replayed_next(replay, (MbWindow){time, time + 1}, NULL);
}

MbTime mb_replayed_rank(const MbReplayedSpan *span)
{
    if (span == NULL || span->built_by != NULL) {
        return span != NULL ? span->built_by->rank : MB_TIME_MIN;
    }
    return span->decided_by != span->loss_seen_by ? span->decided_by->rank : MB_TIME_MIN;
}

/* ---- Spans ---- */

/* A finding of format 1 does not say how the rows were lost, and in doubt they are kept. */
MbLoss mb_replayed_loss(const MbReplayedSpan *span)
{
    const MbEntry *entry = span->loss_seen_by;
    if (entry != NULL && entry->status == MB_ENTRY_SHRUNK && entry->loss.kind == MB_LOSS_NONE) {
        return (MbLoss){MB_LOSS_EXPIRED, NULL};
    }
    return entry != NULL ? entry->loss : (MbLoss){0};
}

static const MbEntry *cause_of(const MbReplayedSpan *replayed)
{
    if (has_failed_audit(replayed)) {
        return replayed->audited;
    }
    if (replayed->state == MB_STATE_LATE || replayed->state == MB_STATE_DRIFTED) {
        return replayed->finding;
    }
    return replayed->state == MB_STATE_DIFFERS ? replayed->comparison : replayed->decided_by;
}

static void take_comparison(MbSpan *span, const MbEntry *comparison)
{
    if (comparison->loss.kind > span->loss.kind) {
        span->loss = comparison->loss;
        span->loss_note = comparison->note;
    }
    if (comparison->status == MB_ENTRY_UNSTABLE && mb_state_is_done(span->state)) {
        span->note = comparison->note;
    }
}

/* The span borrows its notes. */
static MbSpan span_of(const MbReplayedSpan *replayed)
{
    MbState state = replayed->state;
    const MbEntry *built_by = replayed->built_by;
    MbSpan span = {
        .window = replayed->window,
        .state = state,
        .loss = mb_replayed_loss(replayed),
        .definition = replayed->definition,
        .has_odd_strays = built_by != NULL && built_by->has_odd_strays,
    };
    span.loss_note = span.loss.kind != MB_LOSS_NONE ? replayed->loss_seen_by->note : NULL;
    if (replayed->audited != NULL && replayed->audited->status != MB_ENTRY_AUDIT_FAILED) {
        span.audit_note = replayed->audited->note;
    }
    if (replayed->comparison != NULL) {
        take_comparison(&span, replayed->comparison);
    }
    if (mb_state_is_done(state) || state == MB_STATE_MISSING) {
        return span;
    }
    const MbEntry *cause = cause_of(replayed);
    span.as_of = cause->as_of;
    if (cause->status != MB_ENTRY_SUCCESS || cause->origin == MB_ORIGIN_ADOPT) {
        span.note = cause->note;
    }
    return span;
}

GArray *mb_replayed_to_spans(const GArray *replay)
{
    GArray *spans = mb_spans_new();
    mb_foreach (const MbReplayedSpan, replayed, replay) {
        MbSpan span = span_of(replayed);
        if (span.state != MB_STATE_MISSING || span.loss.kind != MB_LOSS_NONE) {
            mb_spans_append(spans, &span);
        }
    }
    return spans;
}
