/* dbt's manifest, from its bytes to a loaded project. An input that starts with an exclamation
 * mark is damage to the cache instead: a byte that says where, and the bytes to put there. */
#include "fuzz.h"

#include "dbt/project/manifest/manifest.h"

#include "mbplan/base/text.h"

#include <string.h>

static struct {
    char *manifest; /* Large enough to be cached. */
    json_t *digest;
    char *entry;
    char *contents;
    gsize length;
} cache;

void mb_fuzz_prepare(void)
{
    g_autofree char *shop = NULL;
    g_autofree char *padding = g_strnfill(1 << 20, ' ');
    REQUIRE(g_file_get_contents(MB_FUZZ_FOLDER "/seeds/manifest/shop", &shop, NULL, NULL));
    g_autofree char *large = g_strconcat(shop, padding, NULL);
    cache.manifest = mb_fuzz_scratch("large.json");
    mb_fuzz_write(cache.manifest, large, strlen(large));
    cache.digest = mb_manifest_load(cache.manifest, "manifest.json", NULL);

    g_autofree char *folder = mb_fuzz_scratch("mbplan/manifests");
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    REQUIRE(cache.digest != NULL && entries != NULL);
    cache.entry = g_build_filename(folder, g_dir_read_name(entries), NULL);
    REQUIRE(g_file_get_contents(cache.entry, &cache.contents, &cache.length, NULL));
}

/* Whatever is wrong with the cache costs only time. With no bytes to put, the entry ends there. */
static void check_cache(guchar where, const char *bytes, size_t length)
{
    g_autoptr(GString) entry = g_string_new_len(cache.contents, (gssize)cache.length);
    size_t at = cache.length * where * where / (255UL * 255UL); /* Densest in the heading. */
    if (length == 0) {
        g_string_truncate(entry, at);
    } else {
        g_string_overwrite_len(entry, at, bytes, (gssize)length);
    }
    mb_fuzz_write(cache.entry, entry->str, entry->len);
    json_auto_t *digest = mb_manifest_load(cache.manifest, "manifest.json", NULL);
    REQUIRE(json_equal(digest, cache.digest));
}

/* Messages go into JSON, which takes only whole characters. */
static bool accepted(bool ok, GError **error)
{
    REQUIRE(*error == NULL || g_utf8_validate((*error)->message, -1, NULL));
    return mb_fuzz_accepted(ok, error);
}

static void check_model(const MbProject *project, const MbModel *model)
{
    REQUIRE(mb_project_model(project, model->name, NULL) == model);
    REQUIRE(mb_grid_floor(&model->grid, model->begin) == model->begin);
    for (guint i = 0; i < model->parents->len; i++) {
        REQUIRE(g_array_index(model->parents, MbParent, i).model->index < model->index);
    }
    if (model->built_by == MB_BUILT_BY_DBT) {
        REQUIRE(model->dbt->selector != NULL && model->dbt->relation_name != NULL);
        REQUIRE((model->sql == NULL) == (model->dbt->sql_refusal != NULL));
    }
}

static bool has(const char *bytes, size_t length, const char *word)
{
    return memmem(bytes, length, word, strlen(word)) != NULL;
}

/* The streaming reader agrees with Jansson, except where its header says that it accepts more.
 * Spaces in front make a piece end inside the input. That is slow, so only some inputs get them. */
static bool check_against_jansson(const char *bytes, size_t length)
{
    size_t mark = mb_text_mark_length(bytes, length);
    size_t cut = length > 0 ? length * (guchar)bytes[length / 2] / 128 % MB_JSON_PIECE_BYTES : 0;
    g_autofree char *spaces = g_strnfill(length % 8 == 0 ? MB_JSON_PIECE_BYTES - cut : 1, ' ');
    g_autoptr(GString) padded = g_string_new(spaces);
    g_string_append_len(padded, bytes + mark, (gssize)(length - mark));
    FILE *in = mb_fuzz_stream(padded->str, padded->len);
    json_auto_t *ours = mb_json_stream_read(in, &mb_json_whole, NULL);
    fclose(in);

    json_error_t cause;
    json_auto_t *theirs =
        json_loadb(bytes + mark, length - mark, JSON_ALLOW_NUL | JSON_DECODE_ANY, &cause);
    if (theirs != NULL) {
        /* Jansson overlooks a NUL byte after a number or a word. */
        REQUIRE(json_equal(ours, theirs) || memchr(bytes, '\0', length) != NULL);
    } else {
        REQUIRE(ours == NULL || json_error_code(&cause) == json_error_numeric_overflow ||
                has(bytes, length, "NaN") || has(bytes, length, "Infinity"));
    }
    return ours != NULL;
}

void mb_fuzz_one(const char *bytes, size_t length)
{
    if (length >= 2 && bytes[0] == '!') {
        check_cache((guchar)bytes[1], bytes + 2, length - 2);
        return;
    }
    GError *error = NULL;
    bool is_json = check_against_jansson(bytes, length);
    FILE *in = mb_fuzz_stream(bytes, length);
    json_auto_t *manifest = mb_manifest_parse(in, "manifest.json", &error);
    fclose(in);
    REQUIRE((manifest != NULL) == is_json);
    json_auto_t *digest =
        manifest != NULL ? mb_manifest_digest(manifest, "manifest.json", &error) : NULL;
    if (!accepted(digest != NULL, &error)) {
        return;
    }
    g_autoptr(MbProject) project = mb_fuzz_load(bytes, length, &error);
    if (accepted(project != NULL, &error)) {
        const char *obstacle = project->target.obstacle;
        REQUIRE(obstacle == NULL || g_utf8_validate(obstacle, -1, NULL));
        for (guint i = 0; i < project->models->len; i++) {
            check_model(project, project->models->pdata[i]);
        }
    }
}
