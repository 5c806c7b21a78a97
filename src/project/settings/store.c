#include "mbplan/project/settings/store.h"

#include "mbplan/base/error.h"
#include "mbplan/base/secret.h"
#include "mbplan/template/jinja.h"

#include <string.h>

#define VARIABLE "MBPLAN_LEDGER_STORE"

/* libpq decodes the name of a parameter too, so any name with a % may mean `password`. The values
 * are only looked ahead at, so that one match cannot swallow the next. */
static void register_secrets(const char *url)
{
    g_autoptr(GRegex) password =
        g_regex_new("(?|://[^:/@]*:(?=(.+)@)"
                    "|[?&](?:(?:ssl)?password|[^?&=]*%[^?&=]*)=(?=([^&]+)))",
                    G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    mb_secret_register(url);
    for (g_regex_match(password, url, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *written = g_match_info_fetch(match, 1);
        g_autofree char *meant = g_uri_unescape_string(written, NULL);
        mb_secret_register(written);
        mb_secret_register(meant);
    }
}

/* libpq would take the rest of such a password for a host or a database, and name it in errors. */
static bool has_bare_password(const char *url)
{
    return g_regex_match_simple("://.*[/@].*@", url, G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

static bool read_url(char *text, MbPlace place, MbStoreSetting *setting, GError **error)
{
    if (!g_str_has_prefix(text, "postgres://") && !g_str_has_prefix(text, "postgresql://")) {
        return mb_fail_at(error, place,
                          "ledger_store must be `warehouse`, `none`, or a URL such as "
                          "postgres://USER:PASSWORD@HOST/DATABASE");
    }
    register_secrets(text);
    *setting = (MbStoreSetting){true, g_strdup(text), .engine = "postgres"};
    return !has_bare_password(text) ||
           mb_fail_at(
               error, place,
               "in the URL of ledger_store, write a / in the password as %%2F, and any @ but "
               "the one before the host as %%40");
}

static bool read_setting(MbValue written, const MbTarget *target, MbStoreSetting *setting,
                         GError **error)
{
    MbValue value = mb_value_member(written, "ledger_store");
    const char *overriding = g_getenv(VARIABLE);
    g_auto(MbOwnedValue) rendered = {0};
    bool is_overridden = overriding != NULL && overriding[0] != '\0';
    MbScope scope = {.target_name = target->name, .connects = true};
    if (!is_overridden && !mb_jinja_render(value, &scope, &rendered, error)) {
        return false;
    }
    const char *given = is_overridden ? overriding : json_string_value(rendered.json);
    g_autofree char *text = g_strstrip(g_strdup(given != NULL ? given : "?"));
    if ((!is_overridden && mb_value_is_unset(value)) || g_str_equal(text, "none")) {
        return true;
    }
    if (g_str_equal(text, "warehouse")) {
        *setting = (MbStoreSetting){true, .engine = g_intern_string(target->type)};
        return true;
    }
    return read_url(text, is_overridden ? (MbPlace){.file = VARIABLE} : value.place, setting,
                    error);
}

MbStoreSetting mb_store_setting_read(MbValue written, const MbTarget *target)
{
    MbStoreSetting setting = {0};
    GError *mistake = NULL;
    read_setting(written, target, &setting, &mistake);
    setting.is_set |= mistake != NULL;
    setting.mistake = mistake;
    return setting;
}

void mb_store_setting_clear(MbStoreSetting *setting)
{
    g_free(setting->url);
    g_clear_error(&setting->mistake);
}
