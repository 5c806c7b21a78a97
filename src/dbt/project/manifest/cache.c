#include "manifest.h"

#include "mbplan/base/log.h"

#include <inttypes.h>
#include <string.h>

enum {
    LEAST_BYTES_CACHED = 1 << 20 /* Less is read in a few milliseconds. */
};

/* One entry for each path, so that a new manifest replaces the last. */
static char *entry_path(const char *manifest)
{
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, manifest, -1);
    return g_build_filename(g_get_user_cache_dir(), "mbplan", "manifests", name, NULL);
}

/* Identifies one version of the file. It includes the ctime because `cp -p` can keep the rest. */
static char *stamp_of(const struct stat *status)
{
    return g_strdup_printf("%s %d %jd %ju %jd.%09ld %jd.%09ld", MB_VERSION, MB_DIGEST_FORMAT,
                           (intmax_t)status->st_size, (uintmax_t)status->st_ino,
                           (intmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec,
                           (intmax_t)status->st_ctim.tv_sec, status->st_ctim.tv_nsec);
}

static char *heading_of(const char *stamp, const char *body)
{
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_MD5, body, -1);
    return g_strconcat(stamp, " ", sum, "\n", NULL);
}

/* This reader takes half the time of Jansson's. */
static json_t *parse_body(char *body)
{
    FILE *in = fmemopen(body, strlen(body), "r");
    if (in == NULL) {
        return NULL;
    }
    json_t *digest = mb_json_stream_read(in, &mb_json_whole, NULL);
    fclose(in);
    return digest;
}

/* An entry is a line with the stamp and a checksum against damage, and then the digest. */
static json_t *read_entry(const char *entry, const char *stamp)
{
    g_autofree char *text = NULL;
    char *end = g_file_get_contents(entry, &text, NULL, NULL) ? strchr(text, '\n') : NULL;
    g_autofree char *heading = end != NULL ? heading_of(stamp, end + 1) : NULL;
    return heading != NULL && g_str_has_prefix(text, heading) ? parse_body(end + 1) : NULL;
}

static void write_entry(const char *entry, const char *stamp, const json_t *digest)
{
    g_autofree char *folder = g_path_get_dirname(entry);
    char *body = json_dumps(digest, JSON_COMPACT);
    if (body == NULL) {
        return;
    }
    g_autofree char *heading = heading_of(stamp, body);
    g_autofree char *text = g_strconcat(heading, body, NULL);
    free(body);
    if (g_mkdir_with_parents(folder, 0700) != 0 ||
        !g_file_set_contents_full(entry, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL)) {
        mb_log(MB_LOG_DEBUG, "could not cache the manifest in %s", folder);
    }
}

json_t *mb_manifest_load(const char *path, const char *shown_as, GError **error)
{
    struct stat status;
    if (!mb_manifest_look_at(path, shown_as, &status, error)) {
        return NULL;
    }
    if (status.st_size < LEAST_BYTES_CACHED) {
        return mb_manifest_read(path, shown_as, error);
    }
    /* The stamp is taken first: if dbt writes meanwhile, the entry never matches again. */
    g_autofree char *stamp = stamp_of(&status);
    g_autofree char *entry = entry_path(path);
    json_t *digest = read_entry(entry, stamp);
    if (digest != NULL) {
        mb_log(MB_LOG_DEBUG, "%s is unchanged; using %s", shown_as, entry);
        return digest;
    }
    digest = mb_manifest_read(path, shown_as, error);
    if (digest != NULL) {
        write_entry(entry, stamp, digest);
    }
    return digest;
}
