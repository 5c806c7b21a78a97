#include "mbplan/base/secret.h"

#include "mbplan/base/text.h"

#include <pthread.h>
#include <string.h>

enum {
    /* A secret of this length is not in a command by chance, as `dbt` or `run` may be. */
    SHORTEST_UNMISTAKABLE = 10,
};

typedef struct {
    char *name;
    char *secret;      /* Its value, or NULL if that is no secret. */
    GSList *filled_in; /* What templates made of it, as comparable() spells it. */
} Variable;

/* Both lists only grow, so what they hold may be lent out. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static GSList *secrets;
static GSList *variables;

/* ---- Registering ---- */

static void add_once(GSList **list, const char *text)
{
    if (text[0] != '\0' && g_slist_find_custom(*list, text, (GCompareFunc)strcmp) == NULL) {
        *list = g_slist_prepend(*list, g_strdup(text));
    }
}

static bool is_only_punctuation(const char *text)
{
    while (g_ascii_ispunct(*text) || g_ascii_isspace(*text)) {
        text++;
    }
    return *text == '\0';
}

/* Each line counts by itself too, because output is read by the line, and errors are put on one. */
void mb_secret_register(const char *secret)
{
    if (secret == NULL) {
        return;
    }
    g_auto(GStrv) lines = g_strsplit_set(secret, "\r\n", -1);
    pthread_mutex_lock(&mutex);
    add_once(&secrets, secret);
    for (char **line = lines; *line != NULL; line++) {
        if (!is_only_punctuation(*line)) {
            add_once(&secrets, g_strstrip(*line));
        }
    }
    pthread_mutex_unlock(&mutex);
}

static Variable *variable_called(const char *name)
{
    for (const GSList *link = variables; link != NULL; link = link->next) {
        if (g_str_equal(((Variable *)link->data)->name, name)) {
            return link->data;
        }
    }
    Variable *variable = g_new0(Variable, 1);
    variable->name = g_strdup(name);
    variables = g_slist_prepend(variables, variable);
    return variable;
}

void mb_secret_register_variable(const char *name)
{
    const char *value = g_getenv(name);
    if (value == NULL || value[0] == '\0') {
        return;
    }
    mb_secret_register(value);
    pthread_mutex_lock(&mutex);
    Variable *variable = variable_called(name);
    if (variable->secret == NULL) {
        variable->secret = g_strdup(value);
    }
    pthread_mutex_unlock(&mutex);
}

bool mb_secret_is_named(const char *name)
{
    return g_str_has_prefix(name, "MBPLAN_SECRET_") || g_str_has_prefix(name, "DBT_ENV_SECRET_");
}

void mb_secret_register_environment(void)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name != NULL; name++) {
        if (mb_secret_is_named(*name)) {
            mb_secret_register_variable(*name);
        }
    }
}

/* ---- Masking ---- */

/* Whether each byte of `text` is part of a secret, or NULL if none is. Secrets may overlap, so all
 * are found before any is replaced. */
static bool *find_secrets(const char *text)
{
    bool *is_secret = NULL;
    pthread_mutex_lock(&mutex);
    for (const GSList *link = secrets; link != NULL; link = link->next) {
        const char *secret = link->data;
        for (const char *at = strstr(text, secret); at != NULL; at = strstr(at + 1, secret)) {
            is_secret = is_secret != NULL ? is_secret : g_new0(bool, strlen(text));
            memset(is_secret + (at - text), true, strlen(secret));
        }
    }
    pthread_mutex_unlock(&mutex);
    return is_secret;
}

static char *mask(const char *text, const bool *is_secret)
{
    if (is_secret == NULL) {
        return g_strdup(text);
    }
    GString *masked = g_string_new(NULL);
    for (size_t i = 0; text[i] != '\0'; i++) {
        if (!is_secret[i]) {
            g_string_append_c(masked, text[i]);
        } else if (i == 0 || !is_secret[i - 1]) {
            g_string_append(masked, "*****");
        }
    }
    return g_string_free(masked, FALSE);
}

char *mb_secret_redact(const char *text)
{
    g_autofree bool *is_secret = text != NULL ? find_secrets(text) : NULL;
    return mask(text, is_secret);
}

/* A message proposes a command at its end, after a colon, or else between backticks. The command is
 * known by its shape, which survives being stored as a note. Only flags that take a name, a time or
 * a path may have a value, so that no free text passes for one. */
