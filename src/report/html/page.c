/* The nightly report as one file, which needs nothing else and may fetch nothing. */
#include "slots.h"

#include <gio/gio.h>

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

/* A slot names a part of the report, or a file as in "page.js", or its hash as in "#page.js". */
static void fill(FILE *file, const char *slot, const MbNightly *nightly)
{
    static const struct {
        const char *slot;
        void (*print)(FILE *file, const MbNightly *nightly);
    } parts[] = {
        {"title", mb_html_title},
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
    /* Slots are written @@name@@, so every second part is one. */
    g_auto(GStrv) parts = g_strsplit(asset("page.html"), "@@", -1);
    for (size_t i = 0; parts[i] != NULL; i++) {
        if (i % 2 == 0) {
            fputs(parts[i], page->file);
        } else {
            fill(page->file, parts[i], nightly);
        }
    }
}
