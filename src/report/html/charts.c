/* The data behind the HTML report's charts. What models have in common is written once:
 *
 *   marks    {name, sign, gap} for each MbMark
 *   reasons  the sentences that explain cells
 *   axes     lists of the labels of batches
 *   models   by the id of the card:
 *     days     [date, runs]: the calendar, from the first day of a week
 *     hours    [[date, runs], ...]: only where batches are shorter than a day
 *     batches  [axis, runs, rows]
 *
 * `runs` is run-length encoded, as triples in one flat list: a number of cells,
 * their mark and their reason. */
#include "slots.h"

#include "mbplan/plan/calendar.h"
#include "mbplan/plan/range.h"
#include "mbplan/report/document.h"

enum {
    WEEKS = 13,
    RECENT_DAYS = 7,  /* Shown by the hour. */
    EARLIER_DAYS = 7, /* With a gap, and shown by the hour too. */
};

/* A list that models refer to by index, so that each item is written once. */
typedef struct {
    json_t *items;
    json_t *indexes; /* By key. */
} Shared;

typedef struct {
    Shared reasons;
    Shared axes;
    const MbModel *model; /* These two change from model to model. */
    const GArray *spans;
} Charts;

/* Finds the index of the key's item. True if the key is new: the caller must then append that. */
static bool reserve(const Shared *shared, const char *key, json_int_t *index)
{
    const json_t *known = json_object_get(shared->indexes, key);
    if (known != NULL) {
        *index = json_integer_value(known);
        return false;
    }
    *index = (json_int_t)json_array_size(shared->items);
    json_object_set_new_nocheck(shared->indexes, key, json_integer(*index));
    return true;
}

static json_int_t reason_of(const Charts *charts, MbCell cell)
{
    g_autofree char *reason =
        cell.span != NULL ? mb_batch_span_explain(charts->model, cell.span) : g_strdup("");
    json_int_t index = 0;
    if (reserve(&charts->reasons, reason, &index)) {
        json_array_append_new(charts->reasons.items, mb_document_text(reason));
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

static json_t *chart_hours(const Charts *charts, MbDay first, MbDay last)
{
    const MbZone *zone = charts->model->grid.zone;
    json_t *rows = json_array();
    for (MbDay day = last; day >= first && json_array_size(rows) < RECENT_DAYS + EARLIER_DAYS;
         day--) {
        MbWindow whole = mb_calendar_days(zone, day, 1);
        MbMark worst = mb_calendar_cell(charts->model, charts->spans, whole).mark;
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
    json_t *labels = reserve(&charts->axes, key, &axis) ? json_array() : NULL;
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
        json_array_append_new(charts->axes.items, labels);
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
    MbDay last = mb_calendar_day(model->grid.zone, MIN(lifetime.end - 1, survey->now));
    MbDay first = mb_calendar_week(last, model->grid.week_start) - (MbDay)7 * (WEEKS - 1);
    json_t *object = json_pack("{s:o}", "days", chart_days(&charts, first, last));
    if (!mb_grid_is_whole_days(&model->grid)) {
        json_object_set_new(object, "hours", chart_hours(&charts, first, last));
    }
    if (volume != NULL) {
        json_object_set_new(object, "batches", chart_batches(&charts, volume));
    }
    return object;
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
    Charts charts = {.reasons = {json_array(), reasons}, .axes = {json_array(), axes}};
    fputs("{\"models\":{", file);
    for (guint i = 0; i < survey->models->len; i++) {
        charts.model = survey->models->pdata[i];
        const MbVolume *volume = nightly->volumes != NULL ? nightly->volumes->pdata[i] : NULL;
        fprintf(file, "%s\n\"m%u\"", i > 0 ? "," : "", charts.model->index);
        print_value(file, ":", chart_model(charts, survey, volume));
    }
    print_value(file, "},\n\"marks\":", describe_marks());
    print_value(file, ",\n\"reasons\":", charts.reasons.items);
    print_value(file, ",\n\"axes\":", charts.axes.items);
    fputc('}', file);
}
