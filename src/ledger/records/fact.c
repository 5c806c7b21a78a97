#include "fact.h"

#include "mbplan/base/json.h"

#include <string.h>

bool mb_fact_text(const json_t *line, const char *key, json_t **value, GError **error)
{
    const char *text = NULL;
    bool ok = mb_line_text(line, key, &text, error);
    *value = text != NULL ? json_string(text) : NULL;
    return ok;
}

bool mb_fact_flag(const json_t *line, const char *key, json_t **value, GError **error)
{
    bool flag = false;
    bool ok = mb_line_flag(line, key, &flag, error);
    *value = json_boolean(flag);
    return ok;
}

bool mb_fact_time(const json_t *line, const char *key, json_t **value, GError **error)
{
    MbTime time = MB_TIME_MAX + 1;
    bool ok = mb_line_time(line, key, NULL, &time, error);
    *value = time <= MB_TIME_MAX ? mb_line_time_value(time) : NULL;
    return ok;
}

json_t *mb_fact_decode(const MbFactKind *kind, const json_t *line, const char *target,
                       GError **error)
{
    const char *required[MB_MAX_FACT_FIELDS + 1] = {0};
    for (int i = 0, count = 0; kind->fields[i].name != NULL; i++) {
        if (kind->fields[i].role != MB_FIELD_OPTIONAL) {
            required[count++] = kind->fields[i].name;
        }
    }
    if (!mb_line_require(line, required, error) || !mb_line_text(line, "target", &target, error)) {
        return NULL;
    }
    json_auto_t *fact = json_pack("{s:s}", MB_KIND_FIELD, kind->name);
    mb_line_put_text(fact, "target", target);
    for (int i = 0; kind->fields[i].name != NULL; i++) {
        json_auto_t *value = NULL;
        if (!kind->fields[i].read(line, kind->fields[i].name, &value, error)) {
            return NULL;
        }
        json_object_set(fact, kind->fields[i].name, value); /* NULL sets nothing. */
    }
    return json_incref(fact);
}

/* The separator is ASCII's unit separator, which sorts before any text. */
char *mb_fact_uid(const MbFactKind *kind, const json_t *fact)
{
    GString *uid = g_string_new(NULL);
    for (int i = 0; kind->fields[i].name != NULL; i++) {
        if (kind->fields[i].role == MB_FIELD_IN_UID) {
            g_string_append(uid, uid->len > 0 ? "\x1F" : "");
            g_string_append(uid, mb_json_text(fact, kind->fields[i].name));
        }
    }
    return g_string_free(uid, FALSE);
}

MbTime mb_fact_time_of(const json_t *fact, const char *key)
{
    MbTime time = MB_TIME_MIN;
    mb_line_time(fact, key, NULL, &time, NULL);
    return time;
}

/* Between two of the same instant, the one that says more wins, and then the text decides. Any
 * rule would do that every ledger applies alike. */
bool mb_fact_is_newer(const json_t *told, const json_t *known)
{
    if (known == NULL || mb_fact_time_of(told, "at") != mb_fact_time_of(known, "at")) {
        return known == NULL || mb_fact_time_of(told, "at") > mb_fact_time_of(known, "at");
    }
    if (json_object_size(told) != json_object_size(known)) {
        return json_object_size(told) > json_object_size(known);
    }
    g_autofree char *told_text = json_dumps(told, MB_LINE_FORMAT | JSON_SORT_KEYS);
    g_autofree char *known_text = json_dumps(known, MB_LINE_FORMAT | JSON_SORT_KEYS);
    return strcmp(told_text, known_text) > 0;
}
