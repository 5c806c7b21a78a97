/* The report as CSV: a row for each gap, notice and repair, for each model that a diff has
 * compared, and for each incident. */
#include "mbplan/report/nightly.h"

#include "mbplan/base/text.h"
#include "mbplan/report/diff.h"
#include "mbplan/run/builders.h"

#include <string.h>

/* A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first. */
static void put_cell(FILE *file, const char *text, char after)
{
    g_autofree char *line = mb_text_one_line(text != NULL ? text : "");
    char first = line[strspn(line, " ")];
    bool is_formula = first != '\0' && strchr("=+-@", first) != NULL;
    bool needs_quotes = is_formula || strpbrk(line, ",;\"") != NULL;
    g_autoptr(GString) cell = g_string_new(line);
    g_string_replace(cell, "\"", "\"\"", 0);
    const char *quote = needs_quotes ? "\"" : "";
    fprintf(file, "%s%s%s%s%c", quote, is_formula ? "'" : "", cell->str, quote, after);
}

static void put_row(FILE *file, const char *status, const MbGap *row, const MbGapAge *age,
                    const char *command)
{
    const MbGrid *grid = &row->model->grid;
    put_cell(file, row->model->name, ',');
    put_cell(file, row->kind, ',');
    fprintf(file, "%s,%s,%s,%s,%" G_GINT64_FORMAT ",%s,", status,
            mb_time_iso(row->window.start).text, mb_time_iso(row->window.end).text,
            mb_grid_label(grid, mb_grid_floor(grid, row->window.end - 1)).text, row->batches,
            age != NULL ? mb_time_iso(age->first_reported).text : "");
    put_cell(file, row->detail, ',');
    put_cell(file, command, '\n');
}

/* The repair of the gap, as far as the first backfill that meets it goes; or NULL. The gaps must
 * come in their order, and `next` starts at 0. */
static char *safe_command(const MbNightly *nightly, const MbGap *gap, guint *next)
{
    const GArray *backfills = nightly->report->gaps->backfills;
    for (; *next < backfills->len; ++*next) {
        MbProposal part = g_array_index(backfills, MbProposal, *next);
        if (part.batches.model->index > gap->model->index) {
            break;
        }
        if (part.batches.model == gap->model && part.batches.window.end > gap->window.start) {
            part.batches.window = mb_window_intersect(part.batches.window, gap->window);
            return mb_window_is_empty(part.batches.window)
                       ? NULL
                       : mb_builders_remedy(nightly->invocation, &part);
        }
    }
    return NULL;
}

/* The row reaches from the first batch that was compared to the last. */
static void put_compared(FILE *file, const MbSurvey *survey, const MbModel *model)
{
    const GArray *spans = mb_survey_coverage(survey, model)->compared;
    MbCompared compared = mb_survey_compared(survey, model);
    if (compared.compared == 0) {
        return;
    }
    MbWindow hull = {g_array_index(spans, MbComparedSpan, 0).window.start,
                     g_array_index(spans, MbComparedSpan, spans->len - 1).window.end};
    g_autofree char *extent = mb_compared_describe(compared, survey->now);
    put_row(file, "compared", &(MbGap){model, hull, compared.compared, .detail = extent}, NULL,
            NULL);
}

/* Its `model` is empty, so that no sum by model counts its batches a second time. */
static void put_incident(FILE *file, const MbOverview *overview, const MbIncident *incident)
{
    g_auto(MbIncidentWords) words = mb_incident_words(overview, incident);
    g_autofree const char **kinds = mb_incident_kinds(overview->gaps, incident);
    g_autofree char *joined = g_strjoinv(" ", (GStrv)kinds);
    g_autofree char *detail = g_strdup_printf("%s: %s%s. First cause: %s", words.title, words.size,
                                              incident->is_new ? " (new)" : "", words.cause);
    fprintf(file, ",%s,incident,%s,%s,,%" G_GINT64_FORMAT ",,", joined,
            mb_time_iso(incident->window.start).text, mb_time_iso(incident->window.end).text,
            incident->batches);
    put_cell(file, detail, ',');
    put_cell(file, words.command, '\n');
}

void mb_nightly_print_csv(const MbPage *page, const MbNightly *nightly)
{
    const MbReport *report = nightly->report;
    fputs("model,kind,status,start,end,last_batch,batches,first_reported,detail,command\n",
          page->file);
    for (guint i = 0, backfill = 0; i < report->gaps->gaps->len; i++) {
        const MbGap *gap = mb_report_gap(report, i);
        const MbGapAge *age = mb_report_age(report, i);
        g_autofree char *command = safe_command(nightly, gap, &backfill);
        put_row(page->file, age->is_new ? "new" : "open", gap, age, command);
    }
    mb_foreach (const MbProposal, decision, report->gaps->decisions) {
        const MbBatches *batches = &decision->batches;
        MbGap row = {batches->model, batches->window, batches->count, .detail = decision->why};
        g_autofree char *command = mb_builders_remedy(nightly->invocation, decision);
        put_row(page->file, "decision", &row, NULL, command);
    }
    for (guint i = 0; i < report->gaps->notices->len; i++) {
        put_row(page->file, "notice", &g_array_index(report->gaps->notices, MbGap, i), NULL, NULL);
    }
    mb_foreach (const MbBatches, batches, report->repaired) {
        MbGap row = {.model = batches->model, .window = batches->window, .batches = batches->count};
        put_row(page->file, "repaired", &row, NULL, NULL);
    }
    mb_foreach_ptr (const MbModel, model, report->survey->models) {
        put_compared(page->file, report->survey, model);
    }
    MbOverview overview = mb_nightly_overview(nightly);
    if (mb_overview_is_needed(&overview)) {
        mb_foreach (const MbIncident, incident, report->incidents->list) {
            put_incident(page->file, &overview, incident);
        }
    }
}
