/* The ledger does not record why a batch went wrong, so causes are grouped by what they have in
 * common. The rules apply in this order, and a cause that is in a group already stays in it.
 *
 *   1. Models without any history are one group.
 *   2. So are causes of one kind that blame one table, whatever their times.
 *   3. So are causes of one kind at one time, if their details differ only in names and numbers.
 *   4. So are those with any details, if there are too many of them for chance.
 *   5. A failure in most models of an outage belongs to it, if the outage begins with it.
 *   6. What is left is grouped by its kind and its model. */
#include "groups.h"

#include <string.h>

enum {
    TOO_MANY_FOR_CHANCE = 4,
    SEVERAL = 3,
};

/* Each cause has one, and only that of the group's leader is kept up to date. */
typedef struct {
    guint size;
    MbWindow window; /* The leader's, drawn out to the end of those that began with it. */
} Group;

typedef struct {
    const GArray *causes;
    guint *leader_of;
    Group *groups;
} Grouping;

/* A cause that may be grouped with others of the same class and time. */
typedef struct {
    int64_t class; /* Only those of one class can be together. */
    int64_t batch; /* The usual length of its model's batches. */
    MbWindow window;
    guint cause;
} Candidate;

static const MbCause *cause_at(const Grouping *grouping, guint index)
{
    return &g_array_index(grouping->causes, MbCause, index);
}

static bool is_alone(const Grouping *grouping, guint cause)
{
    return grouping->leader_of[cause] == cause && grouping->groups[cause].size == 1;
}

static void join(const Grouping *grouping, guint cause, guint leader)
{
    grouping->leader_of[cause] = leader;
    grouping->groups[leader].size += grouping->groups[cause].size;
}

/* ---- One time ---- */

static int64_t usual_batch_length(const MbModel *model)
{
    MbLength unit = mb_unit_length(model->grid.size.unit);
    return (unit.microseconds + unit.months * 31 * MB_DAY) * model->grid.size.count;
}

/* One outage leaves different windows in different models, since their batch sizes, zones and
 * lookbacks differ. But in each, the first batch to be missed is the one that fell due when the
 * runs stopped. A long batch is still due if the runs stop within a day after its end, since the
 * run that finishes it may be a nightly one. */
static bool began_together(const Candidate *leader, MbWindow group, const Candidate *candidate)
{
    MbWindow window = candidate->window;
    if (leader->batch == candidate->batch) {
        return mb_window_overlaps(group, window) &&
               ABS(group.start - window.start) <= candidate->batch + candidate->batch / 12;
    }
    MbTime due = window.start + candidate->batch;
    return group.start >= window.start - candidate->batch &&
           group.start < due + MIN(candidate->batch, MB_DAY) && group.end >= due - MB_HOUR;
}

/* As when a part of an outage has been repaired. A model that has been off for months overlaps
 * every hole of that time, but shares too little with any of them. */
static bool share_much_time(MbWindow a, MbWindow b)
{
    int64_t shared = mb_window_length(mb_window_intersect(a, b));
    return shared >= MIN(mb_window_length(a), mb_window_length(b)) / 2 &&
           shared >= MAX(mb_window_length(a), mb_window_length(b)) / 5;
}

/* Joins the largest group that suits it among `leaders`, which are pointers to Candidate, and drops
 * from those the ones that ended too early for any later candidate. */
static bool join_by_time(const Grouping *grouping, GPtrArray *leaders, const Candidate *candidate)
{
    const Candidate *best = NULL;
    for (guint i = leaders->len; i-- > 0;) {
        const Candidate *leader = leaders->pdata[i];
        const Group *group = &grouping->groups[leader->cause];
        if (group->window.end < candidate->window.start) {
            g_ptr_array_remove_index(leaders, i);
        } else if ((best == NULL || group->size > grouping->groups[best->cause].size) &&
                   (began_together(leader, group->window, candidate) ||
                    share_much_time(group->window, candidate->window))) {
            best = leader;
        }
    }
    if (best != NULL) {
        Group *group = &grouping->groups[best->cause];
        if (best->batch == candidate->batch && began_together(best, group->window, candidate)) {
            group->window.end = MAX(group->window.end, candidate->window.end);
        }
        join(grouping, candidate->cause, best->cause);
    }
    return best != NULL;
}

