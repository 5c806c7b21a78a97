/* Strips and calendars for a terminal. No line is wider than the status's columns. */
#include "mbplan/report/status.h"

#include "mbplan/base/text.h"
#include "mbplan/plan/calendar.h"
#include "mbplan/plan/gaps/basis.h"
#include "mbplan/report/diff.h"
#include "mbplan/report/gaps.h"
#include "mbplan/report/words.h"

#include <string.h>

enum {
    GUTTER = 2,
    DATE_WIDTH = sizeof "2025-03-04" - 1,
    MONTH_WIDTH = sizeof "2025-03" - 1,
    RECENT_MONTHS = 12,
    RECENT_DAYS = 14,
};

typedef struct {
    const MbPage *page;
    const MbStatus *status;
    int column;               /* How much of the line flowing text has taken. */
    bool drew[MB_MARK_COUNT]; /* So that the legend explains only what is there. */
    bool drew_earlier;
} Canvas;

/* Adds `words` to the line, after `space` columns, or starts the next line with them. */
static void flow(Canvas *canvas, int space, MbTone tone, const char *words)
{
    int width = mb_page_width(words);
    if (canvas->column > 0 && canvas->column + space + width > canvas->status->columns) {
        mb_page_newline(canvas->page);
        canvas->column = 0;
    }
    space = canvas->column > 0 ? space : 0;
    mb_page_space(canvas->page, space);
    mb_page_put(canvas->page, tone, words);
    canvas->column += space + width;
}

static void end_line(Canvas *canvas)
{
    mb_page_newline(canvas->page);
    canvas->column = 0;
}

/* Names tend to differ at their ends, so a long one loses its middle. */
static char *shorten(const char *name, int width)
{
    g_autofree char *whole = mb_text_one_line(name);
    glong length = g_utf8_strlen(whole, -1);
    char *shown = g_strdup(whole);
    for (glong kept = MIN(length, width); mb_page_width(shown) > width; kept--) {
        g_autofree char *head = g_utf8_substring(whole, 0, kept / 2);
        g_free(shown);
        shown =
            g_strconcat(head, "..", g_utf8_offset_to_pointer(whole, length - (kept + 1) / 2), NULL);
    }
    return shown;
}

G_GNUC_PRINTF(3, 4)
static void paragraph(Canvas *canvas, MbTone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word != NULL; word++) {
        g_autofree char *shown = shorten(*word, canvas->status->columns);
        flow(canvas, 1, tone, shown);
    }
    end_line(canvas);
}

static MbTone tone_of(MbMark mark)
{
    if (mb_mark_is_gap(mark)) {
        return mark >= MB_MARK_MISSING ? MB_TONE_BAD : MB_TONE_WARY;
    }
    return mark == MB_MARK_DONE ? MB_TONE_GOOD : MB_TONE_PLAIN;
}

/* Draws each mark in `pitch` columns. */
static void draw(Canvas *canvas, const MbMark *marks, int count, int pitch)
{
    for (int i = 0; i < count;) {
        MbMark mark = marks[i];
        g_autoptr(GString) run = g_string_new(NULL);
        for (; i < count && marks[i] == mark; i++) {
            g_string_append_printf(run, "%*c", pitch, mb_mark_sign(mark));
        }
        mb_page_put(canvas->page, tone_of(mark), run->str);
        canvas->drew[mark] = true;
    }
}

static void print_legend(Canvas *canvas)
{
    bool has_gaps = false;
    for (MbMark mark = MB_MARK_NONE + 1; mark < MB_MARK_COUNT; mark++) {
        if (!canvas->drew[mark]) {
            continue;
        }
        if (mb_mark_is_gap(mark) && !has_gaps) {
            if (canvas->column > 0) {
                end_line(canvas);
            }
            flow(canvas, 0, MB_TONE_PLAIN, "Gaps:");
            has_gaps = true;
        }
        g_autofree char *entry = g_strdup_printf("%c %s", mb_mark_sign(mark), mb_mark_name(mark));
        flow(canvas, GUTTER, tone_of(mark), entry);
    }
    if (canvas->drew_earlier) {
        flow(canvas, GUTTER, MB_TONE_BAD, "< earlier gaps");
    }
    if (canvas->column > 0) {
        end_line(canvas);
    }
}

/* The days that `window` touches, both ends included. */
typedef struct {
    MbDay first, last;
} Days;

static Days days_of(const MbModel *model, MbWindow window)
{
    return (Days){mb_zone_day(model->grid.zone, window.start),
                  mb_zone_day(model->grid.zone, window.end - 1)};
}

static bool has_gap_before(const MbModel *model, const GArray *spans, MbDay day)
{
    MbWindow before = {MB_TIME_MIN, mb_calendar_days(model->grid.zone, day, 1).start};
    return mb_mark_is_gap(mb_calendar_cell(model, spans, before).mark);
}

/* The dates that all strips share. Each model reads them in its own zone. */
typedef struct {
    int name_width;
    int cells;
    MbDay first;
    int64_t days_each;
} Axis;

