/* Incidents: the gaps that share a cause or a time. Every gap is in exactly one. */
#pragma once

#include "mbplan/plan/commands/pasteable.h"
#include "mbplan/plan/gaps/gaps.h"

typedef struct {
    MbState cause;      /* MB_STATE_MISSING stands for every way of not being built. */
    bool lacks_history; /* The ledger knows nothing of its models. */
    const char *input;  /* The one table that is to blame, or NULL. */

    const guint *gaps; /* Indexes into MbGaps.gaps, in the order of that list. */
    guint gap_count;
    const MbGap *first;           /* Its first cause: a gap that no gap upstream explains. */
    const MbGap *earliest, *last; /* The gaps with its first batch and with its last. */

    MbWindow window;
    int64_t batches;
    guint models;
    guint origins; /* The models in which it began. The others are downstream of those. */
    bool is_new;   /* A report sets it, if any of the gaps is new. */
} MbIncident;

typedef struct {
    GArray *list; /* MbIncident, the largest first. */
    guint *gaps;  /* Private: what they point into. */
} MbIncidents;

/* It points into `gaps`. */
MbIncidents *mb_incidents_find(const MbSurvey *survey, const MbGaps *gaps);
void mb_incidents_free(MbIncidents *incidents);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbIncidents, mb_incidents_free)

static inline const MbGap *mb_incident_gap(const MbGaps *gaps, const MbIncident *incident,
                                           guint place)
{
    return &g_array_index(gaps->gaps, MbGap, incident->gaps[place]);
}

/* Its MbModel, in dependency order. */
GPtrArray *mb_incident_models(const MbGaps *gaps, const MbIncident *incident);

/* How many other models read its models' batches, directly or not. */
guint mb_incident_readers(const MbGaps *gaps, const MbIncident *incident);

/* What the command of an incident does. */
typedef enum {
    MB_REPAIRS_ALL,
    MB_REPAIRS_SOME, /* The other gaps need a decision, a wait or a command of their own. */
    MB_RUNS_TESTS,
    MB_ADOPTS,
    MB_SHOWS_GAPS, /* Every repair needs a decision or a wait. */
} MbIncidentAction;

typedef struct {
    char *text; /* The caller's to free. */
    MbIncidentAction action;
    bool bypasses_dbt; /* It has --direct, for the sake of only some of its models. */
} MbIncidentCommand;

/* The one command for the incident. It is never one of the decisions. */
MbIncidentCommand mb_incident_command(const MbSurvey *survey, const MbGaps *gaps,
                                      const MbIncident *incident, const MbInvocation *invocation);
