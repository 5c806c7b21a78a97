/* Steps are served in dependency order, so a child gets a worker only when its parents have no
 * use for one; and then each of its batches waits for just the parent batches that it reads. */
#include "mbplan/run/schedule.h"

/* How far past a waiting batch to look for one that is ready. It bounds the cost of a call. */
enum {
    LOOKAHEAD = 256
};

typedef enum {
    PENDING,
    CHECKING,
    PREPARING,
    BUILDING,
    FINISHING,
    OVER,
} Phase;

/* A step's progress. Batches have places in the order of building, which may be newest first. */
typedef struct {
    MbStep *step;
    Phase phase;
    bool is_checked;
    bool *started; /* By place. */
    guint next;    /* Every place before it has started. */
    guint under_way;
    MbWindows *pending;          /* Batches that are not over. */
    MbWindows *broken;           /* Batches that failed or were skipped. */
    const MbModel *failed_model; /* Whose trouble ends this whole step, and so its children's. */
} Progress;

struct MbSchedule {
    Progress *steps;
    guint step_count;
    guint first_open; /* Every step before it is over. */
    GHashTable *by_model;
    int coalesce;
    bool stopped;
};

MbSchedule *mb_schedule_new(MbPlan *plan, int coalesce)
{
    MbSchedule *schedule = g_new0(MbSchedule, 1);
    schedule->step_count = plan->steps->len;
    schedule->steps = g_new0(Progress, schedule->step_count);
    schedule->by_model = g_hash_table_new(NULL, NULL);
    schedule->coalesce = coalesce;
    for (guint i = 0; i < schedule->step_count; i++) {
        MbStep *step = plan->steps->pdata[i];
        Progress *progress = &schedule->steps[i];
        *progress = (Progress){
            .step = step,
            .started = g_new0(bool, step->batches->len),
            .pending = mb_windows_new(),
            .broken = mb_windows_new(),
            .failed_model = step->error != NULL ? step->model : NULL,
        };
        for (guint j = 0; j < step->batches->len; j++) {
            mb_windows_add(progress->pending, mb_step_batch(step, j)->window);
        }
        g_hash_table_insert(schedule->by_model, (void *)step->model, progress);
    }
    return schedule;
}

void mb_schedule_free(MbSchedule *schedule)
{
    for (guint i = 0; i < schedule->step_count; i++) {
        g_free(schedule->steps[i].started);
        mb_windows_free(schedule->steps[i].pending);
        mb_windows_free(schedule->steps[i].broken);
    }
    g_hash_table_unref(schedule->by_model);
    g_free(schedule->steps);
    g_free(schedule);
}

static guint index_at(const Progress *progress, guint place)
{
    return progress->step->newest_first ? progress->step->batches->len - 1 - place : place;
}

static MbWindow window_at(const Progress *progress, guint place)
{
    return mb_step_batch(progress->step, index_at(progress, place))->window;
}

/* Whether a step may change batches that are over, or that it did not plan. */
static bool ends_as_a_whole(const MbStep *step)
{
    const MbModel *model = step->model;
    return step->full_refresh || model->post_hooks->len > 0 || mb_model_is_classic(model) ||
           (mb_model_is_direct(model) && mb_model_only_merges(model));
}

/* Whether a step may read more than its batches' windows before the first of them. */
static bool starts_as_a_whole(const MbStep *step)
{
    const MbModel *model = step->model;
    return model->pre_hooks->len > 0 || step->may_wait || step->by_ranges ||
           step->between->len > 0 || (model->dbt != NULL && model->dbt->asks_warehouse);
}

/* Whether the child can read nothing of this parent before all of the parent's step is over. */
static bool waits_for_whole(const MbStep *child, const MbParent *parent, const MbStep *step)
{
    return !parent->by_window || ends_as_a_whole(step) || starts_as_a_whole(child);
}

/* Whether the step may be prepared, or is known to be skipped. */
static bool may_start(const MbSchedule *schedule, Progress *progress)
{
    const MbModel *model = progress->step->model;
    bool ready = true;
    for (guint i = 0; i < model->parents->len && progress->failed_model == NULL; i++) {
        const MbParent *parent = &g_array_index(model->parents, MbParent, i);
        const Progress *parent_step = g_hash_table_lookup(schedule->by_model, parent->model);
        if (parent_step != NULL) {
            progress->failed_model = parent_step->failed_model;
            ready &= parent_step->phase >=
                     (waits_for_whole(progress->step, parent, parent_step->step) ? OVER : BUILDING);
        }
    }
    return ready || progress->failed_model != NULL || schedule->stopped;
}

