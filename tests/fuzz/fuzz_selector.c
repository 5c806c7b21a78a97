/* Selectors. An input is the argument of --select and, after a semicolon, that of --exclude. */
#include "fuzz.h"

#include "project/select/selector.h"

#include <string.h>

void mb_fuzz_prepare(void)
{
    mb_fuzz_shop();
}

static void check_syntax(const char *text)
{
    g_auto(MbSelector) selector = mb_selector_parse(text);
    REQUIRE(strstr(text, selector.pattern) != NULL);
    REQUIRE(strchr(text, '+') != NULL || (selector.upstream == 0 && selector.downstream == 0));
}

/* NULL for a refusal. Otherwise some models, each once and in the project's order. */
static GPtrArray *choose(const char *select, const char *exclude)
{
    GError *error = NULL;
    GPtrArray *models = mb_project_select(mb_fuzz_shop(), (const char *[]){select, NULL},
                                          (const char *[]){exclude, NULL}, &error);
    if (!mb_fuzz_accepted(models != NULL, &error)) {
        return NULL;
    }
    REQUIRE(models->len > 0);
    for (guint i = 1; i < models->len; i++) {
        const MbModel *previous = models->pdata[i - 1];
        const MbModel *model = models->pdata[i];
        REQUIRE(previous->index < model->index);
    }
    return models;
}

static bool holds(GPtrArray *models, const MbModel *model)
{
    return models != NULL && g_ptr_array_find(models, model, NULL);
}

void mb_fuzz_one(const char *bytes, size_t length)
{
    g_autofree char *select = g_strndup(length > 0 ? bytes : "", length);
    char *exclude = strchr(select, ';');
    if (exclude != NULL) {
        *exclude++ = '\0';
    }
    check_syntax(select);
    g_autoptr(GPtrArray) selected = choose(select, NULL);
    g_autoptr(GPtrArray) excluded = exclude != NULL ? choose(exclude, NULL) : NULL;
    g_autoptr(GPtrArray) left = exclude != NULL ? choose(select, exclude) : NULL;
    if (selected == NULL || excluded == NULL) {
        REQUIRE(left == NULL);
        return;
    }
    const GPtrArray *models = mb_fuzz_shop()->models;
    for (guint i = 0; i < models->len; i++) {
        const MbModel *model = models->pdata[i];
        REQUIRE(holds(left, model) == (holds(selected, model) && !holds(excluded, model)));
    }
}
