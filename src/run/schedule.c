/* Steps are served in dependency order, so a child gets a worker only when its parents have no
 * use for one; and then each of its batches waits for just the parent batches that it reads. */
#include "mbplan/run/schedule.h"

/* How far past a waiting batch to look for one that is ready. It bounds the cost of a call. */
enum {
    LOOKAHEAD = 256
};

typedef enum {
    WAITING,
    PREPARING,
    BUILDING,
    FINISHING,
    OVER,
} Phase;

/* A step's progress. Batches have places in the order of building, which may be newest first. */
typedef struct {
    MbStep *step;
    Phase phase;
    bool *started; /* By place. */
    guint next;    /* Every place before it has started. */
    guint under_way;
    MbWindows *pending;     /* Batches that are not over. */
    MbWindows *broken;      /* Batches that failed or were skipped. */
    const MbModel *spoiler; /* Whose trouble ends this whole step, and so its children's. */
} Lane;

struct MbSchedule {
    Lane *lanes;
    guint lane_count;
    guint first_open; /* Every lane before it is over. */
    GHashTable *by_model;
    int coalesce;
    bool stopped;
};

MbSchedule *mb_schedule_new(MbPlan *plan, int coalesce)
{
    MbSchedule *schedule = g_new0(MbSchedule, 1);
    schedule->lane_count = plan->steps->len;
    schedule->lanes = g_new0(Lane, schedule->lane_count);
    schedule->by_model = g_hash_table_new(NULL, NULL);
    schedule->coalesce = coalesce;
    for (guint i = 0; i < schedule->lane_count; i++) {
        MbStep *step = plan->steps->pdata[i];
        Lane *lane = &schedule->lanes[i];
        *lane = (Lane){
            .step = step,
            .started = g_new0(bool, step->batches->len),
            .pending = mb_windows_new(),
            .broken = mb_windows_new(),
            .spoiler = step->error != NULL ? step->model : NULL,
        };
        for (guint j = 0; j < step->batches->len; j++) {
            mb_windows_add(lane->pending, mb_step_batch(step, j)->window);
        }
        g_hash_table_insert(schedule->by_model, (void *)step->model, lane);
    }
    return schedule;
}

void mb_schedule_free(MbSchedule *schedule)
{
    for (guint i = 0; i < schedule->lane_count; i++) {
        g_free(schedule->lanes[i].started);
        mb_windows_free(schedule->lanes[i].pending);
        mb_windows_free(schedule->lanes[i].broken);
    }
    g_hash_table_unref(schedule->by_model);
    g_free(schedule->lanes);
    g_free(schedule);
}

static guint index_at(const Lane *lane, guint place)
{
    return lane->step->newest_first ? lane->step->batches->len - 1 - place : place;
}

static MbWindow window_at(const Lane *lane, guint place)
{
    return mb_step_batch(lane->step, index_at(lane, place))->window;
}

/* Whether the child can read nothing of this parent before all of the parent's step is over. */
static bool waits_for_whole(const MbStep *child, const MbParent *parent, const MbStep *step)
{
    return !parent->by_window || step->full_refresh || step->model->post_hooks->len > 0 ||
           child->model->pre_hooks->len > 0 || child->by_ranges;
}

/* Whether the lane may be prepared, or has found its spoiler. */
static bool may_leave_waiting(const MbSchedule *schedule, Lane *lane)
{
    const MbModel *model = lane->step->model;
    bool ready = true;
    for (guint i = 0; i < model->parents->len && lane->spoiler == NULL; i++) {
        const MbParent *parent = &g_array_index(model->parents, MbParent, i);
        const Lane *above = g_hash_table_lookup(schedule->by_model, parent->model);
        if (above != NULL) {
            lane->spoiler = above->spoiler;
            ready &= above->phase >=
                     (waits_for_whole(lane->step, parent, above->step) ? OVER : BUILDING);
        }
    }
    return ready || lane->spoiler != NULL || schedule->stopped;
}

typedef struct {
    bool waits;
    const MbModel *blocker;
} Outlook;

static Outlook outlook_of(const MbSchedule *schedule, const Lane *lane, MbWindow window)
{
    const MbModel *model = lane->step->model;
    if (model->reads_this && lane->broken->len > 0) {
        return (Outlook){.blocker = model};
    }
    Outlook outlook = {0};
    mb_foreach (const MbParent, parent, model->parents) {
        const Lane *above = g_hash_table_lookup(schedule->by_model, parent->model);
        if (above == NULL) {
            continue;
        }
        MbWindow read = parent->by_window
                            ? mb_model_reads(model, parent->before, parent->after, window)
                            : MB_ALL_TIME;
        if (mb_windows_overlap(above->broken, read)) {
            return (Outlook){.blocker = parent->model};
        }
        outlook.waits |= mb_windows_overlap(above->pending, read);
    }
    return outlook;
}

/* Hands out the `count` places from `place` on. */
static MbTask start(Lane *lane, MbTaskKind kind, guint place, guint count, const MbModel *blocker)
{
    for (guint i = place; i < place + count; i++) {
        lane->started[i] = true;
    }
    while (lane->next < lane->step->batches->len && lane->started[lane->next]) {
        lane->next++;
    }
    lane->under_way++;
    guint first = MIN(index_at(lane, place), index_at(lane, place + count - 1));
    return (MbTask){kind, lane->step, first, count, blocker};
}

/* A wider window all but surely changes the result of SQL that names its batch. So only the model's
 * own setting can ask for that, and not a flag that is meant for a whole run. */
