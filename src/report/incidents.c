#include "mbplan/report/incidents.h"

#include "mbplan/base/text.h"
#include "mbplan/report/gaps.h"

enum {
    LEAST_IN_OUTAGE = 3 /* Models. */
};

/* What is said of the one model in which an incident began, of several, and of a table to blame. */
static const struct {
    const char *one, *many, *input;
} predicates[MB_STATE_COUNT] = {
    [MB_STATE_MISSING] = {"was not built", .many = "were not built"},
    [MB_STATE_FAILED] = {"failed", .many = "failed"},
    [MB_STATE_LATE] = {"lacks late rows", "lack late rows", "had late rows"},
    [MB_STATE_STALE] = {"is stale", "are stale", "changed after it was read"},
    [MB_STATE_SHRUNK] = {"has rows that an input lost", "have rows that an input lost",
                         "lost rows"},
    [MB_STATE_EMPTY] = {"was built with no rows", .many = "were built with no rows"},
    [MB_STATE_DRIFTED] = {"no longer holds what was written",
                          .many = "no longer hold what was written"},
    [MB_STATE_DIFFERS] = {"differs from a rebuild", .many = "differ from a rebuild"},
    [MB_STATE_OUTDATED] = {"was edited after it was built",
                           .many = "were edited after they were built"},
    [MB_STATE_TEST_FAILED] = {"failed a test", .many = "failed a test"},
    [MB_STATE_WAITING] = {"has waited too long", .many = "have waited too long"},
};

static const char *const leads[] = {
    [MB_REPAIRS_ALL] = "To repair it",
    [MB_REPAIRS_SOME] = "To repair a part of it (the details say what the rest needs)",
    [MB_RUNS_TESTS] = "Once the rows are right, run the tests again",
    [MB_ADOPTS] = "Run what is new. If the tables exist, adopt them",
    [MB_SHOWS_GAPS] = "No backfill can be run unread. To see what it needs",
};

static char *what_happened(const MbIncident *incident)
{
    bool is_one = incident->origins == 1;
    MbPhrase models = mb_count(incident->origins, "model", "models");
    const char *subject = is_one ? incident->first->model->name : models.text;
    if (incident->lacks_history) {
        return g_strconcat(subject, is_one ? " has" : " have", " no history", NULL);
    }
    if (incident->cause == MB_STATE_MISSING && incident->origins >= LEAST_IN_OUTAGE) {
        return g_strdup("Outage");
    }
    if (incident->input != NULL && predicates[incident->cause].input != NULL) {
        return g_strconcat(incident->input, " ", predicates[incident->cause].input, NULL);
    }
    return g_strconcat(subject, " ",
                       is_one ? predicates[incident->cause].one : predicates[incident->cause].many,
                       NULL);
}

static char *title_of(const MbIncident *incident)
{
    const MbGrid *last_grid = &incident->last->model->grid;
    MbTimeText first =
        mb_grid_label(&incident->earliest->model->grid, incident->earliest->window.start);
    MbTimeText last =
        mb_grid_label(last_grid, mb_grid_floor(last_grid, incident->last->window.end - 1));
    g_autofree char *what = what_happened(incident);
    return g_str_equal(first.text, last.text)
               ? g_strdup_printf("%s, %s", what, first.text)
               : g_strdup_printf("%s, %s through %s", what, first.text, last.text);
}

static char *size_of(const MbIncident *incident)
{
    GString *text = g_string_new(mb_count(incident->batches, "batch", "batches").text);
    g_string_append_printf(text, " in %s", mb_count(incident->models, "model", "models").text);
    if (incident->origins < incident->models) {
        g_string_append_printf(text, ", %s of them downstream",
                               mb_number(incident->models - incident->origins).text);
    }
    return g_string_free(text, FALSE);
}

MbIncidentWords mb_incident_words(const MbOverview *overview, const MbIncident *incident)
{
    const MbGap *first = incident->first;
    MbIncidentWords words = {
        .title = title_of(incident),
        .size = size_of(incident),
        .cause = g_strdup_printf("%s %s (%s): %s", first->model->name,
                                 mb_grid_label(&first->model->grid, first->window.start).text,
                                 first->kind, first->detail),
    };
    words.command = mb_incident_command(overview->survey, overview->gaps, incident,
                                        overview->invocation, &words.action);
    words.lead = leads[words.action];
    return words;
}

void mb_incident_words_clear(MbIncidentWords *words)
{
    g_free(words->title);
    g_free(words->size);
    g_free(words->cause);
    g_free(words->command);
}

bool mb_overview_is_needed(const MbOverview *overview)
{
    return mb_gaps_tally(overview->gaps).models > 1;
}

static int worst_first(const void *a, const void *b)
{
    MbState x = *(const MbState *)a;
    MbState y = *(const MbState *)b;
    return mb_state_is_worse(y, x) - mb_state_is_worse(x, y);
}

const char **mb_incident_kinds(const MbGaps *gaps, const MbIncident *incident)
{
    bool has[MB_STATE_COUNT] = {0};
    MbState states[MB_STATE_COUNT];
    size_t count = 0;
    for (guint i = 0; i < incident->gap_count; i++) {
        MbState state = mb_incident_gap(gaps, incident, i)->state;
        if (!has[state]) {
            has[state] = true;
            states[count++] = state;
        }
    }
    qsort(states, count, sizeof states[0], worst_first);
    const char **kinds = g_new0(const char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        kinds[i] = mb_state_name(states[i]);
    }
    return kinds;
}