typedef struct {
    bool waits;
    const MbModel *blocker;
} Readiness;

static Readiness readiness_of(const MbSchedule *schedule, const Progress *progress, MbWindow window)
{
    const MbModel *model = progress->step->model;
    if (model->reads_this && progress->broken->len > 0) {
        return (Readiness){.blocker = model};
    }
    Readiness readiness = {0};
    mb_foreach (const MbParent, parent, model->parents) {
        const Progress *parent_step = g_hash_table_lookup(schedule->by_model, parent->model);
        if (parent_step == NULL) {
            continue;
        }
        MbWindow read = parent->by_window
                            ? mb_model_reads(model, parent->before, parent->after, window)
                            : MB_ALL_TIME;
        if (mb_windows_overlap(parent_step->broken, read)) {
            return (Readiness){.blocker = parent->model};
        }
        readiness.waits |= mb_windows_overlap(parent_step->pending, read);
    }
    return readiness;
}

/* Hands out the `count` places from `place` on. */
static MbTask start(Progress *progress, MbTaskKind kind, guint place, guint count,
                    const MbModel *blocker)
{
    for (guint i = place; i < place + count; i++) {
        progress->started[i] = true;
    }
    while (progress->next < progress->step->batches->len && progress->started[progress->next]) {
        progress->next++;
    }
    progress->under_way++;
    guint first = MIN(index_at(progress, place), index_at(progress, place + count - 1));
    return (MbTask){kind, progress->step, first, count, blocker};
}

/* A wider window all but surely changes the result of SQL that names its batch. So only the model's
 * own setting can ask for that, and not a flag that is meant for a whole run. */
static int most_coalesced(const MbSchedule *schedule, const MbModel *model)
{
    if (model->reads_this || (model->sql != NULL && model->sql->by_batch != NULL)) {
        return 1;
    }
    bool flag_applies = schedule->coalesce > 0 && (!model->names_batch || model->coalesce > 1);
    return flag_applies ? schedule->coalesce : model->coalesce;
}

/* Coalescing may be what made it differ, and would only do so again. */
static bool goes_alone(const Progress *progress, guint place)
{
    return !progress->step->by_ranges &&
           mb_step_batch(progress->step, index_at(progress, place))->differed;
}

/* How many places from `place` on are adjacent, ready, and allowed into one statement. */
static guint group_size(const MbSchedule *schedule, const Progress *progress, guint place)
{
    const MbModel *model = progress->step->model;
    int most = most_coalesced(schedule, model);
    guint limit = progress->step->batches->len - place;
    if (!progress->step->by_ranges) {
        limit = MIN((guint)most, limit);
    }
    guint count = 1;
    for (; count < limit && !progress->started[place + count]; count++) {
        MbWindow last = window_at(progress, place + count - 1);
        MbWindow next = window_at(progress, place + count);
        Readiness readiness = readiness_of(schedule, progress, next);
        if ((last.end != next.start && next.end != last.start) || readiness.waits ||
            readiness.blocker != NULL || goes_alone(progress, place) ||
            goes_alone(progress, place + count)) {
            break;
        }
    }
    return count;
}

static MbTask skip_the_rest(Progress *progress)
{
    guint end = progress->next;
    while (end < progress->step->batches->len && !progress->started[end]) {
        end++;
    }
    return start(progress, MB_TASK_SKIP, progress->next, end - progress->next,
                 progress->failed_model);
}

static bool next_batches(const MbSchedule *schedule, Progress *progress, MbTask *task)
{
    if (schedule->stopped || progress->failed_model != NULL) {
        *task = skip_the_rest(progress);
        return true;
    }
    bool in_order = !progress->step->model->concurrent_batches;
    if (in_order && progress->under_way > 0) {
        return false;
    }
    guint end = MIN(progress->next + (in_order ? 1 : LOOKAHEAD), progress->step->batches->len);
    for (guint place = progress->next; place < end; place++) {
        if (progress->started[place]) {
            continue;
        }
        Readiness readiness = readiness_of(schedule, progress, window_at(progress, place));
        if (readiness.blocker != NULL) {
            *task = start(progress, MB_TASK_SKIP, place, 1, readiness.blocker);
            return true;
        }
        if (!readiness.waits) {
            *task =
                start(progress, MB_TASK_BUILD, place, group_size(schedule, progress, place), NULL);
            return true;
        }
    }
    return false;
}

