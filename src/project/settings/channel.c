#include "mbplan/project/settings/channel.h"

#include "project/stages.h"

#include "mbplan/base/secret.h"

#include <string.h>

enum {
    DEFAULT_TIMEOUT = 30,
    LONGEST_TIMEOUT = 3600,

    /* A shorter part of a URL is no token, and blanking it would mangle commands and paths. */
    SHORTEST_TOKEN = 8,
};

#define COMMON_KEYS "type", "url", "when", "timeout", "ca_file"

static const char *const type_names[] = {"slack", "webhook", "email", NULL};
static const char *const when_names[] = {"gaps", "always", "changed", NULL};
static const char *const *const keys_by_type[] = {
    [MB_CHANNEL_SLACK] = (const char *const[]){COMMON_KEYS, NULL},
    [MB_CHANNEL_WEBHOOK] = (const char *const[]){COMMON_KEYS, "headers", NULL},
    [MB_CHANNEL_EMAIL] =
        (const char *const[]){COMMON_KEYS, "from", "to", "user", "password", "tls", NULL},
};

/* The same code checks a channel at load and reads it for sending, so the two cannot disagree. */
typedef struct {
    const MbScope *scope;
    const char *dir; /* The project's, for sending. NULL while it loads. */
    MbChannel *channel;
} Reader;

/* While loading, a value with a tag comes back unset. */
static bool fill_in(const Reader *reader, MbValue written, bool is_secret, MbOwnedValue *value,
                    GError **error)
{
    if (!mb_json_has_tags(written.json) || (is_secret && mb_jinja_is_literal_secret(written))) {
        *value = mb_value_own(written);
        return true;
    }
    return reader->dir == NULL || mb_jinja_render(written, reader->scope, value, error);
}

/* `text` stays NULL if the value is unset. No error quotes it. */
static bool read_text(const Reader *reader, MbValue written, const char *name, bool is_secret,
                      char **text, GError **error)
{
    g_auto(MbOwnedValue) value = {0};
    if (!fill_in(reader, written, is_secret, &value, error)) {
        return false;
    }
    return mb_value_is_unset(value) || (*text = mb_value_spell(value)) != NULL ||
           mb_fail_at(error, written.place, "%s must be text; put it in quotes", name);
}

/* Whether a value that read_text() left NULL is only waiting for its tags. */
static bool is_deferred(const Reader *reader, const char *text)
{
    return text == NULL && reader->dir == NULL;
}

static void register_token(const char *part)
{
    if (part != NULL && strlen(part) >= SHORTEST_TOKEN) {
        mb_secret_register(part);
    }
}

static bool read_url(const Reader *reader, MbValue written, GError **error)
{
    MbChannel *channel = reader->channel;
    if (!read_text(reader, written, "url", true, &channel->url, error)) {
        return false;
    }
    if (is_deferred(reader, channel->url)) {
        return true;
    }
    /* A secret that was pasted or read from a file often ends in a newline. */
    const char *url = channel->url != NULL ? g_strstrip(channel->url) : "";
    bool is_mail = channel->type == MB_CHANNEL_EMAIL;
    const char *plain = is_mail ? "smtp" : "http";
    const char *secure = is_mail ? "smtps" : "https";
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_HAS_PASSWORD, NULL);
    const char *host = uri != NULL ? g_uri_get_host(uri) : NULL;
    if (host == NULL || host[0] == '\0' || strpbrk(url, " \t\r\n") != NULL ||
        !g_strv_contains((const char *[]){plain, secure, NULL}, g_uri_get_scheme(uri))) {
        return mb_fail_at(error, written.place, "url %s; write it as %s://HOST or %s://HOST%s",
                          url[0] == '\0' ? "is empty" : "cannot be used", secure, plain,
                          is_mail ? "" : ", with its path");
    }
    if (reader->dir != NULL) {
        mb_secret_register(url);
        mb_secret_register(g_uri_get_password(uri));
        register_token(g_uri_get_path(uri));
        register_token(g_uri_get_query(uri));
    }
    return true;
}

/* Registers a header as a secret only if its name suggests one. Otherwise `X-Environment: prod`
 * would mask the name of the target in every message. */
static void register_header(const char *name, const char *value)
{
    if (g_regex_match_simple("auth|token|key|secret|pass|cookie|signature", name, G_REGEX_CASELESS,
                             0)) {
        const char *space = strrchr(value, ' ');
        mb_secret_register(value);
        register_token(space != NULL ? space + 1 : NULL); /* As after "Bearer". */
    }
}

