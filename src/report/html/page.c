/* The nightly report as one file, which needs nothing else and may fetch nothing. */
#include "slots.h"

#include "mbplan/base/text.h"

#include <gio/gio.h>
#include <string.h>

void mb_html_say(FILE *file, const char *markup, ...)
{
    va_list arguments;
    va_start(arguments, markup);
    for (const char *hole = NULL; (hole = strstr(markup, "%s")) != NULL; markup = hole + 2) {
        g_autofree char *line = mb_text_shown(va_arg(arguments, const char *));
        g_autofree char *escaped = g_markup_escape_text(line, -1);
        fprintf(file, "%.*s%s", (int)(hole - markup), markup, escaped);
    }
    va_end(arguments);
    fputs(markup, file);
}

/* A file of share/report. It is compiled in, so its text ends in a NUL and outlives the GBytes. */
static const char *asset(const char *name)
{
    g_autofree char *path = g_strconcat("/mbplan/report/", name, NULL);
    g_autoptr(GBytes) bytes = g_resources_lookup_data(path, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);
    return g_bytes_get_data(bytes, NULL);
}

/* The page's policy admits its own style and script by their hashes, and no other. */
static void print_hash(FILE *file, const char *text)
{
    guint8 digest[32];
    gsize length = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &length);
    g_autofree char *encoded = g_base64_encode(digest, length);
    fprintf(file, "'sha256-%s'", encoded);
}

static void print_title(FILE *file, const MbNightly *nightly)
{
    g_autofree char *verdict = mb_nightly_verdict(nightly->report);
    mb_html_say(file, "%s", verdict);
}

/* A slot names a part, one of the page's files or, after a #, the hash of such a file. */
static void fill(FILE *file, const char *slot, const MbNightly *nightly)
{
    static const struct {
        const char *slot;
        void (*print)(FILE *file, const MbNightly *nightly);
    } parts[] = {
        {"title", print_title},
        {"summary", mb_html_summary},
        {"models", mb_html_models},
        {"charts", mb_html_charts},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (g_str_equal(slot, parts[i].slot)) {
            parts[i].print(file, nightly);
            return;
        }
    }
    if (slot[0] == '#') {
        print_hash(file, asset(slot + 1));
    } else {
        fputs(asset(slot), file);
    }
}

void mb_nightly_print_html(const MbPage *page, const MbNightly *nightly)
{
    /* Slots are written @@name@@, so every second piece is one. */
    g_auto(GStrv) pieces = g_strsplit(asset("page.html"), "@@", -1);
    for (size_t i = 0; pieces[i] != NULL; i++) {
        if (i % 2 == 0) {
            fputs(pieces[i], page->file);
        } else {
            fill(page->file, pieces[i], nightly);
        }
    }
}
