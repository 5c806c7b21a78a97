#include "mbplan/base/text.h"

#include "mbplan/base/error.h"
#include "mbplan/base/limits.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static bool check_readable(const char *path, const char *shown_as, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        return mb_fail(error, MB_ERROR_INPUT, "cannot read %s: %s", shown_as, g_strerror(errno));
    }
    if (!S_ISREG(status.st_mode)) {
        return mb_fail(error, MB_ERROR_INPUT, "cannot read %s: it is not a file", shown_as);
    }
    if (status.st_size > MB_MAX_FILE_BYTES) {
        return mb_fail(error, MB_ERROR_INPUT, "%s is larger than the limit of %d MiB; split it",
                       shown_as, MB_MAX_FILE_BYTES >> 20);
    }
    return true;
}

static bool check_utf8(const char *text, gsize length, const char *shown_as, GError **error)
{
    const char *bad = NULL;
    if (g_utf8_validate_len(text, length, &bad)) {
        return true;
    }
    int line = 1;
    for (const char *at = text; at < bad; at++) {
        line += *at == '\n';
    }
    return mb_fail(error, MB_ERROR_INPUT,
                   "%s:%d: byte 0x%02X is not UTF-8 text; save the file as UTF-8", shown_as, line,
                   (guchar)*bad);
}

void mb_text_add_name(GStrv *names, const char *name)
{
    guint count = *names != NULL ? g_strv_length(*names) : 0;
    if (count == 0 || !g_strv_contains((const char *const *)*names, name)) {
        *names = g_renew(char *, *names, count + 2);
        (*names)[count] = g_strdup(name);
        (*names)[count + 1] = NULL;
    }
}

void mb_text_add_names(GStrv *names, GStrv more)
{
    for (; more != NULL && *more != NULL; more++) {
        mb_text_add_name(names, *more);
    }
}

size_t mb_text_mark_length(const char *bytes, size_t length)
{
    return length >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

char *mb_text_read_file(const char *path, const char *shown_as, GError **error)
{
    g_autofree char *bytes = NULL;
    g_autoptr(GError) cause = NULL;
    gsize length = 0;
    if (!check_readable(path, shown_as, error)) {
        return NULL;
    }
    if (!g_file_get_contents(path, &bytes, &length, &cause)) {
        mb_fail(error, MB_ERROR_INPUT, "cannot read %s: %s", shown_as, cause->message);
        return NULL;
    }
    if (!check_utf8(bytes, length, shown_as, error)) {
        return NULL;
    }
    char *kept = bytes;
    for (const char *at = bytes + mb_text_mark_length(bytes, length); *at; at++) {
        if (at[0] != '\r' || at[1] != '\n') {
            *kept++ = *at;
        }
    }
    *kept = '\0';
    return g_steal_pointer(&bytes);
}

enum {
    LONGEST_SUGGESTED = 63
};

/* Edits between two names, ignoring case; swapping neighbours counts as one. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[LONGEST_SUGGESTED + 1][LONGEST_SUGGESTED + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool differ = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            size_t best = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                best = MIN(best, cost[i - 2][j - 2] + 1);
            }
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

char *mb_text_suggest(const char *typed, const char *const *names)
{
    size_t length = strlen(typed);
    size_t least = MAX(length / 3, 1) + 1;
    const char *nearest = NULL;
    for (; *names != NULL && length <= LONGEST_SUGGESTED; names++) {
        size_t name_length = strlen(*names);
        if (name_length > LONGEST_SUGGESTED) {
            continue;
        }
        size_t distance = edit_distance(typed, length, *names, name_length);
        if (distance < least) {
            least = distance;
            nearest = *names;
        }
    }
    return nearest != NULL ? g_strdup_printf("; did you mean '%s'?", nearest) : g_strdup("");
}

bool mb_text_contains_any(const char *text, const char *const *parts)
{
    while (*parts != NULL && strstr(text, *parts) == NULL) {
        parts++;
    }
    return *parts != NULL;
}

static bool needs_no_quotes(const char *text)
{
    const char *at = text;
    while (g_ascii_isalnum(*at) || (*at != '\0' && strchr("_-+.,:/@", *at) != NULL)) {
        at++;
    }
    return at > text && *at == '\0';
}

char *mb_text_shell_word(const char *text)
{
    return needs_no_quotes(text) ? g_strdup(text) : g_shell_quote(text);
}

void mb_text_append_flag(GString *command, const char *name, const char *value)
{
    g_autofree char *quoted = needs_no_quotes(value) ? NULL : g_shell_quote(value);
    g_string_append(command, " --");
    g_string_append(command, name);
    g_string_append_c(command, value[0] == '-' ? '=' : ' ');
    g_string_append(command, quoted != NULL ? quoted : value);
}

bool mb_text_is_plain(const char *text)
{
    while (*text >= ' ' && *text <= '~') {
        text++;
    }
    return *text == '\0';
}

char *mb_text_one_line(const char *text)
{
    if (mb_text_is_plain(text)) {
        return g_strdup(text);
    }
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *line = g_string_sized_new(strlen(valid));
    for (const char *at = valid; *at != '\0'; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character != ' ' && g_unichar_isspace(character)) {
            g_string_append_c(line, ' ');
        } else {
            g_string_append_unichar(line, g_unichar_iscntrl(character) ? 0xFFFD : character);
        }
    }
    return g_string_free(line, FALSE);
}

MbPhrase mb_number(int64_t number)
{
    MbPhrase phrase = {0};
    char *out = phrase.text;
    uint64_t left = number < 0 ? -(uint64_t)number : (uint64_t)number;
    for (int digits = 0; digits == 0 || left > 0; digits++, left /= 10) {
        if (digits > 0 && digits % 3 == 0) {
            *out++ = ',';
        }
        *out++ = (char)('0' + left % 10);
    }
    *out = number < 0 ? '-' : '\0';
    g_strreverse(phrase.text);
    return phrase;
}

MbPhrase mb_count(int64_t number, const char *one, const char *many)
{
    MbPhrase phrase = mb_number(number);
    g_strlcat(phrase.text, " ", sizeof phrase.text);
    g_strlcat(phrase.text, number == 1 ? one : many, sizeof phrase.text);
    return phrase;
}

MbPhrase mb_duration(int64_t microseconds)
{
    int64_t seconds = microseconds / G_USEC_PER_SEC;
    int64_t minutes = seconds / 60;
    int64_t hours = minutes / 60;
    MbPhrase phrase;
    char *text = phrase.text;
    if (hours >= 48) {
        return mb_count(hours / 24, "day", "days");
    }
    if (hours > 0 && minutes % 60 == 0) {
        g_snprintf(text, sizeof phrase, "%d h", (int)hours);
    } else if (hours > 0) {
        g_snprintf(text, sizeof phrase, "%d h %d min", (int)hours, (int)(minutes % 60));
    } else if (minutes > 0) {
        g_snprintf(text, sizeof phrase, "%d min %d s", (int)minutes, (int)(seconds % 60));
    } else if (seconds > 0) {
        g_snprintf(text, sizeof phrase, "%d.%d s", (int)seconds, (int)(microseconds / 100000 % 10));
    } else {
        g_snprintf(text, sizeof phrase, "%d ms", (int)(microseconds / 1000));
    }
    return phrase;
}