static bool read_header(const Reader *reader, const char *name, MbValue written, GError **error)
{
    g_autofree char *value = NULL;
    if (!g_regex_match_simple("\\A[A-Za-z0-9_.-]+\\z", name, 0, 0)) {
        return mb_fail_at(error, written.key_place,
                          "a header's name has only letters, digits, '-', '_' and '.'");
    }
    if (!read_text(reader, written, name, true, &value, error)) {
        return false;
    }
    if (is_deferred(reader, value)) {
        return true;
    }
    if (value == NULL || g_strstrip(value)[0] == '\0' || strpbrk(value, "\r\n") != NULL) {
        return mb_fail_at(error, written.place, "the header %s must be one line of text", name);
    }
    if (reader->dir != NULL) {
        register_header(name, value);
    }
    g_ptr_array_add(reader->channel->headers, g_strdup_printf("%s: %s", name, value));
    return true;
}

static bool read_headers(const Reader *reader, MbValue headers, GError **error)
{
    mb_value_foreach_key (headers, name) {
        if (!read_header(reader, name, mb_value_member(headers, name), error)) {
            return false;
        }
    }
    return mb_value_is_unset(headers) || json_is_object(headers.json) ||
           mb_fail_at(error, headers.place, "headers must be a mapping, written as `Name: value`");
}