static Axis axis_of(const MbStatus *status)
{
    Axis axis = {.days_each = 1};
    Days all = {G_MAXINT64, G_MININT64};
    for (guint i = 0; i < status->survey->models->len; i++) {
        const MbModel *model = status->survey->models->pdata[i];
        axis.name_width = MAX(axis.name_width, mb_page_width(model->name));
        if (!mb_window_is_empty(status->windows[i])) {
            Days days = days_of(model, status->windows[i]);
            all = (Days){MIN(all.first, days.first), MAX(all.last, days.last)};
        }
    }
    axis.name_width = MIN(axis.name_width, status->columns / 3);
    if (all.last < all.first) {
        return axis;
    }
    int count_width = (int)strlen(mb_number(status->gaps->gaps->len).text) + (int)strlen(" gaps");
    int room = status->columns - axis.name_width - count_width - 2 * GUTTER;
    int64_t days = all.last - all.first + 1;
    if (status->has_start) {
        axis.days_each = (days + room - 1) / room;
    }
    axis.cells = (int)MIN((days + axis.days_each - 1) / axis.days_each, room);
    axis.first = status->has_start ? all.first : all.last + 1 - axis.cells;
    return axis;
}

/* Writes the date of every 14th cell, starting above that cell. */
static void print_axis(const Canvas *canvas, const Axis *axis)
{
    const int stride = 14;
    int padding = axis->name_width + GUTTER;
    for (int cell = 0; cell < axis->cells; cell += stride) {
        if (axis->name_width + GUTTER + cell + DATE_WIDTH <= canvas->status->columns) {
            mb_page_say(canvas->page, MB_TONE_FAINT, "%*s%s", padding, "",
                        mb_calendar_label(axis->first + cell * axis->days_each).text);
        }
        padding = stride - DATE_WIDTH;
    }
    mb_page_newline(canvas->page);
}

static void print_strip(Canvas *canvas, const Axis *axis, guint index, guint gaps)
{
    const MbPage *page = canvas->page;
    const MbModel *model = canvas->status->survey->models->pdata[index];
    g_autoptr(GArray) spans = mb_status_spans(canvas->status, index);
    g_autofree MbMark *marks = g_new(MbMark, (gsize)axis->cells);
    for (int i = 0; i < axis->cells; i++) {
        MbWindow days =
            mb_calendar_days(model->grid.zone, axis->first + i * axis->days_each, axis->days_each);
        marks[i] = mb_calendar_cell(model, spans, days).mark;
    }
    g_autofree char *name = shorten(model->name, axis->name_width);
    bool earlier = has_gap_before(model, spans, axis->first);
    canvas->drew_earlier |= earlier;
    mb_page_say(page, gaps > 0 ? MB_TONE_STRONG : MB_TONE_PLAIN, "%s%*s", name,
                axis->name_width - mb_page_width(name) + 1, "");
    mb_page_say(page, earlier ? MB_TONE_BAD : MB_TONE_PLAIN, "%c", earlier ? '<' : ' ');
    draw(canvas, marks, axis->cells, 1);
    mb_page_line(page, gaps > 0 ? MB_TONE_BAD : MB_TONE_GOOD, "%*s%s", GUTTER, "",
                 gaps > 0 ? mb_count(gaps, "gap", "gaps").text : "ok");
}

static void print_strips(Canvas *canvas)
{
    const GPtrArray *models = canvas->status->survey->models;
    MbSlice gaps = {0};
    Axis axis = axis_of(canvas->status);
    print_axis(canvas, &axis);
    for (guint i = 0; i < models->len; i++) {
        gaps = mb_slice_at(canvas->status->gaps->gaps, gaps.end, models->pdata[i]);
        print_strip(canvas, &axis, i, gaps.end - gaps.first);
    }
    end_line(canvas);
    paragraph(canvas, MB_TONE_FAINT, "Each character is the worst state of %s.",
              mb_count(axis.days_each, "day", "days").text);
}

/* Numbers every `step`th of `count` columns, which count from `first`. */
static void print_ruler(const Canvas *canvas, int indent, int first, int count, int pitch)
{
    int step = pitch >= 3 ? 1 : 3;
    for (int i = 0; i < count; i += step) {
        mb_page_say(canvas->page, MB_TONE_FAINT, "%*d", i == 0 ? indent + pitch : step * pitch,
                    first + i);
    }
    mb_page_newline(canvas->page);
}

static int pitch_of(const Canvas *canvas, int indent, int count)
{
    return MIN((canvas->status->columns - indent) / count, 3);
}

static void print_row(Canvas *canvas, const char *label, const MbMark *marks, int count, int pitch)
{
    while (count > 0 && marks[count - 1] == MB_MARK_NONE) {
        count--;
    }
    mb_page_say(canvas->page, MB_TONE_PLAIN, "%s%s", label, count > 0 ? " " : "");
    draw(canvas, marks, count, pitch);
    mb_page_newline(canvas->page);
}

