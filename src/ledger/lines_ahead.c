#include "lines_ahead.h"

#include "mbplan/base/error.h"
#include "mbplan/base/limits.h"
#include "mbplan/base/text.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

/* Enough to dwarf the start of a thread, and few enough to stay in the processor's cache. */
enum {
    PAGE_LINES = 512,
    PAGE_BYTES = 128 << 10, /* A page ends with the line that reaches this. */
};

typedef struct {
    char text[PAGE_BYTES + MB_MAX_LINE_BYTES + 2]; /* Each line is followed by a NUL. */
    size_t starts[PAGE_LINES + 1];
    MbParsedLine lines[PAGE_LINES];
    guint count;
    atomic_uint claimed; /* Lines that some thread has begun to parse. */
} Page;

struct MbLinesAhead {
    FILE *in;
    bool is_at_end;
    int read_errno;
    Page *current, *next;
    guint served; /* Of the current page. */
    pthread_t helper;
    bool has_helper;
};

/* ---- Parsing ---- */

static json_t *parse_object(const char *text, size_t length, GError **error)
{
    json_error_t problem;
    json_t *line = json_loadb(text, length, JSON_REJECT_DUPLICATES, &problem);
    if (json_is_object(line)) {
        return line;
    }
    g_autofree char *cause = mb_text_one_line(line != NULL ? "it is a list" : problem.text);
    bool is_encoding = line == NULL && json_error_code(&problem) == json_error_invalid_utf8;
    json_decref(line);
    mb_fail(error, MB_ERROR_INPUT, "the line is not a JSON object (%s); %s", cause,
            is_encoding ? "save the file as UTF-8" : "write one whole object on each line");
    return NULL;
}

static void parse_line(const char *text, size_t length, MbParsedLine *line)
{
    /* On any line, since files get joined with cat. */
    size_t skipped = mb_text_mark_length(text, length);
    if (length > MB_MAX_LINE_BYTES) {
        mb_fail(&line->problem, MB_ERROR_INPUT,
                "the line is longer than the limit of %d MiB; write one object on each line",
                MB_MAX_LINE_BYTES >> 20);
    } else if (skipped + strspn(text + skipped, " \t\r") < length) {
        line->object = parse_object(text + skipped, length - skipped, &line->problem);
    }
}

static void clear_line(MbParsedLine *line)
{
    g_clear_pointer(&line->object, json_decref);
    g_clear_error(&line->problem);
}

static void clear_lines_from(Page *page, guint first)
{
    for (guint i = first; i < PAGE_LINES; i++) {
        clear_line(&page->lines[i]);
    }
}

/* Both threads may be in here at once: whichever has time takes the next line. */
static void *parse_page(void *argument)
{
    Page *page = argument;
    for (guint i; (i = atomic_fetch_add(&page->claimed, 1)) < page->count;) {
        clear_line(&page->lines[i]);
        parse_line(page->text + page->starts[i], page->starts[i + 1] - page->starts[i] - 1,
                   &page->lines[i]);
    }
    return NULL;
}

/* ---- Reading ---- */

/* Reads up to the next newline, or one byte past the limit. False at the end of the file. */
static bool read_line(FILE *in, char *text, size_t *length)
{
    size_t count = 0;
    int byte = 0;
    flockfile(in);
    while (count <= MB_MAX_LINE_BYTES && (byte = getc_unlocked(in)) != EOF && byte != '\n') {
        text[count++] = (char)byte;
    }
    funlockfile(in);
    text[count] = '\0';
    *length = count;
    return byte != EOF || (count > 0 && !ferror(in));
}

static void read_page(MbLinesAhead *lines, Page *page)
{
    page->count = 0;
    page->claimed = 0;
    for (size_t used = 0; !lines->is_at_end && page->count < PAGE_LINES && used < PAGE_BYTES;) {
        size_t length = 0;
        if (!read_line(lines->in, page->text + used, &length)) {
            lines->read_errno = ferror(lines->in) ? errno : 0;
            lines->is_at_end = true;
            return;
        }
        lines->is_at_end = length > MB_MAX_LINE_BYTES;
        used += length + 1;
        page->starts[++page->count] = used;
    }
}

/* ---- Taking turns ---- */

static void await_helper(MbLinesAhead *lines)
{
    if (lines->has_helper) {
        pthread_join(lines->helper, NULL);
        lines->has_helper = false;
    }
}

static void turn_page(MbLinesAhead *lines)
{
    Page *used = lines->current;
    read_page(lines, used);
    clear_lines_from(used, used->count); /* The rest go as they are replaced, by the helper. */
    parse_page(lines->next);
    await_helper(lines);
    lines->current = lines->next;
    lines->next = used;
    lines->served = 0;
    lines->has_helper =
        used->count > 0 && pthread_create(&lines->helper, NULL, parse_page, used) == 0;
}

MbLinesAhead *mb_lines_ahead_new(FILE *in)
{
    MbLinesAhead *lines = g_new(MbLinesAhead, 1);
    *lines = (MbLinesAhead){.in = in, .current = g_new0(Page, 1), .next = g_new0(Page, 1)};
    read_page(lines, lines->next);
    return lines;
}

const MbParsedLine *mb_lines_ahead_next(MbLinesAhead *lines)
{
    if (lines->served == lines->current->count) {
        turn_page(lines);
    }
    return lines->current->count > 0 ? &lines->current->lines[lines->served++] : NULL;
}

int mb_lines_ahead_errno(const MbLinesAhead *lines)
{
    return lines->read_errno;
}

static void free_page(Page *page)
{
    clear_lines_from(page, 0);
    g_free(page);
}

void mb_lines_ahead_free(MbLinesAhead *lines)
{
    await_helper(lines);
    free_page(lines->current);
    free_page(lines->next);
    g_free(lines);
}