/* "a@b" or "Name <a@b>". `address` stays NULL if it is deferred. */
static bool read_address(const Reader *reader, MbValue written, const char *key, char **address,
                         char **name, GError **error)
{
    g_autofree char *text = NULL;
    if (!read_text(reader, written, key, false, &text, error)) {
        return false;
    }
    if (is_deferred(reader, text)) {
        return true;
    }
    g_autoptr(GRegex) form = g_regex_new("\\A\\s*(?:\"?([^<>\"@\\r\\n]*?)\"? *(<))?"
                                         "([A-Za-z0-9.!#$%&'*+/=?^_`{|}~-]+@[A-Za-z0-9.-]+)"
                                         "(?(2)>)\\s*\\z",
                                         0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (text == NULL || !g_regex_match(form, text, 0, &match)) {
        return mb_fail_at(error, written.place,
                          "'%s' in `%s` is not one address, such as data@example.com; several "
                          "recipients go in a list",
                          text != NULL ? text : "", key);
    }
    *address = g_match_info_fetch(match, 3);
    if (name != NULL) {
        *name = g_match_info_fetch(match, 1);
    }
    return true;
}

static bool require(MbValue written, const char *key, GError **error)
{
    return mb_value_count(mb_value_member(written, key)) > 0 ||
           mb_fail_at(error, written.place, "this channel has no `%s`; add one", key);
}

static bool check_needs_no_tls(const MbChannel *channel, MbPlace place, bool has_password,
                               GError **error)
{
    g_autoptr(GUri) uri =
        channel->url != NULL ? g_uri_parse(channel->url, G_URI_FLAGS_ENCODED, NULL) : NULL;
    if (has_password || (uri != NULL && g_uri_get_userinfo(uri) != NULL)) {
        return mb_fail_at(error, place,
                          "a password is never sent without TLS; remove it, or `tls: false`");
    }
    return uri == NULL || g_str_equal(g_uri_get_scheme(uri), "smtp") ||
           mb_fail_at(error, place, "smtps:// always uses TLS; `tls: false` goes with smtp://");
}

static bool read_tls(const Reader *reader, MbValue written, bool has_password, GError **error)
{
    g_auto(MbOwnedValue) value = {0};
    bool is_wanted = false;
    if (!fill_in(reader, written, false, &value, error)) {
        return false;
    }
    if (mb_value_is_unset(value)) {
        return true;
    }
    if (!mb_value_flag(value, "tls", &is_wanted, error)) {
        return false;
    }
    reader->channel->tls = is_wanted ? MB_TLS_ALWAYS : MB_TLS_NEVER;
    return is_wanted || check_needs_no_tls(reader->channel, written.place, has_password, error);
}

static bool read_mail(const Reader *reader, MbValue written, GError **error)
{
    MbChannel *channel = reader->channel;
    MbValue to = mb_value_member(written, "to");
    MbValue user = mb_value_member(written, "user");
    MbValue password = mb_value_member(written, "password");
    bool signs_in = !mb_value_is_unset(user) || !mb_value_is_unset(password);
    bool ok =
        require(written, "from", error) && require(written, "to", error) &&
        (!signs_in || (require(written, "user", error) && require(written, "password", error))) &&
        read_address(reader, mb_value_member(written, "from"), "from", &channel->sender,
                     &channel->sender_name, error) &&
        read_text(reader, user, "user", false, &channel->user, error) &&
        read_text(reader, password, "password", true, &channel->password, error) &&
        read_tls(reader, mb_value_member(written, "tls"), signs_in, error);
    for (size_t i = 0; ok && i < mb_value_count(to); i++) {
        char *address = NULL;
        ok = read_address(reader, mb_value_nth(to, i), "to", &address, NULL, error);
        if (address != NULL) {
            g_ptr_array_add(channel->recipients, address);
        }
    }
    if (reader->dir != NULL) {
        mb_secret_register(channel->password);
    }
    return ok;
}

static bool read_options(const Reader *reader, MbValue written, GError **error)
{
    MbChannel *channel = reader->channel;
    g_auto(MbOwnedValue) when = {0};
    g_auto(MbOwnedValue) timeout = {0};
    g_autofree char *ca_file = NULL;
    int choice = MB_WHEN_GAPS;
    bool ok =
        fill_in(reader, mb_value_member(written, "when"), false, &when, error) &&
        (mb_value_is_unset(when) || mb_value_choice(when, "when", when_names, &choice, error)) &&
        fill_in(reader, mb_value_member(written, "timeout"), false, &timeout, error) &&
        (mb_value_is_unset(timeout) ||
         mb_value_integer(timeout, "timeout, in seconds,", 1, LONGEST_TIMEOUT, &channel->timeout,
                          error)) &&
        read_text(reader, mb_value_member(written, "ca_file"), "ca_file", false, &ca_file, error);
    channel->when = (MbWhen)choice;
    if (ca_file != NULL && reader->dir != NULL) {
        channel->ca_file = g_canonicalize_filename(ca_file, reader->dir);
    }
    return ok;
}

static bool read_channel(const Reader *reader, MbValue written, GError **error)
{
    MbChannel *channel = reader->channel;
    int type = 0;
    if (!json_is_object(written.json)) {
        return mb_fail_at(error, written.place,
                          "a channel must be a mapping, such as {type: slack, url: ...}");
    }
    if (!require(written, "type", error) ||
        !mb_value_choice(mb_value_member(written, "type"), "channel type", type_names, &type,
                         error)) {
        return false;
    }
    channel->type = (MbChannelType)type;
    channel->name =
        g_strdup_printf("%s (" MB_CONFIG_FILE ":%d)", type_names[type], written.place.line);
    return mb_value_check_keys(written, "a channel", keys_by_type[type], error) &&
           require(written, "url", error) &&
           read_url(reader, mb_value_member(written, "url"), error) &&
           read_options(reader, written, error) &&
           read_headers(reader, mb_value_member(written, "headers"), error) &&
           (channel->type != MB_CHANNEL_EMAIL || read_mail(reader, written, error));
}

static void free_channel(void *element)
{
    MbChannel *channel = element;
    g_free(channel->name);
    g_free(channel->url);
    g_free(channel->ca_file);
    g_ptr_array_unref(channel->headers);
    g_free(channel->sender);
    g_free(channel->sender_name);
    g_ptr_array_unref(channel->recipients);
    g_free(channel->user);
    g_free(channel->password);
    g_free(channel);
}

static GPtrArray *read_channels(const MbConfig *config, const char *dir, GError **error)
{
    MbValue section = mb_config_section(config, "notify");
    g_autoptr(GPtrArray) channels = g_ptr_array_new_with_free_func(free_channel);
    for (size_t i = 0; i < mb_value_count(section); i++) {
        MbChannel *channel = g_new(MbChannel, 1);
        *channel = (MbChannel){
            .timeout = DEFAULT_TIMEOUT,
            .headers = g_ptr_array_new_null_terminated(1, g_free, TRUE),
            .recipients = g_ptr_array_new_null_terminated(1, g_free, TRUE),
        };
        g_ptr_array_add(channels, channel);
        Reader reader = {&config->context.scope, dir, channel};
        if (!read_channel(&reader, mb_value_nth(section, i), error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&channels);
}

bool mb_channels_check(const MbConfig *config, GError **error)
{
    g_autoptr(GPtrArray) channels = read_channels(config, NULL, error);
    return channels != NULL;
}

GPtrArray *mb_project_channels(const MbProject *project, GError **error)
{
    if (mb_value_count(mb_config_section(project->config, "notify")) == 0) {
        mb_fail_at(error, (MbPlace){.file = MB_CONFIG_FILE},
                   "--notify has no channel to send to; add `notify: [{type: slack, url: ...}]`");
        return NULL;
    }
    return read_channels(project->config, project->dir, error);
}
