#include "keys.h"

char *mb_key_text(const MbConnOptions *options, const char *name, const char *synonym)
{
    const json_t *value = json_object_get(options->keys, name);
    if (value == NULL && synonym != NULL) {
        value = json_object_get(options->keys, synonym);
    }
    if (json_is_integer(value)) {
        return g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    }
    return json_string_length(value) > 0 ? g_strdup(json_string_value(value)) : NULL;
}

char *mb_key_spell(const json_t *value)
{
    return json_is_string(value) ? g_strdup(json_string_value(value))
                                 : json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

char *mb_key_path(const MbConnOptions *options, const char *written)
{
    return g_str_has_prefix(written, "~/") ? g_build_filename(g_get_home_dir(), written + 2, NULL)
                                           : g_canonicalize_filename(written, options->dir);
}