#define SHELL_WORD "(?:[-\\w+.,:/@]|'[^']*'|\\\\')++"
#define FLAGS                                                                                      \
    "(?: --(?:select|start|end|target|ledger|profiles-dir|project-dir)[ =]" SHELL_WORD             \
    "| --(?:execute|full-refresh|allow-shrink|start)| --status success)*"
#define COMMAND                                                                                    \
    "(?:dbt parse|mbplan (?:run|backfill|adopt|import|check|gaps|record(?: (?!-)" SHELL_WORD       \
    ")?))" FLAGS

static void spare_commands(const char *message, bool *is_secret)
{
    g_autoptr(GRegex) proposal =
        g_regex_new("(?<=: )" COMMAND "\\z|`" COMMAND "`", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start = 0, end = 0;
    for (g_regex_match(proposal, message, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_match_info_fetch_pos(match, 0, &start, &end);
        memset(is_secret + start, false, (size_t)(end - start));
    }
}

char *mb_secret_redact_message(const char *message)
{
    g_autofree bool *is_secret = message != NULL ? find_secrets(message) : NULL;
    if (is_secret != NULL) {
        spare_commands(message, is_secret);
    }
    return mask(message, is_secret);
}

static bool ends_in_start_of(const char *text, const char *secret)
{
    size_t length = strlen(text);
    for (size_t part = MIN(length, strlen(secret) - 1); part > 0; part--) {
        if (strncmp(text + length - part, secret, part) == 0) {
            return true;
        }
    }
    return false;
}

bool mb_secret_is_cut(const char *text)
{
    pthread_mutex_lock(&mutex);
    const GSList *link = secrets;
    while (link != NULL && !ends_in_start_of(text, link->data)) {
        link = link->next;
    }
    pthread_mutex_unlock(&mutex);
    return link != NULL;
}

/* ---- Scripts ---- */

/* Without what SQL's quoting and folding of names may change. */
static char *comparable(const char *text)
{
    GString *kept = g_string_new(NULL);
    for (const char *at = text; *at != '\0'; at++) {
        if (strchr("'\"`\\", *at) == NULL) {
            g_string_append_c(kept, g_ascii_tolower(*at));
        }
    }
    return g_strstrip(g_string_free(kept, FALSE));
}

void mb_secret_note_filled_in(const char *variable, const char *text)
{
    g_autofree char *spelled = comparable(text);
    pthread_mutex_lock(&mutex);
    add_once(&variable_called(variable)->filled_in, spelled);
    pthread_mutex_unlock(&mutex);
}

static bool is_filled_into(const Variable *variable, const char *text)
{
    const GSList *link = variable->filled_in;
    while (link != NULL && strstr(text, link->data) == NULL) {
        link = link->next;
    }
    return link != NULL;
}

const char *mb_secret_variable_in(const char *sql)
{
    g_autofree char *text = comparable(sql);
    const char *name = NULL;
    pthread_mutex_lock(&mutex);
    for (const GSList *link = variables; link != NULL && name == NULL; link = link->next) {
        const Variable *variable = link->data;
        name = variable->secret != NULL && is_filled_into(variable, text) ? variable->name : NULL;
    }
    pthread_mutex_unlock(&mutex);
    return name;
}

/* The one with the longest value, if `text` starts with several. */
static const Variable *secret_variable_at(const char *text)
{
    const Variable *found = NULL;
    size_t longest = 0;
    pthread_mutex_lock(&mutex);
    for (const GSList *link = variables; link != NULL; link = link->next) {
        const Variable *variable = link->data;
        size_t length = variable->secret != NULL ? strlen(variable->secret) : 0;
        if (length > longest && g_str_has_prefix(text, variable->secret) &&
            (variable->filled_in != NULL || length >= SHORTEST_UNMISTAKABLE)) {
            found = variable;
            longest = length;
        }
    }
    pthread_mutex_unlock(&mutex);
    return found;
}

static void append_quoted(GString *word, const char *start, const char *end)
{
    g_autofree char *part = g_strndup(start, (gsize)(end - start));
    g_autofree char *quoted = mb_text_shell_word(part);
    g_string_append(word, end > start ? quoted : "");
}

char *mb_secret_shell_word(const char *text)
{
    GString *word = g_string_new(text[0] == '\0' ? "''" : NULL);
    const char *rest = text;
    const char *at = text;
    while (*at != '\0') {
        const Variable *variable = secret_variable_at(at);
        if (variable == NULL) {
            at++;
            continue;
        }
        append_quoted(word, rest, at);
        g_string_append_printf(word, "\"$%s\"", variable->name);
        rest = at += strlen(variable->secret);
    }
    append_quoted(word, rest, at);
    return g_string_free(word, FALSE);
}
