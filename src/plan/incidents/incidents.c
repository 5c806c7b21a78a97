#include "mbplan/plan/incidents/incidents.h"

#include "groups.h"

/* Of batches of different lengths, the short ones tell best when something began and ended. */
static MbTime first_batch_end(const MbGap *gap)
{
    return gap->window.start + mb_window_length(gap->window) / gap->batches;
}

static MbTime last_batch_start(const MbGap *gap)
{
    return gap->window.end - mb_window_length(gap->window) / gap->batches;
}

/* A failure that began an outage says more about it than a batch that was never built. */
static bool is_better_first(const MbGap *gap, const MbGap *than)
{
    bool has_failed = gap->state == MB_STATE_FAILED;
    return has_failed != (than->state == MB_STATE_FAILED)
               ? has_failed
               : first_batch_end(gap) < first_batch_end(than);
}

static void describe(MbIncident *incident, const MbGaps *gaps, const GArray *causes,
                     const guint *cause_of)
{
    const MbModel *model = NULL;
    const MbModel *origin = NULL;
    for (guint i = 0; i < incident->gap_count; i++) {
        const MbGap *gap = mb_incident_gap(gaps, incident, i);
        const MbCause *cause = &g_array_index(causes, MbCause, cause_of[incident->gaps[i]]);
        incident->window = mb_window_hull(incident->window, gap->window);
        incident->batches += gap->batches;
        incident->models += gap->model != model;
        model = gap->model;
        if (incident->last == NULL || last_batch_start(gap) > last_batch_start(incident->last)) {
            incident->last = gap;
        }
        if (incident->earliest == NULL ||
            first_batch_end(gap) < first_batch_end(incident->earliest)) {
            incident->earliest = gap;
        }
        if (cause->gap->model != model) {
            continue;
        }
        incident->origins += model != origin;
        origin = model;
        incident->input = g_strcmp0(incident->input, cause->input) == 0 ? cause->input : NULL;
        if (incident->first == NULL || is_better_first(gap, incident->first)) {
            incident->first = gap;
        }
    }
}

static int largest_first(const void *a, const void *b)
{
    const MbIncident *x = a;
    const MbIncident *y = b;
    return x->models != y->models     ? mb_compare(y->models, x->models)
           : x->batches != y->batches ? mb_compare(y->batches, x->batches)
                                      : mb_compare(y->window.end, x->window.end);
}

/* Sorts the indexes of the gaps by their leaders. `ends` gets the end of each leader's part. */
static guint *sort_by_leader(guint gap_count, const guint *cause_of, const guint *leader_of,
                             guint cause_count, guint *ends)
{
    guint *sorted = g_new(guint, gap_count);
    for (guint i = 0; i < gap_count; i++) {
        ends[leader_of[cause_of[i]]]++;
    }
    for (guint i = 0, start = 0; i < cause_count; i++) {
        guint count = ends[i];
        ends[i] = start;
        start += count;
    }
    for (guint i = 0; i < gap_count; i++) {
        sorted[ends[leader_of[cause_of[i]]]++] = i;
    }
    return sorted;
}

MbIncidents *mb_incidents_find(const MbSurvey *survey, const MbGaps *gaps)
{
    g_autofree guint *cause_of = g_new0(guint, gaps->gaps->len);
    g_autoptr(GArray) causes = mb_causes_find(gaps, cause_of);
    g_autofree guint *leader_of = mb_causes_group(survey, causes);
    g_autofree guint *ends = g_new0(guint, causes->len);
    MbIncidents *incidents = g_new(MbIncidents, 1);
    incidents->gaps = sort_by_leader(gaps->gaps->len, cause_of, leader_of, causes->len, ends);
    incidents->list = g_array_new(FALSE, FALSE, sizeof(MbIncident));
    for (guint i = 0, start = 0; i < causes->len; start = ends[i++]) {
        const MbCause *leader = &g_array_index(causes, MbCause, i);
        if (ends[i] == start) {
            continue;
        }
        MbIncident incident = {
            .cause = leader->kind,
            .lacks_history = !mb_survey_coverage(survey, leader->gap->model)->has_history,
            .input = leader->input,
            .gaps = incidents->gaps + start,
            .gap_count = ends[i] - start,
        };
        describe(&incident, gaps, causes, cause_of);
        g_array_append_val(incidents->list, incident);
    }
    g_array_sort(incidents->list, largest_first);
    return incidents;
}

void mb_incidents_free(MbIncidents *incidents)
{
    g_array_unref(incidents->list);
    g_free(incidents->gaps);
    g_free(incidents);
}

GPtrArray *mb_incident_models(const MbGaps *gaps, const MbIncident *incident)
{
    GPtrArray *models = g_ptr_array_sized_new(incident->models);
    for (guint i = 0; i < incident->gap_count; i++) {
        const MbModel *model = mb_incident_gap(gaps, incident, i)->model;
        if (i == 0 || models->pdata[models->len - 1] != model) {
            g_ptr_array_add(models, (void *)model);
        }
    }
    return models;
}

guint mb_incident_readers(const MbGaps *gaps, const MbIncident *incident)
{
    g_autoptr(GPtrArray) reached = mb_incident_models(gaps, incident);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    mb_foreach_ptr (MbModel, model, reached) {
        g_hash_table_add(seen, model);
    }
    for (guint i = 0; i < reached->len; i++) {
        const MbModel *model = reached->pdata[i];
        mb_foreach_ptr (MbModel, child, model->children) {
            if (g_hash_table_add(seen, child)) {
                g_ptr_array_add(reached, child);
            }
        }
    }
    return reached->len - incident->models;
}
