/* The data behind the HTML report's charts. What models have in common is written once:
 *
 *   marks    {name, sign, gap} for each MbMark
 *   reasons  the sentences that explain cells
 *   axes     lists of the labels of batches
 *   today    the date on which the picture of all models ends
 *   worst    the ids of the cards of the models with gaps, worst first
 *   members  for each incident that the page lists, the ids of its models' cards
 *   models   by the id of the card:
 *     year     the picture's row: each mark's sign, after its number of days if that is over 1
 *     kinds    those of its gaps
 *     days     [date, runs]: the calendar, from the first day of a week
 *     hours    [[date, runs], ...]: only where batches are shorter than a day
 *     batches  [axis, runs, rows]
 *
 * `runs` is run-length encoded, as triples in one flat list: a number of cells,
 * their mark and their reason. */
#include "slots.h"

#include "html.h"
#include "mbplan/plan/calendar.h"
#include "mbplan/plan/range.h"
#include "mbplan/report/document.h"
#include "mbplan/report/picture.h"

#include <string.h>

enum {
    YEAR = 365,
    WEEKS = 13,
    RECENT_DAYS = 7,  /* Shown by the hour. */
    EARLIER_DAYS = 7, /* With a gap, and shown by the hour too. */

    LONGEST_REASON = 300,    /* Bytes. */
    ALL_MODELS = 350 * 1000, /* Bytes, shared out among the models, */
    LEAST_PER_MODEL = 1750,  /* unless that leaves each less than this. */
    ALL_REASONS = 60 * 1000, /* Bytes. The cells of later models get no new reason. */
};

/* A list that models refer to by index, so that each item is written once. */
typedef struct {
    json_t *items;
    json_t *indexes; /* By key. */
    size_t bytes;    /* Of the keys. */
} Shared;

typedef struct {
    Shared *reasons;
    Shared *axes;
    MbDay today;
    const MbModel *model; /* These two change from model to model. */
    const GArray *spans;
} Charts;

/* Finds the index of the key's item. True if the key is new: the caller must then append that. */
static bool reserve(Shared *shared, const char *key, json_int_t *index)
{
    const json_t *known = json_object_get(shared->indexes, key);
    if (known != NULL) {
        *index = json_integer_value(known);
        return false;
    }
    shared->bytes += strlen(key);
    *index = (json_int_t)json_array_size(shared->items);
    json_object_set_new_nocheck(shared->indexes, key, json_integer(*index));
    return true;
}

static json_int_t reason_of(const Charts *charts, MbCell cell)
{
    g_autofree char *whole =
        cell.span != NULL ? mb_batch_span_explain(charts->model, cell.span) : g_strdup("");
    g_autofree char *reason = mb_html_shorten(whole, LONGEST_REASON);
    if (charts->reasons->bytes > ALL_REASONS &&
        json_object_get(charts->reasons->indexes, reason) == NULL) {
        reason[0] = '\0';
    }
    json_int_t index = 0;
    if (reserve(charts->reasons, reason, &index)) {
        json_array_append_new(charts->reasons->items, mb_document_text(reason));
    }
    return index;
}

typedef struct {
    json_t *list;
    json_t *length; /* Of the last run, in the list; NULL before the first. */
    const MbBatchSpan *span;
} Runs;

static void add_cell(const Charts *charts, Runs *runs, MbWindow window)
{
    MbCell cell = mb_calendar_cell(charts->model, charts->spans, window);
    if (runs->length == NULL || cell.span != runs->span) {
        runs->length = json_integer(0);
        runs->span = cell.span;
        json_array_append_new(runs->list, runs->length);
        json_array_append_new(runs->list, json_integer(cell.mark));
        json_array_append_new(runs->list, json_integer(reason_of(charts, cell)));
    }
    json_integer_set(runs->length, json_integer_value(runs->length) + 1);
}

static json_t *chart_days(const Charts *charts, MbDay first, MbDay last)
{
    Runs runs = {.list = json_array()};
    for (MbDay day = first; day <= last; day++) {
        add_cell(charts, &runs, mb_calendar_days(charts->model->grid.zone, day, 1));
    }
    return json_pack("[s,o]", mb_calendar_label(first).text, runs.list);
}