/* A row for each day. It returns the first day shown. */
static MbDay print_hours(Canvas *canvas, const MbModel *model, const GArray *spans, Days days)
{
    MbMark marks[24] = {0};
    int pitch = pitch_of(canvas, DATE_WIDTH + 1, 24);
    MbDay first =
        canvas->status->has_start ? days.first : MAX(days.first, days.last + 1 - RECENT_DAYS);
    print_ruler(canvas, DATE_WIDTH + 1, 0, 24, pitch);
    for (MbDay day = first; day <= days.last; day++) {
        for (int hour = 0; hour < 24; hour++) {
            MbWindow window = mb_calendar_hour(model->grid.zone, day, hour);
            marks[hour] = mb_calendar_cell(model, spans, window).mark;
        }
        print_row(canvas, mb_calendar_label(day).text, marks, 24, pitch);
    }
    return first;
}

/* A row for each month. It returns the first day shown. */
static MbDay print_days(Canvas *canvas, const MbModel *model, const GArray *spans, Days days)
{
    MbMark marks[31] = {0};
    int pitch = pitch_of(canvas, MONTH_WIDTH + 1, 31);
    MbDay first = mb_calendar_month(canvas->status->has_start ? days.first : days.last);
    for (int shown = 1; shown < RECENT_MONTHS && first > days.first; shown++) {
        first = mb_calendar_month(first - 1);
    }
    print_ruler(canvas, MONTH_WIDTH + 1, 1, 31, pitch);
    for (MbDay month = first, next = 0; month <= days.last; month = next) {
        next = mb_calendar_month(month + 31);
        for (MbDay day = month; day < next; day++) {
            MbWindow window = mb_calendar_days(model->grid.zone, day, 1);
            marks[day - month] = mb_calendar_cell(model, spans, window).mark;
        }
        MbTimeText label = mb_calendar_label(month);
        label.text[MONTH_WIDTH] = '\0';
        print_row(canvas, label.text, marks, (int)(next - month), pitch);
    }
    return first;
}

static void print_calendar(Canvas *canvas)
{
    const MbModel *model = canvas->status->survey->models->pdata[0];
    MbWindow window = canvas->status->windows[0];
    g_autofree char *name = mb_words_model(model);
    if (mb_window_is_empty(window)) {
        paragraph(canvas, MB_TONE_STRONG, "%s: no batch is expected", name);
        return;
    }
    g_autofree char *batches = mb_words_batches(model, window);
    paragraph(canvas, MB_TONE_STRONG, "%s: %s", name, batches);
    end_line(canvas);
    g_autoptr(GArray) spans = mb_status_spans(canvas->status, 0);
    MbDay first = mb_grid_is_whole_days(&model->grid)
                      ? print_days(canvas, model, spans, days_of(model, window))
                      : print_hours(canvas, model, spans, days_of(model, window));
    end_line(canvas);
    if (has_gap_before(model, spans, first)) {
        MbTime oldest = g_array_index(canvas->status->gaps->gaps, MbGap, 0).window.start;
        paragraph(canvas, MB_TONE_WARY, "There are earlier gaps: add --start %s to see them.",
                  mb_calendar_label(mb_zone_day(model->grid.zone, oldest)).text);
    }
}

static void print_compared(Canvas *canvas)
{
    const MbSurvey *survey = canvas->status->survey;
    if (!mb_survey_has_compared(survey)) {
        return;
    }
    end_line(canvas);
    paragraph(canvas, MB_TONE_STRONG, "Compared with a rebuild:");
    mb_foreach_ptr (const MbModel, model, survey->models) {
        g_autofree char *extent =
            mb_compared_describe(mb_survey_compared(survey, model), survey->now);
        paragraph(canvas, MB_TONE_PLAIN, "%s: %s.", model->name, extent);
    }
    end_line(canvas);
}

static void print_verdict(Canvas *canvas)
{
    const GArray *gaps = canvas->status->gaps->gaps;
    const char *target = canvas->status->survey->project->target.name;
    int64_t batches = mb_gaps_tally(canvas->status->gaps).batches;
    int64_t in_doubt = mb_basis_of(canvas->status->survey, canvas->status->gaps).in_doubt;
    if (gaps->len == 0 && in_doubt > 0) {
        paragraph(canvas, MB_TONE_WARY,
                  "No gaps on target %s, but %s in doubt; 'mbplan gaps' has the notices.", target,
                  mb_count(in_doubt, "model is", "models are").text);
    } else if (gaps->len == 0) {
        paragraph(canvas, MB_TONE_GOOD, "No gaps on target %s.", target);
    } else {
        paragraph(canvas, MB_TONE_BAD, "%s (%s) on target %s; 'mbplan gaps' has the repairs.",
                  mb_count(gaps->len, "gap", "gaps").text,
                  mb_count(batches, "batch", "batches").text, target);
    }
}

void mb_status_print_text(const MbPage *page, const MbStatus *status)
{
    Canvas canvas = {.page = page, .status = status};
    if (status->survey->models->len == 1) {
        print_calendar(&canvas);
    } else if (status->survey->models->len > 1) {
        print_strips(&canvas);
    }
    print_legend(&canvas);
    print_compared(&canvas);
    print_verdict(&canvas);
}
