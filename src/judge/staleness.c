#include "mbplan/judge/staleness.h"

#include <string.h>

/* ---- What counts as a change ---- */

static bool known_equal(const char *a, const char *b)
{
    return a != NULL && b != NULL && strcmp(a, b) == 0;
}

static bool known_to_differ(const char *a, const char *b)
{
    return a != NULL && b != NULL && strcmp(a, b) != 0;
}

static bool rows_differ(const MbEntry *a, const MbEntry *b)
{
    return MIN(mb_entry_rows(a), mb_entry_rows(b)) != MB_UNKNOWN &&
           mb_entry_rows(a) != mb_entry_rows(b);
}

/* Counts and checksums describe a whole window, so they compare only over identical ones. */
static bool comparable(const MbEntry *earlier, const MbEntry *later)
{
    return earlier != NULL && mb_window_equal(earlier->window, later->window);
}

/* The first row that fits decides.
 *
 *   The success                                      Is a change
 *   is an adoption                                   no: the rows were there already
 *   has the checksum of the last one                 no, even after a full refresh
 *   is a first build, a range or a repair            yes: it was run because something was wrong
 *   has other SQL, or another window, than the last  yes
 *   is a regular run's rebuild of a finished batch   if its rows or its checksum differ
 *   is a regular run's rebuild of an open batch      only in the time that the last could not see
 *
 * Lookback rebuilds finished batches on every run. Were that a change without evidence, a child
 * with a shorter lookback would be stale every day. An open batch is expected to grow, so its count
 * proves nothing, and the hours that a child has read of an open day stay good. */
bool mb_stale_is_change(const MbReplayedSpan *before, const MbEntry *last_success,
                        const MbEntry *success)
{
    const MbEntry *previous = before->built_by;
    if (success->origin == MB_ORIGIN_ADOPT ||
        (comparable(last_success, success) &&
         known_equal(last_success->checksum, success->checksum))) {
        return false;
    }
    if (!success->regular || !comparable(previous, success) ||
        known_to_differ(previous->sql_hash, success->sql_hash)) {
        return true;
    }
    if (previous->as_of >= previous->window.end) {
        return rows_differ(previous, success) ||
               known_to_differ(previous->checksum, success->checksum);
    }
    return before->window.start >= previous->as_of;
}

/* ---- What a change makes stale ---- */

bool mb_stale_applies(const MbModel *model)
{
    for (guint i = 0; i < model->parents->len; i++) {
        if (g_array_index(model->parents, MbParent, i).by_window) {
            return true;
        }
    }
    return model->reads_this;
}

char *mb_stale_advice(const MbParent *parent)
{
    if (parent->through[0] == NULL) {
        return g_strdup("");
    }
    g_autofree char *tables = g_strjoinv(", ", parent->through);
    return g_strdup_printf("; it is read through %s, which must be rebuilt first", tables);
}

char *mb_stale_premises(const MbModel *model)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s %s %d %d", mb_period_format(model->grid.size).text,
                    mb_zone_name(model->grid.zone), model->grid.week_start, model->reads_this);
    mb_foreach (const MbParent, parent, model->parents) {
        g_autofree char *advice = mb_stale_advice(parent);
        g_string_append_printf(text, "\n%s %d -%s +%s%s", parent->model->name, parent->by_window,
                               mb_period_format(parent->before).text,
                               mb_period_format(parent->after).text, advice);
    }
    return g_string_free(text, FALSE);
}

/*   The batch                       Is stale
 *   was never built                 no
 *   read before the change was in   yes
 *   read at or after it             no */
static bool was_read_before(const MbReplayedSpan *replayed, MbTime changed_at)
{
    return replayed->built_by != NULL && replayed->built_by->read_at < changed_at;
}

GArray *mb_stale_by_parent(const MbModel *model, const GArray *replay, const MbParent *parent,
                           const GArray *parent_replay)
{
    g_autofree char *advice = mb_stale_advice(parent);
    g_autofree char *note =
        g_strdup_printf("%s changed after it was built%s", parent->model->name, advice);
    GArray *stale = mb_spans_new();
    guint first = 0;
    mb_foreach (const MbReplayedSpan, above, parent_replay) {
        if (above->changed_at == MB_TIME_MIN) {
            continue;
        }
        /* Both ends of `fed` only move forward, so neither list is searched twice. */
        MbWindow fed = mb_model_fed_by(model, parent, above->window);
        while (first < replay->len &&
               g_array_index(replay, MbReplayedSpan, first).window.end <= fed.start) {
            first++;
        }
        for (guint j = first; j < replay->len; j++) {
            const MbReplayedSpan *replayed = &g_array_index(replay, MbReplayedSpan, j);
            MbWindow window = mb_window_intersect(replayed->window, fed);
            if (replayed->window.start >= fed.end) {
                break;
            }
            if (was_read_before(replayed, above->changed_at)) {
                mb_spans_fill(stale,
                              &(MbSpan){window, MB_STATE_STALE, false, above->changed_at, note});
            }
        }
    }
    return stale;
}

GArray *mb_stale_by_itself(const MbModel *model, const GArray *replay)
{
    GArray *stale = mb_spans_new();
    MbTime latest_change = MB_TIME_MIN; /* Among the spans before `earlier`. */
    guint earlier = 0;
    for (guint i = 0; i < replay->len; i++) {
        const MbReplayedSpan *replayed = &g_array_index(replay, MbReplayedSpan, i);
        MbTime batch = mb_grid_floor(&model->grid, replayed->window.start);
        for (; g_array_index(replay, MbReplayedSpan, earlier).window.end <= batch; earlier++) {
            const MbReplayedSpan *before = &g_array_index(replay, MbReplayedSpan, earlier);
            if (before->built_by != replayed->built_by) {
                latest_change = MAX(latest_change, before->changed_at);
            }
        }
        if (was_read_before(replayed, latest_change)) {
            char note[] =
                "an earlier batch, which it reads through `this`, changed after it was built";
            mb_spans_append(
                stale, &(MbSpan){replayed->window, MB_STATE_STALE, false, latest_change, note});
        }
    }
    return stale;
}

void mb_stale_apply(MbCoverage *coverage, const GArray *stale)
{
    g_autoptr(GArray) before = coverage->spans;
    coverage->spans = mb_spans_new();
    guint first = 0;
    for (guint i = 0; i < before->len; i++) {
        MbSpan rest = g_array_index(before, MbSpan, i);
        bool passes = rest.state == MB_STATE_DONE || rest.state == MB_STATE_EMPTY ||
                      rest.state == MB_STATE_PARTIAL;
        while (first < stale->len &&
               g_array_index(stale, MbSpan, first).window.end <= rest.window.start) {
            first++;
        }
        for (guint j = first; passes && j < stale->len; j++) {
            MbSpan mark = g_array_index(stale, MbSpan, j);
            mark.window = mb_window_intersect(mark.window, rest.window);
            if (mb_window_is_empty(mark.window)) {
                break;
            }
            MbSpan head = rest;
            head.window.end = mark.window.start;
            mb_spans_append(coverage->spans, &head);
            mb_spans_append(coverage->spans, &mark);
            rest.window.start = mark.window.end;
        }
        mb_spans_append(coverage->spans, &rest);
    }
}