static int most_coalesced(const MbSchedule *schedule, const MbModel *model)
{
    if (model->reads_this) {
        return 1;
    }
    bool flag_applies = schedule->coalesce > 0 && (!model->names_batch || model->coalesce > 1);
    return flag_applies ? schedule->coalesce : model->coalesce;
}

/* How many places from `place` on are adjacent, ready, and allowed into one statement. */
static guint group_size(const MbSchedule *schedule, const Lane *lane, guint place)
{
    const MbModel *model = lane->step->model;
    int most = most_coalesced(schedule, model);
    guint limit = lane->step->batches->len - place;
    if (!lane->step->by_ranges) {
        limit = MIN((guint)most, limit);
    }
    guint count = 1;
    for (; count < limit && !lane->started[place + count]; count++) {
        MbWindow last = window_at(lane, place + count - 1);
        MbWindow next = window_at(lane, place + count);
        Outlook outlook = outlook_of(schedule, lane, next);
        if ((last.end != next.start && next.end != last.start) || outlook.waits ||
            outlook.blocker != NULL) {
            break;
        }
    }
    return count;
}

static MbTask skip_the_rest(Lane *lane)
{
    guint end = lane->next;
    while (end < lane->step->batches->len && !lane->started[end]) {
        end++;
    }
    return start(lane, MB_TASK_SKIP, lane->next, end - lane->next, lane->spoiler);
}

static bool next_batches(const MbSchedule *schedule, Lane *lane, MbTask *task)
{
    if (schedule->stopped || lane->spoiler != NULL) {
        *task = skip_the_rest(lane);
        return true;
    }
    bool in_order = !lane->step->model->concurrent_batches;
    if (in_order && lane->under_way > 0) {
        return false;
    }
    guint end = MIN(lane->next + (in_order ? 1 : LOOKAHEAD), lane->step->batches->len);
    for (guint place = lane->next; place < end; place++) {
        if (lane->started[place]) {
            continue;
        }
        Outlook outlook = outlook_of(schedule, lane, window_at(lane, place));
        if (outlook.blocker != NULL) {
            *task = start(lane, MB_TASK_SKIP, place, 1, outlook.blocker);
            return true;
        }
        if (!outlook.waits) {
            *task = start(lane, MB_TASK_BUILD, place, group_size(schedule, lane, place), NULL);
            return true;
        }
    }
    return false;
}

static bool next_in_lane(const MbSchedule *schedule, Lane *lane, MbTask *task)
{
    if (lane->phase == WAITING && lane->under_way == 0 && may_leave_waiting(schedule, lane)) {
        if (schedule->stopped || lane->spoiler != NULL) {
            *task = skip_the_rest(lane);
        } else {
            lane->phase = PREPARING;
            *task = (MbTask){.kind = MB_TASK_PREPARE, .step = lane->step};
        }
        return true;
    }
    if (lane->phase != BUILDING) {
        return false;
    }
    if (lane->next < lane->step->batches->len) {
        return next_batches(schedule, lane, task);
    }
    if (lane->under_way > 0) {
        return false;
    }
    lane->phase = FINISHING;
    *task = (MbTask){.kind = MB_TASK_FINISH, .step = lane->step};
    return true;
}

bool mb_schedule_next(MbSchedule *schedule, MbTask *task)
{
    for (guint i = schedule->first_open; i < schedule->lane_count; i++) {
        if (next_in_lane(schedule, &schedule->lanes[i], task)) {
            return true;
        }
    }
    return false;
}

static void settle_batches(Lane *lane, const MbTask *task)
{
    for (guint i = task->first; i < task->first + task->count; i++) {
        const MbBatch *batch = mb_step_batch(lane->step, i);
        mb_windows_remove(lane->pending, batch->window);
        if (batch->status != MB_BATCH_SUCCESS) {
            mb_windows_add(lane->broken, batch->window);
        }
    }
    lane->under_way--;
}

void mb_schedule_done(MbSchedule *schedule, const MbTask *task)
{
    const MbStep *step = task->step;
    Lane *lane = g_hash_table_lookup(schedule->by_model, step->model);
    if (task->count > 0) {
        settle_batches(lane, task);
    }
    /* A full refresh is all or nothing. */
    if (lane->spoiler == NULL && !schedule->stopped &&
        (step->error != NULL || (step->full_refresh && lane->broken->len > 0))) {
        lane->spoiler = step->model;
    }
    if (lane->phase != BUILDING) {
        lane->phase = task->kind == MB_TASK_PREPARE ? BUILDING : OVER;
    }
    while (schedule->first_open < schedule->lane_count &&
           schedule->lanes[schedule->first_open].phase == OVER) {
        schedule->first_open++;
    }
}

MbWindows *mb_schedule_ready(const MbSchedule *schedule, const MbStep *step)
{
    const Lane *lane = g_hash_table_lookup(schedule->by_model, step->model);
    MbWindows *ready = mb_windows_new();
    guint waiting = 0;
    for (guint place = 0; place < step->batches->len && waiting <= LOOKAHEAD; place++) {
        MbWindow window = window_at(lane, place);
        if (!mb_windows_overlap(lane->pending, window)) {
            continue;
        }
        if (outlook_of(schedule, lane, window).waits) {
            waiting++;
        } else {
            mb_windows_add(ready, window);
        }
    }
    return ready;
}

void mb_schedule_stop(MbSchedule *schedule)
{
    schedule->stopped = true;
}

bool mb_schedule_is_over(const MbSchedule *schedule)
{
    return schedule->first_open == schedule->lane_count;
}
