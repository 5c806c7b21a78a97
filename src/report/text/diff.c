/* One model's part of a diff, as text. Its gaps and their repairs follow in gaps.c. */
#include "mbplan/report/diff.h"

#include "mbplan/base/text.h"
#include "mbplan/plan/range.h"
#include "mbplan/report/words.h"

#include <string.h>

enum {
    MOST_DIFFERENCES_LISTED = 20,
    LONGEST_VALUE = 100, /* In characters. */
};

/* In quotes, unless it is a number, so that NULL, '' and ' ' can be told apart. */
static void append_value(GString *text, const char *value)
{
    if (value == NULL || (value[0] != '\0' && value[strspn(value, "0123456789.-")] == '\0')) {
        g_string_append(text, value != NULL ? value : "NULL");
        return;
    }
    g_autofree char *valid = g_utf8_make_valid(value, -1);
    bool is_long = g_utf8_strlen(valid, -1) > LONGEST_VALUE;
    g_autofree char *shown = is_long ? g_utf8_substring(valid, 0, LONGEST_VALUE) : g_strdup(valid);
    g_string_append_printf(text, "'%s'%s", shown, is_long ? "..." : "");
}

/* "id = 7, total = 12". `only` may be NULL. */
static void append_values(GString *text, const MbDifferingRow *row, const GPtrArray *values,
                          GStrv only)
{
    const char *separator = "";
    for (guint i = 0; row->columns[i] != NULL; i++) {
        if (only == NULL || g_strv_contains((const char *const *)only, row->columns[i])) {
            g_string_append_printf(text, "%s%s = ", separator, row->columns[i]);
            append_value(text, values->pdata[i]);
            separator = ", ";
        }
    }
}

static void append_pair(GString *text, const MbDifferingRow *row)
{
    append_values(text, row, row->in_table, row->key);
    const char *separator = ":";
    for (guint i = 0; row->columns[i] != NULL; i++) {
        if (g_strcmp0(row->in_table->pdata[i], row->expected->pdata[i]) != 0) {
            g_string_append_printf(text, "%s %s is ", separator, row->columns[i]);
            append_value(text, row->in_table->pdata[i]);
            g_string_append(text, ", expected ");
            append_value(text, row->expected->pdata[i]);
            separator = ";";
        }
    }
}

static void append_single(GString *text, const MbDifferingRow *row)
{
    if (row->held + row->wanted == 1) {
        g_string_append(text, row->held == 1 ? "only in the table: " : "only expected:     ");
    } else {
        g_string_append_printf(text, "%s in the table, %s expected: ", mb_number(row->held).text,
                               mb_number(row->wanted).text);
    }
    append_values(text, row, row->in_table != NULL ? row->in_table : row->expected, NULL);
}

/* The rows of that batch, from `*next` on. */
static void print_rows(const MbPage *page, const GArray *rows, MbWindow batch, guint *next)
{
    for (; *next < rows->len; ++*next) {
        const MbDifferingRow *row = &g_array_index(rows, MbDifferingRow, *next);
        if (row->batch.start != batch.start) {
            return;
        }
        g_autoptr(GString) text = g_string_new(NULL);
        (row->in_table != NULL && row->expected != NULL ? append_pair : append_single)(text, row);
        mb_page_line(page, MB_TONE_FAINT, "    %s", text->str);
    }
}

/* A batch that has rows to show is listed, however many come before it. */
static void print_differences(const MbPage *page, const MbModelDiff *diff, MbTime now)
{
    const MbModel *model = diff->model;
    MbWindow in_reach = mb_model_regular_run(model, now, model->lookback);
    guint next_row = 0;
    guint listed = 0;
    mb_foreach (const MbDifference, difference, diff->differences) {
        if (listed >= MOST_DIFFERENCES_LISTED && next_row == diff->rows->len) {
            mb_page_line(page, MB_TONE_PLAIN, "  and %s more; --format json lists them all",
                         mb_number(diff->differences->len - listed).text);
            break;
        }
        g_autofree char *words = mb_difference_describe(difference);
        mb_page_say(page, MB_TONE_BAD, "  %s",
                    mb_grid_label(&model->grid, difference->window.start).text);
        mb_page_line(page, MB_TONE_PLAIN, "  %s%s", words,
                     mb_window_overlaps(in_reach, difference->window)
                         ? " (within reach of a regular run)"
                         : "");
        print_rows(page, diff->rows, difference->window, &next_row);
        listed++;
    }
}

void mb_diff_print_text(const MbPage *page, const MbModelDiff *diff, MbTime now)
{
    g_autofree char *name = mb_words_model(diff->model);
    g_autofree char *headline = mb_diff_headline(diff);
    mb_page_put(page, MB_TONE_STRONG, name);
    mb_page_line(page, MB_TONE_PLAIN, ": %s", headline);
    print_differences(page, diff, now);
    g_auto(GStrv) exceptions = mb_diff_exceptions(diff);
    for (GStrv exception = exceptions; *exception != NULL; exception++) {
        mb_page_line(page, MB_TONE_WARY, "  %s", *exception);
    }
}