static int by_start(const void *a, const void *b)
{
    return mb_compare((*(const Candidate *const *)a)->window.start,
                      (*(const Candidate *const *)b)->window.start);
}

/* Goes through candidates of one class and one batch length, in time order. `leaders` has the
 * groups of shorter batches, and gets the new ones. */
static void sweep(const Grouping *grouping, Candidate *candidates, guint count, GPtrArray *leaders)
{
    g_autoptr(GPtrArray) near = g_ptr_array_new();
    g_ptr_array_sort(leaders, by_start);
    guint earlier = leaders->len;
    for (guint i = 0, next = 0; i < count; i++) {
        MbTime horizon = candidates[i].window.start + 2 * candidates[i].batch;
        while (next < earlier && ((Candidate *)leaders->pdata[next])->window.start < horizon) {
            g_ptr_array_add(near, leaders->pdata[next++]);
        }
        if (!join_by_time(grouping, near, &candidates[i])) {
            g_ptr_array_add(near, &candidates[i]);
            g_ptr_array_add(leaders, &candidates[i]);
        }
    }
}

static int by_class_batch_and_time(const void *a, const void *b)
{
    const Candidate *x = a;
    const Candidate *y = b;
    return x->class != y->class                 ? mb_compare(x->class, y->class)
           : x->batch != y->batch               ? mb_compare(x->batch, y->batch)
           : x->window.start != y->window.start ? mb_compare(x->window.start, y->window.start)
                                                : mb_compare(y->window.end, x->window.end);
}

/* Short batches go first, because they show best when something happened. */
static void sweep_all(const Grouping *grouping, GArray *candidates)
{
    g_array_sort(candidates, by_class_batch_and_time);
    Candidate *all = (Candidate *)(void *)candidates->data;
    g_autoptr(GPtrArray) leaders = g_ptr_array_new();
    for (guint first = 0, end = 0; first < candidates->len; first = end) {
        while (end < candidates->len && all[end].class == all[first].class &&
               all[end].batch == all[first].batch) {
            end++;
        }
        if (first > 0 && all[first - 1].class != all[first].class) {
            g_ptr_array_set_size(leaders, 0);
        }
        sweep(grouping, &all[first], end - first, leaders);
    }
}

static void dissolve_small_groups(const Grouping *grouping, const GArray *candidates, guint least)
{
    mb_foreach (const Candidate, candidate, candidates) {
        if (grouping->groups[grouping->leader_of[candidate->cause]].size < least) {
            grouping->leader_of[candidate->cause] = candidate->cause;
            grouping->groups[candidate->cause] = (Group){1, candidate->window};
        }
    }
}

static void group_by_time(const Grouping *grouping, int64_t (*class_of)(const MbCause *cause),
                          guint least)
{
    g_autoptr(GArray) candidates =
        g_array_sized_new(FALSE, FALSE, sizeof(Candidate), grouping->causes->len);
    for (guint i = 0; i < grouping->causes->len; i++) {
        const MbCause *cause = cause_at(grouping, i);
        if (is_alone(grouping, i)) {
            Candidate candidate = {class_of(cause), usual_batch_length(cause->gap->model),
                                   cause->window, i};
            g_array_append_val(candidates, candidate);
        }
    }
    sweep_all(grouping, candidates);
    dissolve_small_groups(grouping, candidates, least);
}

static int64_t kind_alone(const MbCause *cause)
{
    return cause->kind;
}

static bool is_word_at(const char *text, const char *at, const char *word)
{
    return g_str_has_prefix(at, word) && (at == text || !g_ascii_isalnum(at[-1])) &&
           !g_ascii_isalnum(at[strlen(word)]);
}

