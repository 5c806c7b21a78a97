#include "queue.h"

#include "mbplan/plan/batch_spans.h"
#include "mbplan/plan/range.h"
#include "mbplan/project/gates.h"

typedef enum {
    SUSPECT,
    IN_TURN,
    PROBABLY_LEFT_OUT, /* The ledger knows of a loss, but the rows may have come back. */
} Need;

/* Adjacent batches that have one place in the queue. */
typedef struct {
    MbModelDiff *diff;
    MbWindow window;
    Need need;
    MbTime compared_at; /* MB_TIME_MIN for never. */
    bool is_stale;
} Item;

struct MbDiffQueue {
    GArray *items;
    guint next;
    int64_t length;
    bool by_need;
};

/* A suspect is a batch that a diff could prove, or show to be wrong. One that a diff has left in
 * its state waits its turn, or a few such batches would use up every night's budget. */
static Need need_of(const MbModel *model, const MbBatchSpan *span, MbTime compared_at)
{
    MbLoss loss = mb_batch_span_loss(span);
    if (loss.input != NULL && !mb_shrink_permits(model, loss, MB_FOR_REGULAR, false)) {
        return PROBABLY_LEFT_OUT;
    }
    const MbSpan *cause = span->cause;
    bool outlasts_diff = span->state == MB_STATE_MISSING || span->state == MB_STATE_FAILED ||
                         span->state == MB_STATE_DRIFTED || cause->stale_from != NULL;
    if (outlasts_diff) {
        return compared_at < (cause != NULL ? cause->as_of : 0) ? SUSPECT : IN_TURN;
    }
    bool is_doubted = !mb_state_is_done(span->state) || span->outdated != NULL;
    bool is_known =
        span->state == MB_STATE_DIFFERS || (loss.kind == MB_LOSS_DELETED && loss.input == NULL);
    return is_doubted && !is_known ? SUSPECT : IN_TURN;
}

/* A time that a wrong clock or --now has left. It counts as never, and so is soon replaced. */
static bool is_ahead(const MbSurvey *survey, MbTime compared_at)
{
    return compared_at > survey->now + MB_MINUTE;
}

MbTime mb_diff_queue_next_turn(const MbSurvey *survey)
{
    MbTime time = survey->now;
    mb_foreach_ptr (const MbModel, model, survey->models) {
        mb_foreach (const MbComparedSpan, span, mb_survey_coverage(survey, model)->compared) {
            time = is_ahead(survey, span->at) ? time : MAX(time, span->at + 1);
        }
    }
    return time;
}

/* The batches from `start` on that were last compared at one time. One with several parts takes the
 * oldest of them. */
static MbComparedSpan compared_from(const MbGrid *grid, const GArray *compared, MbTime start)
{
    MbComparedSpan run = {mb_grid_batch(grid, start), MB_TIME_MAX};
    guint i = mb_array_first_above(compared, offsetof(MbComparedSpan, window.end), start);
    for (MbTime at = start; at < run.window.end;) {
        const MbComparedSpan *next =
            i < compared->len ? &g_array_index(compared, MbComparedSpan, i) : NULL;
        bool is_hole = next == NULL || at < next->window.start;
        MbTime until = next == NULL ? MB_TIME_MAX : is_hole ? next->window.start : next->window.end;
        run.at = MIN(run.at, is_hole ? MB_TIME_MIN : next->at);
        if (at == start) {
            run.window.end = MAX(run.window.end, mb_grid_floor(grid, until));
        }
        i += !is_hole;
        at = until;
    }
    return run;
}

static void add_span(MbDiffQueue *queue, const MbSurvey *survey, MbModelDiff *diff,
                     const MbBatchSpan *span)
{
    const MbModel *model = diff->model;
    const MbCoverage *coverage = mb_survey_coverage(survey, model);
    for (MbTime start = span->window.start; start < span->window.end;) {
        MbComparedSpan run = compared_from(&model->grid, coverage->compared, start);
        run.at = is_ahead(survey, run.at) ? MB_TIME_MIN : run.at;
        Item item = {diff, mb_window_intersect(run.window, span->window),
                     need_of(model, span, run.at), run.at, span->state == MB_STATE_STALE};
        g_array_append_val(queue->items, item);
        queue->length += mb_grid_count(&model->grid, item.window);
        start = item.window.end;
    }
}

/* Whether the batch may still be waiting for its data. If so, being equal to a rebuild does not
 * prove it complete. */
static bool may_be_unready(const MbModel *model, const MbBatchSpan *span, MbTime now)
{
    bool is_unfinished = span->state == MB_STATE_MISSING || span->state == MB_STATE_PARTIAL;
    return span->state == MB_STATE_WAITING ||
           (is_unfinished && mb_model_has_conditions(model) &&
            span->window.end > mb_model_in_reach(model, now).start);
}

