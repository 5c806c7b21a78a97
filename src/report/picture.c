/* Models whose rows would look the same share one, so that an outage of hundreds is a few lines. */
#include "mbplan/report/picture.h"

#include "mbplan/base/text.h"
#include "mbplan/plan/calendar.h"
#include "mbplan/report/gaps.h"

#include <string.h>

enum {
    LEAST_COLUMNS = 28,
    MOST_COLUMNS = 45,
    MOST_ROWS = 10,
};

typedef struct {
    MbDay first_day;
    int64_t days_each; /* In a column. */
    int columns;
} Axis;

typedef struct {
    const MbModel *model; /* The worst of those that it stands for. */
    int64_t models;
    char signs[MOST_COLUMNS + 1];
} Row;

typedef struct {
    Axis axis;
    Row rows[MOST_ROWS];
    guint row_count;
    int64_t left_out;         /* Models. */
    bool drew[MB_MARK_COUNT]; /* So that the legend explains only what is there. */
} Picture;

static int worst_first(const void *a, const void *b)
{
    const MbTrouble *x = a;
    const MbTrouble *y = b;
    return x->incidents != y->incidents ? mb_compare(y->incidents, x->incidents)
                                        : mb_compare(y->length, x->length);
}

/* By MbModel.index. */
static int64_t *count_incidents(const MbOverview *overview)
{
    int64_t *counts = g_new0(int64_t, overview->survey->project->models->len);
    mb_foreach (const MbIncident, incident, overview->incidents->list) {
        const MbModel *last = NULL;
        for (guint i = 0; i < incident->gap_count; i++) {
            const MbModel *model = mb_incident_gap(overview->gaps, incident, i)->model;
            counts[model->index] += model != last;
            last = model;
        }
    }
    return counts;
}

GArray *mb_picture_order(const MbOverview *overview)
{
    const MbGaps *gaps = overview->gaps;
    g_autofree int64_t *incidents = count_incidents(overview);
    GArray *troubles = g_array_new(FALSE, FALSE, sizeof(MbTrouble));
    const MbGap *all = (const MbGap *)(const void *)gaps->gaps->data;
    for (guint next = 0; next < gaps->gaps->len;) {
        const MbModel *model = all[next].model;
        MbTrouble trouble = {model, mb_slice_at(gaps->gaps, next, model), incidents[model->index],
                             0};
        for (; next < trouble.gaps.end; next++) {
            trouble.length += mb_window_length(all[next].window);
        }
        g_array_append_val(troubles, trouble);
    }
    g_array_sort(troubles, worst_first);
    return troubles;
}

/* It ends today, and reaches back to the oldest gap. */
static Axis axis_of(const MbSurvey *survey, const MbGaps *gaps, const GArray *troubles)
{
    MbDay first = INT64_MAX;
    MbDay last = INT64_MIN;
    mb_foreach (const MbTrouble, trouble, troubles) {
        const MbZone *zone = trouble->model->grid.zone;
        MbTime start = g_array_index(gaps->gaps, MbGap, trouble->gaps.first).window.start;
        first = MIN(first, mb_zone_day(zone, start));
        last = MAX(last, mb_zone_day(zone, survey->now));
    }
    int64_t days = MAX(last - first + 1, LEAST_COLUMNS);
    int64_t each = (days + MOST_COLUMNS - 1) / MOST_COLUMNS;
    int columns = (int)((days + each - 1) / each);
    return (Axis){last + 1 - columns * each, each, columns};
}

static int column_of(Axis axis, const MbZone *zone, MbTime time)
{
    int64_t column = (mb_zone_day(zone, time) - axis.first_day) / axis.days_each;
    return (int)CLAMP(column, 0, axis.columns - 1);
}

static void mark_columns(Axis axis, const MbGaps *gaps, const MbTrouble *trouble, MbMark *marks)
{
    const MbZone *zone = trouble->model->grid.zone;
    for (guint i = trouble->gaps.first; i < trouble->gaps.end; i++) {
        const MbGap *gap = &g_array_index(gaps->gaps, MbGap, i);
        int last = column_of(axis, zone, gap->window.end - 1);
        for (int column = column_of(axis, zone, gap->window.start); column <= last; column++) {
            marks[column] = MAX(marks[column], mb_mark_of_gap(gap->state));
        }
    }
}