static MbMark mark_on(const Charts *charts, MbDay day)
{
    MbWindow window = mb_calendar_days(charts->model->grid.zone, day, 1);
    return mb_calendar_cell(charts->model, charts->spans, window).mark;
}

static json_t *chart_year(const Charts *charts)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (MbDay first = charts->today - YEAR + 1, day = first; first <= charts->today; first = day) {
        MbMark mark = mark_on(charts, first);
        do {
            day++;
        } while (day <= charts->today && mark_on(charts, day) == mark);
        if (day - first > 1) {
            g_string_append_printf(text, "%d", (int)(day - first));
        }
        g_string_append_c(text, mb_mark_sign(mark));
    }
    return json_string(text->str);
}

/* For the filter, since a card may not list all of its gaps. */
static json_t *kinds_of_gaps(const Charts *charts)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bool has[MB_STATE_COUNT] = {0};
    mb_foreach (const MbBatchSpan, span, charts->spans) {
        if (span->is_gap && !has[span->state]) {
            has[span->state] = true;
            g_string_append_printf(text, " %s", mb_state_name(span->state));
        }
    }
    return json_string(text->str);
}

static json_t *chart_hours(const Charts *charts, MbDay first, MbDay last)
{
    const MbZone *zone = charts->model->grid.zone;
    json_t *rows = json_array();
    for (MbDay day = last; day >= first && json_array_size(rows) < RECENT_DAYS + EARLIER_DAYS;
         day--) {
        MbMark worst = mark_on(charts, day);
        if (worst == MB_MARK_NONE || (last - day >= RECENT_DAYS && !mb_mark_is_gap(worst))) {
            continue;
        }
        Runs runs = {.list = json_array()};
        for (int hour = 0; hour < 24; hour++) {
            add_cell(charts, &runs, mb_calendar_hour(zone, day, hour));
        }
        json_array_insert_new(rows, 0, json_pack("[s,o]", mb_calendar_label(day).text, runs.list));
    }
    return rows;
}

static json_t *chart_batches(const Charts *charts, const MbVolume *volume)
{
    const MbGrid *grid = &charts->model->grid;
    g_autofree char *key =
        g_strdup_printf("%s %s %s %u", mb_period_format(grid->size).text, mb_zone_name(grid->zone),
                        mb_time_iso(volume->window.start).text, volume->batches);
    json_int_t axis = 0;
    json_t *labels = reserve(charts->axes, key, &axis) ? json_array() : NULL;
    json_t *rows = json_array();
    Runs runs = {.list = json_array()};
    MbWindow batch = {.end = volume->window.start};
    for (guint i = 0; i < volume->batches; i++) {
        batch = mb_grid_batch(grid, batch.end);
        add_cell(charts, &runs, batch);
        json_array_append_new(rows, mb_document_count(volume->rows[i]));
        if (labels != NULL) {
            json_array_append_new(labels, json_string(mb_grid_label(grid, batch.start).text));
        }
    }
    if (labels != NULL) {
        json_array_append_new(charts->axes->items, labels);
    }
    return json_pack("[I,o,o]", axis, runs.list, rows);
}

static json_t *chart_model(Charts charts, const MbSurvey *survey, const MbVolume *volume)
{
    const MbModel *model = charts.model;
    MbWindow lifetime = mb_model_lifetime(model, survey->now);
    if (mb_window_is_empty(lifetime)) {
        return json_null();
    }
    g_autoptr(GArray) spans =
        mb_batch_spans(model, mb_survey_coverage(survey, model), lifetime, survey->now);
    charts.spans = spans;
    /* The rest of a month or a year that is still open has not happened yet. */
    MbDay last = mb_zone_day(model->grid.zone, MIN(lifetime.end - 1, survey->now));
    MbDay first = mb_calendar_week(last, model->grid.week_start) - (MbDay)7 * (WEEKS - 1);
    json_t *object = json_pack("{s:o, s:o, s:o}", "year", chart_year(&charts), "kinds",
                               kinds_of_gaps(&charts), "days", chart_days(&charts, first, last));
    if (!mb_grid_is_whole_days(&model->grid)) {
        json_object_set_new(object, "hours", chart_hours(&charts, first, last));
    }
    if (volume != NULL) {
        json_object_set_new(object, "batches", chart_batches(&charts, volume));
    }
    return object;
}