static bool next_in_step(const MbSchedule *schedule, Progress *progress, MbTask *task)
{
    if (progress->phase == PENDING && progress->under_way == 0 && may_start(schedule, progress)) {
        if (schedule->stopped || progress->failed_model != NULL) {
            *task = skip_the_rest(progress);
        } else if (progress->step->may_wait && !progress->is_checked) {
            progress->phase = CHECKING;
            *task = (MbTask){.kind = MB_TASK_CHECK, .step = progress->step};
        } else {
            progress->phase = PREPARING;
            *task = (MbTask){.kind = MB_TASK_PREPARE, .step = progress->step};
        }
        return true;
    }
    if (progress->phase != BUILDING) {
        return false;
    }
    if (progress->next < progress->step->batches->len) {
        return next_batches(schedule, progress, task);
    }
    if (progress->under_way > 0) {
        return false;
    }
    progress->phase = FINISHING;
    *task = (MbTask){.kind = MB_TASK_FINISH, .step = progress->step};
    return true;
}

bool mb_schedule_next(MbSchedule *schedule, MbTask *task)
{
    for (guint i = schedule->first_open; i < schedule->step_count; i++) {
        if (next_in_step(schedule, &schedule->steps[i], task)) {
            return true;
        }
    }
    return false;
}

bool mb_schedule_follow(MbSchedule *schedule, const MbTask *after, MbTask *task)
{
    Progress *progress = g_hash_table_lookup(schedule->by_model, after->step->model);
    guint place = progress->next;
    if (place == after->step->batches->len || !after->step->model->concurrent_batches) {
        return false;
    }
    Readiness readiness = readiness_of(schedule, progress, window_at(progress, place));
    if (readiness.waits || readiness.blocker != NULL) {
        return false;
    }
    *task = start(progress, MB_TASK_BUILD, place, group_size(schedule, progress, place), NULL);
    return true;
}

static void settle_batches(Progress *progress, const MbTask *task)
{
    for (guint i = task->first; i < task->first + task->count; i++) {
        const MbBatch *batch = mb_step_batch(progress->step, i);
        mb_windows_remove(progress->pending, batch->window);
        if ((batch->status != MB_BATCH_SUCCESS || batch->is_futile) && !mb_batch_is_kept(batch)) {
            mb_windows_add(progress->broken, batch->window);
        }
    }
    progress->under_way--;
}

/* No batch has started, so the places simply count the batches that are left. A batch that waits
 * holds no child here: the child's own check finds it in the ledger. */
static void settle_check(Progress *progress)
{
    const MbStep *step = progress->step;
    progress->is_checked = true;
    mb_windows_remove(progress->pending, MB_ALL_TIME);
    mb_foreach (const MbBatch, batch, step->batches) {
        mb_windows_add(progress->pending, batch->window);
    }
    mb_foreach (const MbBatch, batch, step->unready) {
        if (batch->status == MB_BATCH_FAILED) {
            mb_windows_add(progress->broken, batch->window);
        }
    }
}

void mb_schedule_done(MbSchedule *schedule, const MbTask *task)
{
    const MbStep *step = task->step;
    Progress *progress = g_hash_table_lookup(schedule->by_model, step->model);
    if (task->count > 0) {
        settle_batches(progress, task);
    } else if (task->kind == MB_TASK_CHECK) {
        settle_check(progress);
    }
    /* A full refresh is all or nothing. */
    if (progress->failed_model == NULL && !schedule->stopped &&
        (step->error != NULL || (step->full_refresh && progress->broken->len > 0))) {
        progress->failed_model = step->model;
    }
    if (progress->phase == CHECKING) {
        progress->phase = step->batches->len > 0 ? PENDING : OVER;
    } else if (progress->phase != BUILDING) {
        progress->phase = task->kind == MB_TASK_PREPARE ? BUILDING : OVER;
    }
    while (schedule->first_open < schedule->step_count &&
           schedule->steps[schedule->first_open].phase == OVER) {
        schedule->first_open++;
    }
}

MbWindows *mb_schedule_ready(const MbSchedule *schedule, const MbStep *step)
{
    const Progress *progress = g_hash_table_lookup(schedule->by_model, step->model);
    MbWindows *ready = mb_windows_new();
    guint waiting = 0;
    for (guint place = 0; place < step->batches->len && waiting <= LOOKAHEAD; place++) {
        MbWindow window = window_at(progress, place);
        if (!mb_windows_overlap(progress->pending, window)) {
            continue;
        }
        if (readiness_of(schedule, progress, window).waits) {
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
    return schedule->first_open == schedule->step_count;
}
