#include "mbplan/report/history.h"

#include "mbplan/base/text.h"
#include "mbplan/report/diff.h"
#include "mbplan/report/listing.h"
#include "mbplan/report/words.h"

static void print_left_out(const MbPage *page, guint count, const char *one, const char *many)
{
    if (count > 0) {
        mb_page_line(page, MB_TONE_FAINT,
                     "  (%s not shown: add --limit 0, or narrow with --start and --end)",
                     mb_count(count, one, many).text);
    }
}

static MbTone span_tone(const MbBatchSpan *span)
{
    if (span->is_gap) {
        return MB_TONE_BAD;
    }
    return span->state == MB_STATE_DONE ? MB_TONE_GOOD : MB_TONE_WARY;
}

static void print_spans(const MbPage *page, const MbHistory *history)
{
    const GArray *spans = history->spans;
    guint first = mb_history_first(history, spans->len);
    g_autoptr(MbListing) listing = mb_listing_new("llll");
    for (guint i = first; i < spans->len; i++) {
        const MbBatchSpan *span = &g_array_index(spans, MbBatchSpan, i);
        g_autofree char *range = mb_words_batches(history->model, span->window);
        g_autofree char *why = mb_batch_span_explain(history->model, span);
        mb_listing_put(listing, span_tone(span), mb_state_name(span->state));
        mb_listing_put(listing, MB_TONE_PLAIN, range);
        mb_listing_put(listing, MB_TONE_BAD, span->is_gap ? "gap" : "");
        mb_listing_put(listing, MB_TONE_PLAIN, why);
    }
    print_left_out(page, first, "earlier span", "earlier spans");
    mb_listing_print(listing, page, 2);
    if (spans->len == 0) {
        mb_page_line(page, MB_TONE_PLAIN, "  No batch is expected yet.");
    }
}

static void print_low_volumes(const MbPage *page, const MbHistory *history)
{
    mb_foreach (const MbNotice, notice, history->coverage->notices) {
        if (mb_history_shows_notice(history, notice)) {
            mb_page_line(page, MB_TONE_WARY, "  Low volume in %s: %s.",
                         mb_grid_label(&history->model->grid, notice->window.start).text,
                         notice->detail);
        }
    }
}

/* An entry keeps the window that it had, which may not be whole batches of today's size. */
static char *describe_window(const MbModel *model, MbWindow window)
{
    const MbGrid *grid = &model->grid;
    if (window.start == MB_TIME_MIN || window.end == MB_TIME_MAX) {
        return g_strdup("all");
    }
    if (mb_window_equal(window, mb_grid_batch(grid, window.start))) {
        return g_strdup(mb_grid_label(grid, window.start).text);
    }
    if (mb_window_equal(window, mb_grid_widen(grid, window))) {
        return mb_words_batches(model, window);
    }
    return g_strdup_printf("%s up to %s", mb_zone_format(grid->zone, window.start).text,
                           mb_zone_format(grid->zone, window.end).text);
}

static MbTone entry_tone(const MbEntry *entry)
{
    if (entry->status == MB_ENTRY_SUCCESS) {
        return MB_TONE_GOOD;
    }
    return entry->status == MB_ENTRY_FAILED || entry->status == MB_ENTRY_AUDIT_FAILED
               ? MB_TONE_BAD
               : MB_TONE_WARY;
}

static void list_entry(MbListing *listing, const MbModel *model, const MbEntry *entry)
{
    g_autofree char *window = describe_window(model, entry->window);
    mb_listing_put(listing, MB_TONE_PLAIN, mb_zone_format(model->grid.zone, entry->as_of).text);
    mb_listing_put(listing, MB_TONE_PLAIN, window);
    mb_listing_put(listing, entry_tone(entry), mb_entry_status_name(entry->status));
    mb_listing_put(listing, MB_TONE_PLAIN,
                   mb_entry_rows(entry) != MB_UNKNOWN ? mb_number(mb_entry_rows(entry)).text : "-");
    mb_listing_put(listing, MB_TONE_PLAIN,
                   entry->duration != MB_UNKNOWN ? mb_duration(entry->duration).text : "-");
    mb_listing_put(listing, MB_TONE_PLAIN, mb_origin_name(entry->origin));
    mb_listing_put(listing, MB_TONE_FAINT, entry->sql_hash != NULL ? entry->sql_hash : "-");
    if (entry->bytes_billed != MB_UNKNOWN) {
        g_autofree char *size =
            g_format_size_full((guint64)entry->bytes_billed, G_FORMAT_SIZE_IEC_UNITS);
        mb_listing_add(listing, MB_TONE_PLAIN, "%s billed", size);
    } else {
        mb_listing_put(listing, MB_TONE_PLAIN, NULL);
    }
    if (entry->note == NULL && entry->stray_rows > 0) {
        mb_listing_add(listing, MB_TONE_PLAIN, "%s left out",
                       mb_count(entry->stray_rows, "stray row", "stray rows").text);
    } else {
        mb_listing_put(listing, MB_TONE_PLAIN, entry->note);
    }
}

static void print_entries(const MbPage *page, const MbHistory *history)
{
    static const char *const headings[] = {"as of", "batch",    "outcome", "rows", "took",
                                           "by",    "SQL hash", "",        ""};
    const GPtrArray *entries = history->entries;
    guint first = mb_history_first(history, entries->len);
    g_autoptr(MbListing) listing = mb_listing_new("lllrrllrl");
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++) {
        mb_listing_put(listing, MB_TONE_FAINT, headings[i]);
    }
    for (guint i = first; i < entries->len; i++) {
        list_entry(listing, history->model, entries->pdata[i]);
    }
    mb_page_line(page, MB_TONE_STRONG, "Attempts, newest last:");
    print_left_out(page, first, "earlier attempt", "earlier attempts");
    mb_listing_print(listing, page, 2);
}

void mb_history_print_text(const MbPage *page, const MbHistory *history, const char *target)
{
    g_autofree char *name = mb_words_model(history->model);
    mb_page_line(page, MB_TONE_STRONG, "%s on target %s:", name, target);
    print_spans(page, history);
    print_low_volumes(page, history);
    g_autofree char *extent = mb_compared_describe(
        mb_compared_of(history->model, history->coverage, history->now), history->now);
    mb_page_line(page, MB_TONE_PLAIN, "  Compared with a rebuild: %s.", extent);
    mb_page_newline(page);
    if (history->entries->len > 0) {
        print_entries(page, history);
    } else {
        mb_page_line(page, MB_TONE_PLAIN, "No attempt is recorded for these batches.");
    }
    if (history->advice != NULL) {
        mb_page_newline(page);
        mb_page_line(page, MB_TONE_WARY, "Advice: %s.", history->advice);
    }
}

void mb_recorded_print_text(const MbPage *page, const MbModel *model, const MbEntry *entry,
                            const char *target)
{
    g_autofree char *name = mb_words_model(model);
    g_autofree char *range = mb_words_batches(model, entry->window);
    mb_page_line(page, MB_TONE_PLAIN, "Recorded %s %s, as %s on target %s.", name, range,
                 mb_entry_status_name(entry->status), target);
}
