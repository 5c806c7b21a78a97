/* Telling dbt's files apart, and reading a log line by line. */
#include "credit.h"

#include "mbplan/base/error.h"
#include "mbplan/base/json.h"
#include "mbplan/base/limits.h"
#include "mbplan/base/text.h"
#include "mbplan/dbt/artifacts/files.h"

#include <errno.h>
#include <string.h>

static MbArtifact recognise_line(const char *line, size_t length, MbTime *began)
{
    json_auto_t *object = json_loadb(line, length, 0, NULL);
    const json_t *info = json_object_get(object, "info");
    if (json_object_get(object, "mbplan") != NULL ||
        (json_object_get(object, "model") != NULL && json_object_get(object, "start") != NULL)) {
        return MB_ARTIFACT_LINES;
    }
    if (mb_json_text(object, "record_type") != NULL && mb_json_text(object, "trace_id") != NULL) {
        return MB_ARTIFACT_LOG;
    }
    if (mb_json_text(info, "name") == NULL || mb_json_text(info, "invocation_id") == NULL) {
        return MB_ARTIFACT_UNKNOWN;
    }
    mb_dbt_time(mb_json_text(info, "ts"), began);
    return MB_ARTIFACT_LOG;
}

static bool matches(const char *pattern, const char *head, size_t length)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return g_regex_match_full(regex, head, (gssize)length, 0, 0, NULL, NULL);
}

MbArtifact mb_artifact_recognise(const char *head, size_t length, MbTime *began)
{
    *began = MB_TIME_MIN;
    for (size_t at = mb_text_mark_length(head, length); at < length;) {
        const char *newline = memchr(head + at, '\n', length - at);
        size_t end = newline != NULL ? (size_t)(newline - head) : length;
        MbArtifact kind =
            head[at] == '{' ? recognise_line(head + at, end - at, began) : MB_ARTIFACT_UNKNOWN;
        if (kind != MB_ARTIFACT_UNKNOWN) {
            return kind;
        }
        at = end + 1;
    }
    if (matches("\"dbt_schema_version\"\\s*:\\s*\"[^\"]*/run-results", head, length)) {
        return MB_ARTIFACT_RESULTS;
    }
    if (matches("\"dbt_schema_version\"\\s*:", head, length)) {
        return MB_ARTIFACT_OTHER;
    }
    return matches(":\\d\\d\\.\\d+ \\[(debug|info |warn |error)\\] |Running with dbt=", head,
                   length)
               ? MB_ARTIFACT_LOG
               : MB_ARTIFACT_UNKNOWN;
}

/* Keeps what fits in `text`; `length` is that of the whole line. False at the end of the file. */
static bool read_line(FILE *in, char *text, size_t *length)
{
    int byte = 0;
    *length = 0;
    flockfile(in);
    for (; (byte = getc_unlocked(in)) != EOF && byte != '\n'; ++*length) {
        if (*length < MB_MAX_LINE_BYTES) {
            text[*length] = (char)byte;
        }
    }
    funlockfile(in);
    return byte != EOF || *length > 0;
}

static bool is_blank(const char *text, size_t length)
{
    while (length > 0 && g_ascii_isspace(text[length - 1])) {
        length--;
    }
    return length == 0;
}

/* A dbt that is killed leaves half a line, and the next one appends to the file. Such a line is
 * counted and is no error, because leaving it out can never make a batch look built. */
bool mb_dbt_read_log(MbDbtEvents *events, FILE *in, const char *shown_as, MbLogCounts *counts,
                     GError **error)
{
    g_autofree char *text = g_malloc(MB_MAX_LINE_BYTES);
    size_t length = 0;
    for (int64_t number = 1; read_line(in, text, &length); number++) {
        size_t start = mb_text_mark_length(text, length);
        if (length == start || text[start] != '{') {
            counts->text += !is_blank(text + start, MIN(length, MB_MAX_LINE_BYTES) - start);
            continue;
        }
        bool is_event = false;
        if (length <= MB_MAX_LINE_BYTES &&
            !mb_dbt_events_offer(events, text + start, length - start, &is_event, error)) {
            g_prefix_error(error, "%s:%" G_GINT64_FORMAT ": ", shown_as, number);
            return false;
        }
        counts->events += is_event;
        counts->broken += !is_event;
    }
    return !ferror(in) ||
           mb_fail(error, MB_ERROR_INPUT, "cannot read %s: %s", shown_as, g_strerror(errno));
}
