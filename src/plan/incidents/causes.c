#include "causes.h"

#include <string.h>

typedef struct {
    const GArray *gaps;
    GArray *causes;
    guint *cause_of;
} Tracer;

static const MbGap *gap_at(const Tracer *tracer, guint index)
{
    return &g_array_index(tracer->gaps, MbGap, index);
}

static bool comes_right_before(const MbGap *gap, const MbGap *next)
{
    return next->model == gap->model && next->window.start == gap->window.end;
}

/* When runs stop, the last batch that they read is left partial, or failed if a run was killed in
 * it. That one batch shows as stale or late if its input has been filled up since. */
static bool is_unbuilt(const Tracer *tracer, guint index)
{
    const MbGap *gap = gap_at(tracer, index);
    switch (gap->state) {
    case MB_STATE_MISSING:
    case MB_STATE_PARTIAL:
        return true;
    case MB_STATE_FAILED:
        return g_str_has_prefix(gap->detail, MB_NOTE_DIED);
    case MB_STATE_STALE:
    case MB_STATE_LATE:
        return gap->batches == 1 && index + 1 < tracer->gaps->len &&
               gap[1].state == MB_STATE_MISSING && comes_right_before(gap, &gap[1]);
    default:
        return false;
    }
}

static bool starts_with_name(const char *text, const char *name)
{
    return g_str_has_prefix(text, name) && text[strlen(name)] == ' ';
}

/* A detail that blames a table starts with its name: "raw.orders has 12 rows, 10 when built". */
static const char *blamed_input(const MbGap *gap)
{
    mb_foreach (const MbParent, parent, gap->model->parents) {
        if (starts_with_name(gap->detail, parent->model->name)) {
            return parent->model->name;
        }
    }
    mb_foreach_ptr (const MbInput, input, gap->model->inputs) {
        if (starts_with_name(gap->detail, input->table->key)) {
            return input->table->key;
        }
    }
    return NULL;
}

static bool holds_children_back(MbState kind)
{
    return kind == MB_STATE_FAILED || kind == MB_STATE_WAITING || kind == MB_STATE_TEST_FAILED;
}

/*   A child that          Is explained by a gap in a parent that
 *   was not built, waits  goes back to a failure, a wait or a failed test
 *   has the wrong rows    it reads by the batch, unless it blames another table
 *   has drifted           has drifted too, as when one statement has emptied both
 *   is anything else      nothing: a failure or an edit is the child's own */
static bool can_explain(const MbCause *child, const MbParent *parent, const MbCause *above)
{
    switch (child->kind) {
    case MB_STATE_MISSING:
    case MB_STATE_WAITING:
        return holds_children_back(above->kind);
    case MB_STATE_STALE:
    case MB_STATE_LATE:
    case MB_STATE_DIFFERS:
    case MB_STATE_EMPTY:
    case MB_STATE_SHRUNK:
        return parent->by_window &&
               (child->input == NULL || g_str_equal(child->input, parent->model->name) ||
                g_strv_contains((const char *const *)parent->through, child->input));
    case MB_STATE_DRIFTED:
        return parent->by_window && above->kind == MB_STATE_DRIFTED;
    default:
        return false;
    }
}

/* How much of a child's time goes back to one cause upstream. */
typedef struct {
    guint cause;
    int64_t length;
} Share;

static Share largest_share(const Tracer *tracer, const MbCause *child, const MbParent *parent)
{
    const MbModel *model = child->gap->model;
    MbWindow read = mb_model_reads(model, parent->before, parent->after, child->window);
    MbSlice slice = mb_gap_list_within(tracer->gaps, parent->model, read);
    Share largest = {0};
    Share share = {0};
    for (guint i = slice.first; i < slice.end; i++) {
        guint cause = tracer->cause_of[i];
        if (can_explain(child, parent, &g_array_index(tracer->causes, MbCause, cause))) {
            MbWindow fed = mb_model_fed_by(model, parent, gap_at(tracer, i)->window);
            int64_t before = cause == share.cause ? share.length : 0;
            share =
                (Share){cause, before + mb_window_length(mb_window_intersect(fed, child->window))};
            largest = share.length > largest.length ? share : largest;
        }
    }
    return largest;
}

/* A parent that failed on one day of a long outage does not explain the outage, so a cause upstream
 * must account for half of the time that was not built. Wrong rows can come from any one batch. */
static guint trace(const Tracer *tracer, MbCause cause)
{
    Share largest = {0};
    mb_foreach (const MbParent, parent, cause.gap->model->parents) {
        Share share = largest_share(tracer, &cause, parent);
        largest = share.length > largest.length ? share : largest;
    }
    int64_t needed = cause.kind == MB_STATE_MISSING ? mb_window_length(cause.window) / 2 : 1;
    if (largest.length >= needed) {
        return largest.cause;
    }
    g_array_append_val(tracer->causes, cause);
    return tracer->causes->len - 1;
}

/* The gap at `*next` with, if it was not built, those that adjoin it and were not built either. */
static MbCause take_gaps(const Tracer *tracer, guint *next)
{
    const MbGap *gap = gap_at(tracer, *next);
    if (!is_unbuilt(tracer, (*next)++)) {
        return (MbCause){gap->window, gap->state, gap, blamed_input(gap)};
    }
    const MbGap *last = gap;
    while (*next < tracer->gaps->len && comes_right_before(last, last + 1) &&
           is_unbuilt(tracer, *next)) {
        last = gap_at(tracer, (*next)++);
    }
    return (MbCause){{gap->window.start, last->window.end}, MB_STATE_MISSING, gap, NULL};
}

/* Parents come first in the list, so their gaps have been traced by the time a child asks. */
GArray *mb_causes_find(const MbGaps *gaps, guint *cause_of)
{
    Tracer tracer = {gaps->gaps, g_array_sized_new(FALSE, FALSE, sizeof(MbCause), gaps->gaps->len),
                     cause_of};
    for (guint first = 0, next = 0; first < gaps->gaps->len;) {
        guint cause = trace(&tracer, take_gaps(&tracer, &next));
        while (first < next) {
            cause_of[first++] = cause;
        }
    }
    return tracer.causes;
}