static void add_model(MbDiffQueue *queue, const MbSurvey *survey, MbModelDiff *diff)
{
    const MbModel *model = diff->model;
    const MbCoverage *coverage = mb_survey_coverage(survey, model);
    MbWindow frozen = {diff->window.start, MIN(diff->window.end, model->frozen_before)};
    if (!mb_window_is_empty(frozen)) {
        diff->left_out[MB_LEFT_OUT_FROZEN] = mb_grid_count(&model->grid, frozen);
    }
    MbWindow rest = {MAX(frozen.start, frozen.end), diff->window.end};
    g_autoptr(GArray) spans = mb_batch_spans(model, coverage, rest, survey->now);
    mb_foreach (const MbBatchSpan, span, spans) {
        if (span->state == MB_STATE_ACCEPTED) {
            diff->left_out[MB_LEFT_OUT_ACCEPTED] += mb_grid_count(&model->grid, span->window);
        } else if (may_be_unready(model, span, survey->now)) {
            diff->left_out[MB_LEFT_OUT_WAITING] += mb_grid_count(&model->grid, span->window);
        } else {
            add_span(queue, survey, diff, span);
        }
    }
}

/* The sort is stable, so among equals the parents stay first, and then the oldest batches. */
static int by_need_and_age(const void *a, const void *b)
{
    const Item *first = a;
    const Item *second = b;
    if (first->need != second->need) {
        return mb_compare(first->need, second->need);
    }
    return first->need == SUSPECT ? 0 : mb_compare(first->compared_at, second->compared_at);
}

MbDiffQueue *mb_diff_queue_new(const MbSurvey *survey, GArray *diffs, bool by_need)
{
    MbDiffQueue *queue = g_new0(MbDiffQueue, 1);
    queue->items = g_array_new(FALSE, FALSE, sizeof(Item));
    mb_foreach (MbModelDiff, diff, diffs) {
        if (diff->skipped == NULL && diff->error == NULL) {
            add_model(queue, survey, diff);
        }
    }
    queue->by_need = by_need;
    if (by_need) {
        g_array_sort(queue->items, by_need_and_age);
    }
    return queue;
}

void mb_diff_queue_free(MbDiffQueue *queue)
{
    g_array_unref(queue->items);
    g_free(queue);
}

int64_t mb_diff_queue_length(const MbDiffQueue *queue)
{
    return queue->length;
}

MbModelDiff *mb_diff_queue_peek(const MbDiffQueue *queue)
{
    return queue->next < queue->items->len ? g_array_index(queue->items, Item, queue->next).diff
                                           : NULL;
}

GArray *mb_diff_queue_take(MbDiffQueue *queue, guint most)
{
    const MbModelDiff *diff = mb_diff_queue_peek(queue);
    GArray *batches = g_array_new(FALSE, FALSE, sizeof(MbQueuedBatch));
    while (batches->len < most && mb_diff_queue_peek(queue) == diff) {
        Item *item = &g_array_index(queue->items, Item, queue->next);
        MbQueuedBatch batch = {mb_grid_batch(&diff->model->grid, item->window.start),
                               item->is_stale};
        g_array_append_val(batches, batch);
        item->window.start = batch.window.end;
        queue->next += mb_window_is_empty(item->window);
        queue->length--;
    }
    return batches;
}

static GArray *take_out(MbDiffQueue *queue, const MbModelDiff *diff)
{
    GArray *taken = g_array_new(FALSE, FALSE, sizeof(Item));
    guint kept = queue->next;
    for (guint i = queue->next; i < queue->items->len; i++) {
        Item item = g_array_index(queue->items, Item, i);
        if (item.diff == diff) {
            g_array_append_val(taken, item);
        } else {
            g_array_index(queue->items, Item, kept++) = item;
        }
    }
    g_array_set_size(queue->items, kept);
    return taken;
}

void mb_diff_queue_drop(MbDiffQueue *queue, const MbModelDiff *diff)
{
    g_autoptr(GArray) taken = take_out(queue, diff);
    mb_foreach (const Item, item, taken) {
        queue->length -= mb_grid_count(&diff->model->grid, item->window);
    }
}

GArray *mb_diff_queue_take_model(MbDiffQueue *queue, guint most)
{
    const MbModelDiff *diff = mb_diff_queue_peek(queue);
    g_autoptr(GArray) its_items = take_out(queue, diff);
    g_array_insert_vals(queue->items, queue->next, its_items->data, its_items->len);
    GArray *batches = mb_diff_queue_take(queue, most);
    mb_diff_queue_drop(queue, diff);
    g_array_sort(batches, mb_compare_first_member);
    return batches;
}

void mb_diff_queue_put_off(MbDiffQueue *queue, const MbModelDiff *diff)
{
    if (queue->by_need) {
        g_autoptr(GArray) taken = take_out(queue, diff);
        g_array_append_vals(queue->items, taken->data, taken->len);
    }
}
