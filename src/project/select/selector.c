#include "selector.h"

#include <fnmatch.h>
#include <string.h>

/* ---- Reading it ---- */

static guint read_depth(const char *digits)
{
    if (!g_ascii_isdigit(*digits)) {
        return G_MAXUINT;
    }
    guint64 depth = g_ascii_strtoull(digits, NULL, 10);
    return (guint)MIN(depth, G_MAXUINT);
}

/* As in dbt, a word without a method is a path or a file if it looks like one. */
static void read_method(const char *text, MbSelector *selector)
{
    static const char *const methods[] = {
        [MB_SELECT_NAME] = "fqn:",
        [MB_SELECT_TAG] = "tag:",
        [MB_SELECT_SOURCE] = "source:",
        [MB_SELECT_PATH] = "path:",
        [MB_SELECT_FILE] = "file:",
        [MB_SELECT_PACKAGE] = "package:",
        [MB_SELECT_MATERIALIZED] = "config.materialized:",
        [MB_SELECT_STRATEGY] = "config.incremental_strategy:",
    };
    bool is_file = g_str_has_suffix(text, ".sql") || g_str_has_suffix(text, ".py");
    selector->by = strchr(text, '/') != NULL ? MB_SELECT_PATH
                   : is_file                 ? MB_SELECT_FILE
                                             : MB_SELECT_NAME;
    const char *pattern = text;
    for (size_t by = 0; by < G_N_ELEMENTS(methods); by++) {
        if (g_str_has_prefix(text, methods[by])) {
            selector->by = (MbSelectBy)by;
            pattern = text + strlen(methods[by]);
        }
    }
    selector->pattern = g_strdup(pattern);
}

MbSelector mb_selector_parse(const char *text)
{
    MbSelector selector = {.by = MB_SELECT_NAME};
    const char *plus = text + strspn(text, G_CSET_DIGITS);
    if (plus[0] == '+' && plus[1] != '\0') { /* In `2024+`, the number is a name. */
        selector.upstream = read_depth(text);
        text = plus + 1;
    }
    const char *end = strrchr(text, '+');
    if (end != NULL && end[1 + strspn(end + 1, G_CSET_DIGITS)] == '\0') {
        selector.downstream = read_depth(end + 1);
    } else {
        end = text + strlen(text);
    }
    g_autofree char *rest = g_strndup(text, (gsize)(end - text));
    read_method(rest, &selector);
    return selector;
}

/* ---- Matching it ---- */

static bool fits(const char *pattern, const char *text)
{
    return text != NULL && (strcmp(pattern, text) == 0 || fnmatch(pattern, text, 0) == 0);
}

/* The pattern is the first parts of the name, or it has a glob and fits the whole. */
static bool fits_start(const char *pattern, char **parts)
{
    g_autofree char *name = g_strjoinv(".", parts);
    g_autofree char *folder = g_strconcat(pattern, ".", NULL);
    return g_str_has_prefix(name, folder) || fits(pattern, name);
}

/* As in dbt, a plain name means every version and package. It may also be a package or a folder,
 * or a model with those in front. */
static bool fits_dbt_name(const char *pattern, const MbNode *node)
{
    const MbDbtModel *dbt = node->settings.model.dbt;
    const char *qualified = dbt != NULL ? strchr(dbt->unique_id, '.') : NULL;
    return qualified != NULL &&
           (strcmp(pattern, node->name) == 0 || strcmp(pattern, qualified + 1) == 0 ||
            (dbt->fqn[0] != NULL &&
             (fits_start(pattern, dbt->fqn) || fits_start(pattern, dbt->fqn + 1))));
}

/* The pattern names the file, or a folder that it is in. */
static bool fits_path(const char *pattern, const char *file)
{
    g_autofree char *wanted = g_canonicalize_filename(pattern, "/");
    g_autofree char *path = g_canonicalize_filename(file, "/");
    return strcmp(wanted, path) == 0 || strcmp(wanted, "/") == 0 ||
           fnmatch(wanted, path, strstr(wanted, "**") ? 0 : FNM_PATHNAME | FNM_LEADING_DIR) == 0;
}

static bool fits_file(const char *pattern, const char *file)
{
    g_autofree char *name = g_path_get_basename(file);
    g_autofree char *any_kind = g_strconcat(pattern, ".*", NULL);
    return fits(pattern, name) || fits(any_kind, name);
}

static bool fits_any(const char *pattern, char **texts)
{
    while (*texts != NULL && !fits(pattern, *texts)) {
        texts++;
    }
    return *texts != NULL;
}

bool mb_selector_matches(const MbSelector *selector, const MbNode *node)
{
    const char *pattern = selector->pattern;
    const MbSettings *settings = &node->settings;
    const MbDbtModel *dbt = settings->model.dbt;
    switch (selector->by) {
    case MB_SELECT_NAME:
        return !node->is_source && (fits(pattern, node->key) || fits_dbt_name(pattern, node));
    case MB_SELECT_SOURCE: {
        g_autofree char *its_tables = g_strconcat(pattern, ".*", NULL);
        return node->is_source && (fits(pattern, node->key) || fits(its_tables, node->key));
    }
    case MB_SELECT_PATH:
        return pattern[0] != '\0' && fits_path(pattern, settings->model.origin);
    case MB_SELECT_FILE:
        return fits_file(pattern, settings->model.origin);
    case MB_SELECT_PACKAGE:
        return dbt != NULL && (strcmp(pattern, "this") == 0 ? dbt->is_of_root_project
                                                            : fits(pattern, dbt->fqn[0]));
    case MB_SELECT_MATERIALIZED:
        return fits(pattern, node->is_batched ? "incremental" : settings->materialized);
    case MB_SELECT_STRATEGY:
        return fits(pattern, node->is_batched ? "microbatch" : settings->incremental_strategy);
    case MB_SELECT_TAG:
        break;
    }
    return fits_any(pattern, settings->model.tags);
}
