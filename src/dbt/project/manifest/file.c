/* dbt empties the file and streams the new text into it, which takes seconds in a large project.
 * It takes no lock, so a half-written manifest differs from a broken one only in still changing. */
#include "manifest.h"

#include "mbplan/base/error.h"
#include "mbplan/base/limits.h"
#include "mbplan/base/log.h"

#include <errno.h>
#include <stdio.h>

#define BETWEEN_LOOKS (50 * G_TIME_SPAN_MILLISECOND)
#define ABANDONED_AFTER (3 * G_TIME_SPAN_SECOND)
#define LONGEST_WAIT G_TIME_SPAN_MINUTE

bool mb_manifest_look_at(const char *path, const char *shown_as, struct stat *status,
                         GError **error)
{
    if (stat(path, status) != 0) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "cannot read %s, which lists a dbt project's models: %s; run `dbt parse` to "
                       "write it",
                       shown_as, g_strerror(errno));
    }
    if (!S_ISREG(status->st_mode)) {
        return mb_fail(error, MB_ERROR_INPUT, "%s is not a file; remove it and run `dbt parse`",
                       shown_as);
    }
    return status->st_size <= MB_MAX_MANIFEST_BYTES ||
           mb_fail(error, MB_ERROR_INPUT,
                   "%s is larger than the limit of %d MiB; `dbt parse` writes a smaller one than "
                   "other commands do",
                   shown_as, MB_MAX_MANIFEST_BYTES >> 20);
}

static int64_t written_at(const struct stat *status)
{
    return status->st_mtim.tv_sec * G_TIME_SPAN_SECOND + status->st_mtim.tv_nsec / 1000;
}

static bool has_changed(const char *path, const struct stat *seen)
{
    struct stat status;
    return stat(path, &status) != 0 || status.st_size != seen->st_size ||
           written_at(&status) != written_at(seen);
}

/* Waits until the file changes or is ABANDONED_AFTER old. Its time may come from another machine's
 * clock, so one in the future counts as now. */
static bool goes_on_changing(const char *path, const struct stat *seen)
{
    int64_t age = MAX(g_get_real_time() - written_at(seen), 0);
    for (; age < ABANDONED_AFTER; age += BETWEEN_LOOKS) {
        g_usleep(BETWEEN_LOOKS);
        if (has_changed(path, seen)) {
            return true;
        }
    }
    return has_changed(path, seen);
}

/* If dbt rewrites the file meanwhile, the old start and the new end may well be valid together. */
static json_t *read_once(const char *path, const char *shown_as, const struct stat *seen,
                         GError **error)
{
    FILE *in = fopen(path, "re");
    if (in == NULL) {
        mb_fail(error, MB_ERROR_INPUT, "cannot read %s: %s; run `dbt parse` to write it anew",
                shown_as, g_strerror(errno));
        return NULL;
    }
    json_auto_t *manifest = mb_manifest_parse(in, shown_as, error);
    fclose(in);
    if (manifest != NULL && has_changed(path, seen)) {
        mb_fail(error, MB_ERROR_INPUT, "%s keeps changing; try again when dbt has written it",
                shown_as);
        return NULL;
    }
    return g_steal_pointer(&manifest);
}

json_t *mb_manifest_read(const char *path, const char *shown_as, GError **error)
{
    int64_t deadline = g_get_monotonic_time() + LONGEST_WAIT;
    struct stat seen;
    while (mb_manifest_look_at(path, shown_as, &seen, error)) {
        g_autoptr(GError) cause = NULL;
        json_auto_t *manifest = read_once(path, shown_as, &seen, &cause);
        if (manifest != NULL) {
            return mb_manifest_digest(manifest, shown_as, error);
        }
        mb_log(MB_LOG_DEBUG, "%s is not whole; looking whether dbt is still writing it", shown_as);
        if (g_get_monotonic_time() > deadline || !goes_on_changing(path, &seen)) {
            mb_fail_with(error, &cause);
            return NULL;
        }
    }
    return NULL;
}

char *mb_manifest_version(const char *path)
{
    char head[4096] = {0};
    FILE *in = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    if (in == NULL) {
        return NULL;
    }
    head[fread(head, 1, sizeof head - 1, in)] = '\0';
    fclose(in);
    g_autoptr(GRegex) regex =
        g_regex_new("\"dbt_version\"\\s*:\\s*\"([0-9.]+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, head, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}
