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

static const char *lead_of(const MbIncident *incident, const MbIncidentCommand *command)
{
    static const char *const leads[] = {
        [MB_REPAIRS_SOME] = "To repair a part of it (the details say what the rest needs)",
        [MB_RUNS_TESTS] = "Once the rows are right, run the tests again",
        [MB_ADOPTS] = "A new model needs a run. For tables that exist already",
        [MB_SHOWS_GAPS] = "This needs a decision, a wait or work elsewhere. To see the choices",
    };
    if (command->bypasses_dbt) {
        return command->action == MB_REPAIRS_ALL
                   ? "To repair it with dbt's compiled SQL, which runs no tests"
                   : "To repair a part of it with dbt's compiled SQL, which runs no tests";
    }
    bool would_recur = incident->cause == MB_STATE_FAILED || incident->cause == MB_STATE_EMPTY;
    return command->action == MB_REPAIRS_ALL && would_recur ? "Once the cause is fixed"
                                                            : leads[command->action];
}

static bool is_outage(const MbIncident *incident)
{
    return incident->cause == MB_STATE_MISSING && !incident->lacks_history &&
           incident->origins >= LEAST_IN_OUTAGE;
}

static char *what_happened(const MbIncident *incident)
{
    bool is_one = incident->origins == 1;
    MbPhrase models = mb_count(incident->origins, "model", "models");
    const char *subject = is_one ? incident->first->model->name : models.text;
    if (incident->lacks_history) {
        return g_strconcat(subject, is_one ? " has" : " have", " no history", NULL);
    }
    if (is_outage(incident)) {
        return g_strdup("Outage");
    }
    if (incident->input != NULL && predicates[incident->cause].input != NULL) {
        return g_strconcat(incident->input, " ", predicates[incident->cause].input, NULL);
    }
    return g_strconcat(subject, " ",
                       is_one ? predicates[incident->cause].one : predicates[incident->cause].many,
                       NULL);
}

static MbTimeText label_in(const MbZone *zone, const MbGap *gap, MbTime time)
{
    MbGrid grid = gap->model->grid;
    grid.zone = zone;
    return mb_grid_label(&grid, mb_grid_floor(&grid, time));
}

/* The dates are in the zone of the first and the last batch, or in UTC if those have two. */
static char *title_of(const MbIncident *incident)
{
    const MbZone *own = incident->earliest->model->grid.zone;
    const MbZone *zone = own == incident->last->model->grid.zone ? own : mb_zone_utc();
    MbTimeText first = label_in(zone, incident->earliest, incident->earliest->window.start);
    MbTimeText last = label_in(zone, incident->last, incident->last->window.end - 1);
    g_autofree char *what = what_happened(incident);
    GString *title = g_string_new(what);
    g_string_append_printf(title, ", %s", first.text);
    if (!g_str_equal(first.text, last.text)) {
        g_string_append_printf(title, " through %s", last.text);
    }
    if (zone != mb_zone_utc()) {
        g_string_append_printf(title, " (%s)", mb_zone_name(zone));
    }
    return g_string_free(title, FALSE);
}

static char *size_of(const MbGaps *gaps, const MbIncident *incident)
{
    GString *text = g_string_new(mb_count(incident->batches, "batch", "batches").text);
    guint readers = mb_incident_readers(gaps, incident);
    g_string_append_printf(text, " in %s", mb_count(incident->models, "model", "models").text);
    if (incident->origins < incident->models) {
        g_string_append_printf(text, ", %s of them downstream",
                               mb_number(incident->models - incident->origins).text);
    }
    if (readers > 0) {
        g_string_append_printf(text, ", read by %s more", mb_number(readers).text);
    }
    return g_string_free(text, FALSE);
}

/* The first model of an outage is not to blame for it, but shows when it began. */
static char *cause_of(const MbIncident *incident)
{
    const MbGap *first = incident->first;
    bool has_stopped = is_outage(incident) && first->state != MB_STATE_FAILED;
    return g_strdup_printf(
        "%s%s %s (%s): %s", has_stopped ? "runs stopped, as seen in " : "", first->model->name,
        mb_grid_label(&first->model->grid, first->window.start).text, first->kind, first->detail);
}

MbIncidentWords mb_incident_words(const MbOverview *overview, const MbIncident *incident)
{
    MbIncidentCommand command =
        mb_incident_command(overview->survey, overview->gaps, incident, overview->invocation);
    return (MbIncidentWords){
        .title = title_of(incident),
        .size = size_of(overview->gaps, incident),
        .cause = cause_of(incident),
        .lead = lead_of(incident, &command),
        .command = command.text,
        .repairs_all = command.action == MB_REPAIRS_ALL,
    };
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