/* Takes the model's bytes out of `*room`, after dropping its finer charts if it is too large. */
static json_t *fit(json_t *model, size_t *room)
{
    static const char *const optional[] = {"hours", "batches"};
    size_t size = json_dumpb(model, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY);
    for (size_t i = 0; size > *room && i < G_N_ELEMENTS(optional); i++) {
        json_object_del(model, optional[i]);
        size = json_dumpb(model, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY);
    }
    *room -= MIN(size, *room);
    return model;
}

static json_t *describe_marks(void)
{
    json_t *marks = json_array();
    for (MbMark mark = 0; mark < MB_MARK_COUNT; mark++) {
        char sign[] = {mb_mark_sign(mark), '\0'};
        json_array_append_new(marks, json_pack("{s:s, s:s, s:b}", "name", mb_mark_name(mark),
                                               "sign", sign, "gap", mb_mark_is_gap(mark)));
    }
    return marks;
}

static json_t *card_id(const MbModel *model)
{
    return json_sprintf("m%u", model->index);
}

static json_t *list_worst(const MbNightly *nightly)
{
    MbOverview overview = mb_nightly_overview(nightly);
    g_autoptr(GArray) troubles = mb_picture_order(&overview);
    json_t *ids = json_array();
    mb_foreach (const MbTrouble, trouble, troubles) {
        json_array_append_new(ids, card_id(trouble->model));
    }
    return ids;
}

static json_t *list_members(const MbReport *report)
{
    const GArray *incidents = report->incidents->list;
    json_t *lists = json_array();
    for (guint i = 0; i < MIN(incidents->len, MB_HTML_MOST_INCIDENTS); i++) {
        g_autoptr(GPtrArray) models =
            mb_incident_models(report->gaps, &g_array_index(incidents, MbIncident, i));
        json_t *ids = json_array();
        mb_foreach_ptr (const MbModel, model, models) {
            json_array_append_new(ids, card_id(model));
        }
        json_array_append_new(lists, ids);
    }
    return lists;
}

/* Each model's days are those of its own zone, so the picture ends with the latest of their dates.
 */
static MbDay latest_date(const MbSurvey *survey)
{
    MbDay latest = mb_zone_day(mb_zone_utc(), survey->now) - 1;
    mb_foreach_ptr (const MbModel, model, survey->models) {
        latest = MAX(latest, mb_zone_day(model->grid.zone, survey->now));
    }
    return latest;
}

/* Consumes `value`. Only a "<" can end a script element, and JSON has those only in strings. */
static void print_value(FILE *file, const char *before, json_t *value)
{
    g_autofree char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    g_auto(GStrv) parts = g_strsplit(text, "<", -1);
    g_autofree char *escaped = g_strjoinv("\\u003c", parts);
    fprintf(file, "%s%s", before, escaped);
    json_decref(value);
}

void mb_html_charts(FILE *file, const MbNightly *nightly)
{
    const MbSurvey *survey = nightly->report->survey;
    json_auto_t *reasons = json_object();
    json_auto_t *axes = json_object();
    Charts charts = {&(Shared){json_array(), reasons, 0}, &(Shared){json_array(), axes, 0},
                     .today = latest_date(survey)};
    size_t room = 0;
    fputs("{\"models\":{", file);
    for (guint i = 0; i < survey->models->len; i++) {
        charts.model = survey->models->pdata[i];
        const MbVolume *volume = nightly->volumes != NULL ? nightly->volumes->pdata[i] : NULL;
        fprintf(file, "%s\n\"m%u\"", i > 0 ? "," : "", charts.model->index);
        room += MAX(ALL_MODELS / survey->models->len, LEAST_PER_MODEL);
        print_value(file, ":", fit(chart_model(charts, survey, volume), &room));
    }
    print_value(file, "},\n\"marks\":", describe_marks());
    print_value(file, ",\n\"reasons\":", charts.reasons->items);
    print_value(file, ",\n\"axes\":", charts.axes->items);
    print_value(file, ",\n\"today\":", json_string(mb_calendar_label(charts.today).text));
    print_value(file, ",\n\"worst\":", list_worst(nightly));
    print_value(file, ",\n\"members\":", list_members(nightly->report));
    fputc('}', file);
}
