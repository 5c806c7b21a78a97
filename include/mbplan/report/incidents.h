/* Incidents in words, which every format shares. */
#pragma once

#include "mbplan/plan/incidents/incidents.h"

/* All that is needed to tell of the incidents. */
typedef struct {
    const MbSurvey *survey;
    const MbGaps *gaps;
    const MbIncidents *incidents;
    const MbInvocation *invocation;
} MbOverview;

typedef struct {
    char *title;      /* "Outage, 2025-03-03 through 2025-03-06" */
    char *size;       /* "812 batches in 200 models" */
    char *cause;      /* "orders 2025-03-03 (partial): last read at ..." */
    const char *lead; /* Introduces the command. NULL if it simply repairs the incident. */
    char *command;
    bool repairs_all;
} MbIncidentWords;

MbIncidentWords mb_incident_words(const MbOverview *overview, const MbIncident *incident);
void mb_incident_words_clear(MbIncidentWords *words);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbIncidentWords, mb_incident_words_clear)

/* The kinds of its gaps, the worst first. The array is the caller's, and the strings are not. */
const char **mb_incident_kinds(const MbGaps *gaps, const MbIncident *incident);

/* Where all the gaps are in one model, its details say what the incidents would. */
bool mb_overview_is_needed(const MbOverview *overview);

/* Whether the one command for all the gaps adds anything to the commands of the incidents. */
static inline bool mb_overview_needs_repair_all(const MbOverview *overview)
{
    return overview->incidents->list->len > 1;
}
