#include "mbplan/report/listing.h"

#include "mbplan/base/text.h"

#include <string.h>

enum {
    GUTTER = 2,
    USUAL_CELLS = 60,
    CHUNK_BYTES = 1000,
};

typedef struct {
    const char *text;
    int width;
    MbTone tone;
} Cell;

struct MbListing {
    const char *alignment;
    guint columns;
    int *widths;
    GArray *cells; /* Row by row. */
    GStringChunk *texts;
};

MbListing *mb_listing_new(const char *alignment)
{
    MbListing *listing = g_new0(MbListing, 1);
    listing->alignment = alignment;
    listing->columns = (guint)strlen(alignment);
    listing->widths = g_new0(int, listing->columns);
    listing->cells = g_array_sized_new(FALSE, FALSE, sizeof(Cell), USUAL_CELLS);
    listing->texts = g_string_chunk_new(CHUNK_BYTES);
    return listing;
}

void mb_listing_free(MbListing *listing)
{
    g_array_unref(listing->cells);
    g_string_chunk_free(listing->texts);
    g_free(listing->widths);
    g_free(listing);
}

void mb_listing_put(MbListing *listing, MbTone tone, const char *text)
{
    text = text != NULL ? text : "";
    g_autofree char *made_safe = mb_text_is_plain(text) ? NULL : mb_text_one_line(text);
    Cell cell = {
        .text = g_string_chunk_insert(listing->texts, made_safe != NULL ? made_safe : text),
        .width = made_safe != NULL ? mb_page_width(made_safe) : (int)strlen(text),
        .tone = tone,
    };
    int *widest = &listing->widths[listing->cells->len % listing->columns];
    *widest = MAX(*widest, cell.width);
    g_array_append_val(listing->cells, cell);
}

void mb_listing_add(MbListing *listing, MbTone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    mb_listing_put(listing, tone, text);
}

static void print_row(const MbListing *listing, const Cell *row, const MbPage *page, int indent)
{
    /* Spaces are written only once text follows them, so that no line ends in any. */
    int spaces = indent;
    for (guint column = 0; column < listing->columns; column++) {
        const Cell *cell = &row[column];
        if (listing->widths[column] == 0) {
            continue;
        }
        int slack = listing->widths[column] - cell->width;
        int before = listing->alignment[column] == 'r' ? slack : 0;
        spaces += before;
        if (cell->width > 0) {
            mb_page_space(page, spaces);
            mb_page_put_safe(page, cell->tone, cell->text);
            spaces = 0;
        }
        spaces += slack - before + GUTTER;
    }
    mb_page_newline(page);
}

void mb_listing_print(const MbListing *listing, const MbPage *page, int indent)
{
    for (guint first = 0; first < listing->cells->len; first += listing->columns) {
        print_row(listing, &g_array_index(listing->cells, Cell, first), page, indent);
    }
}