/* "orders: timeout after 31 s" and "refunds: timeout after 30 s" are the same complaint. */
static int64_t kind_and_detail(const MbCause *cause)
{
    const char *name = cause->gap->model->name;
    const char *detail = cause->kind != MB_STATE_MISSING ? cause->gap->detail : "";
    guint32 hash = 0;
    for (const char *at = detail; *at != '\0' && !g_str_equal(at, MB_GAP_HAS_OTHER_DETAILS); at++) {
        if (is_word_at(detail, at, name)) {
            at += strlen(name) - 1;
        } else if (!g_ascii_isdigit(*at) && *at != ',') {
            hash = hash * 33 + (guchar)*at;
        }
    }
    return (int64_t)hash * MB_STATE_COUNT + cause->kind;
}

/* ---- The other rules ---- */

static void group_without_history(const Grouping *grouping, const MbSurvey *survey)
{
    guint leader = G_MAXUINT;
    for (guint i = 0; i < grouping->causes->len; i++) {
        if (mb_survey_coverage(survey, cause_at(grouping, i)->gap->model)->has_history) {
            continue;
        }
        if (leader == G_MAXUINT) {
            leader = i;
            grouping->groups[i].size = 0; /* So that it is not alone, even if it stays so. */
        } else {
            grouping->leader_of[i] = leader;
        }
    }
}

static bool leads_several(const Grouping *grouping, guint cause, MbState kind)
{
    return cause_at(grouping, cause)->kind == kind && grouping->leader_of[cause] == cause &&
           grouping->groups[cause].size >= SEVERAL;
}

static void join_outage(const Grouping *grouping, guint failure)
{
    MbWindow failed = grouping->groups[failure].window;
    int64_t batch = MAX(usual_batch_length(cause_at(grouping, failure)->gap->model), MB_DAY);
    for (guint i = 0; i < grouping->causes->len && grouping->leader_of[failure] == failure; i++) {
        MbWindow outage = grouping->groups[i].window;
        if (leads_several(grouping, i, MB_STATE_MISSING) && outage.start <= failed.end &&
            failed.start <= outage.start + batch && failed.start < outage.end &&
            2 * grouping->groups[failure].size >= grouping->groups[i].size) {
            join(grouping, failure, i);
        }
    }
}

static const char *blamed_table(const MbCause *cause)
{
    return cause->input;
}

static const char *own_model(const MbCause *cause)
{
    return cause->gap->model->name;
}

/* A cause whose name is NULL stays alone. */
static void group_by_name(const Grouping *grouping, const char *(*name_of)(const MbCause *cause))
{
    g_autoptr(GHashTable) leaders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < grouping->causes->len; i++) {
        const MbCause *cause = cause_at(grouping, i);
        if (!is_alone(grouping, i) || name_of(cause) == NULL) {
            continue;
        }
        char *key = g_strconcat(mb_state_name(cause->kind), " ", name_of(cause), NULL);
        const guint *leader = g_hash_table_lookup(leaders, key);
        if (leader != NULL) {
            join(grouping, i, *leader);
            g_free(key);
        } else {
            g_hash_table_insert(leaders, key, &grouping->leader_of[i]);
        }
    }
}

guint *mb_causes_group(const MbSurvey *survey, const GArray *causes)
{
    g_autofree Group *groups = g_new(Group, causes->len);
    Grouping grouping = {causes, g_new(guint, causes->len), groups};
    for (guint i = 0; i < causes->len; i++) {
        grouping.leader_of[i] = i;
        groups[i] = (Group){1, cause_at(&grouping, i)->window};
    }
    group_without_history(&grouping, survey);
    group_by_name(&grouping, blamed_table);
    group_by_time(&grouping, kind_and_detail, 2);
    group_by_time(&grouping, kind_alone, TOO_MANY_FOR_CHANCE);
    for (guint i = 0; i < causes->len; i++) {
        if (leads_several(&grouping, i, MB_STATE_FAILED)) {
            join_outage(&grouping, i);
        }
    }
    group_by_name(&grouping, own_model);
    /* Only a failure's group can have joined another, so no leader is further off than this. */
    for (guint i = 0; i < causes->len; i++) {
        grouping.leader_of[i] = grouping.leader_of[grouping.leader_of[i]];
    }
    return grouping.leader_of;
}