static void add_model(Picture *picture, const MbGaps *gaps, const MbTrouble *trouble)
{
    MbMark marks[MOST_COLUMNS] = {MB_MARK_NONE};
    Row row = {trouble->model, .models = 1};
    mark_columns(picture->axis, gaps, trouble, marks);
    for (int i = 0; i < picture->axis.columns; i++) {
        row.signs[i] = (char)(marks[i] != MB_MARK_NONE ? mb_mark_sign(marks[i]) : '.');
    }
    for (guint i = 0; i < picture->row_count; i++) {
        if (g_str_equal(picture->rows[i].signs, row.signs)) {
            picture->rows[i].models++;
            return;
        }
    }
    if (picture->row_count == MOST_ROWS) {
        picture->left_out++;
        return;
    }
    picture->rows[picture->row_count++] = row;
    for (int i = 0; i < picture->axis.columns; i++) {
        picture->drew[marks[i]] = true;
    }
}

static char *dates_of(Axis axis)
{
    MbTimeText first = mb_calendar_label(axis.first_day);
    MbTimeText last = mb_calendar_label(axis.first_day + axis.columns * axis.days_each - 1);
    return g_strdup_printf("%s%*s", first.text, axis.columns - (int)strlen(first.text), last.text);
}

static char *legend_of(const Picture *picture)
{
    GString *legend = g_string_new(". no gap");
    for (MbMark mark = MB_MARK_NONE + 1; mark < MB_MARK_COUNT; mark++) {
        if (picture->drew[mark]) {
            g_string_append_printf(legend, "  %c %s", mb_mark_sign(mark), mb_mark_name(mark));
        }
    }
    return g_string_free(legend, FALSE);
}

/* A name follows its signs, so that a long one moves nothing else. */
static GStrv draw(const Picture *picture, int64_t without_gaps)
{
    GPtrArray *lines = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    int columns = picture->axis.columns;
    g_ptr_array_add(lines, dates_of(picture->axis));
    for (const Row *row = picture->rows; row < picture->rows + picture->row_count; row++) {
        g_ptr_array_add(lines,
                        row->models == 1
                            ? g_strdup_printf("%s  %s", row->signs, row->model->name)
                            : g_strdup_printf("%s  %s and %s more", row->signs, row->model->name,
                                              mb_number(row->models - 1).text));
    }
    if (picture->left_out > 0) {
        MbPhrase models = mb_count(picture->left_out, "more model", "more models");
        g_ptr_array_add(lines,
                        g_strdup_printf("%-*s  %s with gaps", columns, "(not drawn)", models.text));
    }
    if (without_gaps > 0) {
        g_autofree char *dots = g_strnfill((gsize)columns, '.');
        MbPhrase models = mb_count(without_gaps, "other model", "other models");
        g_ptr_array_add(lines, g_strdup_printf("%s  %s", dots, models.text));
    }
    g_ptr_array_add(lines, legend_of(picture));
    return (GStrv)g_ptr_array_free(lines, FALSE);
}

GStrv mb_picture_lines(const MbOverview *overview, char **caption)
{
    const MbSurvey *survey = overview->survey;
    const MbGaps *gaps = overview->gaps;
    g_autoptr(GArray) troubles = mb_picture_order(overview);
    Picture picture = {.axis = axis_of(survey, gaps, troubles)};
    mb_foreach (const MbTrouble, trouble, troubles) {
        add_model(&picture, gaps, trouble);
    }
    *caption = picture.axis.days_each == 1
                   ? g_strdup("Models by day, worst first")
                   : g_strdup_printf("Models by day, worst first (%s to a column)",
                                     mb_count(picture.axis.days_each, "day", "days").text);
    return draw(&picture, survey->models->len - troubles->len);
}
