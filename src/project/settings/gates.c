/* Reads `audits` and `wait_for`. */
#include "mbplan/project/gates.h"

#include "readers.h"

#include "mbplan/base/array.h"

/* In the order of MbAuditKind. */
static const char *const audit_kinds[] = {"not_null", "unique", "min_rows", "sql", NULL};

/* These settings are verbatim for the sake of their SQL, so any other member is rendered here. */
static bool read_rendered(const MbSettingInput *input, const char *key, MbSettingReader *read,
                          void *field, GError **error)
{
    MbValue member = mb_value_member(input->value, key);
    g_auto(MbOwnedValue) rendered = {0};
    if (mb_value_is_unset(member)) {
        return true;
    }
    if (!mb_jinja_render(member, &input->context->scope, &rendered, error)) {
        return false;
    }
    MbSettingInput part = mb_setting_part(input, rendered, key);
    return read(&part, field, error);
}

static bool read_sql(const MbSettingInput *input, MbGateSql *sql, GError **error)
{
    MbValue value = mb_value_member(input->value, "sql");
    g_autoptr(GPtrArray) parsed = g_ptr_array_new();
    if (json_is_string(value.json) &&
        !mb_jinja_add_hook(parsed, json_string_value(value.json), value.place,
                           &input->context->scope, &(size_t){0}, error)) {
        return false;
    }
    sql->parsed = parsed->len > 0 ? parsed->pdata[0] : NULL;
    return sql->parsed != NULL || mb_value_reject(value, "sql", "a query in a string", error);
}

/* Sets `index` to that of the one key among `kinds` which the mapping has. */
static bool find_kind(MbValue mapping, const char *what, const char *const *kinds, int *index,
                      GError **error)
{
    int found = 0;
    for (int i = 0; kinds[i] != NULL; i++) {
        if (json_object_get(mapping.json, kinds[i]) != NULL) {
            *index = i;
            found++;
        }
    }
    g_autofree char *list = g_strjoinv(", ", (char **)kinds);
    return found == 1 || mb_fail_at(error, mapping.place, "%s needs exactly one of: %s%s", what,
                                    list, found > 1 ? "; give each its own item in a list" : "");
}

static bool read_severity(const MbSettingInput *input, void *field, GError **error)
{
    static const char *const severities[] = {"error", "warn", NULL};
    int index = 0;
    bool ok = mb_value_choice(input->value, input->name, severities, &index, error);
    *(bool *)field = index == 1;
    return ok;
}

static bool read_min_rows(const MbSettingInput *input, void *field, GError **error)
{
    return mb_value_integer(input->value, input->name, 1, G_MAXINT, field, error);
}

static bool read_rule(const MbSettingInput *item, MbAudit *audit, GError **error)
{
    const char *key = audit_kinds[audit->kind];
    MbValue value = mb_value_member(item->value, key);
    switch (audit->kind) {
    case MB_AUDIT_SQL:
        return read_sql(item, &audit->sql, error) &&
               (audit->name != NULL ||
                mb_fail_at(error, item->value.place, "an audit with sql needs a name; add one"));
    case MB_AUDIT_MIN_ROWS:
        return read_rendered(item, key, read_min_rows, &audit->min_rows, error) &&
               (audit->min_rows > 0 || mb_value_reject(value, key, "a number of rows", error));
    default:
        return read_rendered(item, key, mb_read_identifiers, &audit->columns, error) &&
               (audit->columns[0] != NULL ||
                mb_value_reject(value, key, "a column, or a list of them", error));
    }
}

static bool read_audit(const MbSettingInput *item, MbAudit *audit, GError **error)
{
    static const char *const keys[] = {"not_null", "unique",   "min_rows", "sql",
                                       "name",     "severity", NULL};
    if (!json_is_object(item->value.json)) {
        return mb_value_reject(item->value, "an audit", "a mapping, as in `not_null: [id]`", error);
    }
    int kind = 0;
    if (!mb_value_check_keys(item->value, "an audit", keys, error) ||
        !find_kind(item->value, "an audit", audit_kinds, &kind, error)) {
        return false;
    }
    audit->kind = (MbAuditKind)kind;
    if (!read_rendered(item, "name", mb_read_text, &audit->name, error) ||
        !read_rendered(item, "severity", read_severity, &audit->only_warns, error) ||
        !read_rule(item, audit, error)) {
        return false;
    }
    if (audit->name == NULL) {
        g_autofree char *columns = g_strjoinv(", ", audit->columns);
        audit->name = columns[0] != '\0' ? g_strdup_printf("%s(%s)", audit_kinds[kind], columns)
                                         : g_strdup(audit_kinds[kind]);
    }
    return true;
}

bool mb_read_audits(const MbSettingInput *input, void *field, GError **error)
{
    GArray *audits = g_array_set_size(*(GArray **)field, 0);
    if (mb_value_count(input->value) > MB_MOST_AUDITS) {
        return mb_fail_at(error, input->value.place, "a model may have at most %d audits",
                          MB_MOST_AUDITS);
    }
    for (guint i = 0; i < mb_value_count(input->value); i++) {
        MbSettingInput item = mb_setting_part(input, mb_value_nth(input->value, i), input->name);
        MbAudit blank = {.place = mb_place_describe(item.value.place),
                         .columns = g_new0(char *, 1)};
        g_array_append_val(audits, blank);
        if (!read_audit(&item, &g_array_index(audits, MbAudit, i), error)) {
            return false;
        }
    }
    return true;
}

static bool read_condition(const MbSettingInput *item, MbCondition *condition, GError **error)
{
    static const char *const kinds[] = {"sql", "command", NULL};
    if (!json_is_object(item->value.json)) {
        return g_strcmp0(json_string_value(item->value.json), "inputs") == 0 ||
               mb_value_reject(item->value, item->name,
                               "`inputs`, {sql: ...}, {command: ...} or a list of these", error);
    }
    int kind = 0;
    if (!mb_value_check_keys(item->value, item->name, kinds, error) ||
        !find_kind(item->value, "a condition", kinds, &kind, error)) {
        return false;
    }
    condition->kind = (MbConditionKind)(MB_CONDITION_SQL + kind);
    if (condition->kind == MB_CONDITION_SQL) {
        return read_sql(item, &condition->sql, error);
    }
    MbSettingInput command =
        mb_setting_part(item, mb_value_member(item->value, "command"), "command");
    return mb_read_command(&command, &condition->command, error) &&
           (condition->command[0] != NULL ||
            mb_value_reject(command.value, "command", "a program to run", error));
}

bool mb_read_conditions(const MbSettingInput *input, void *field, GError **error)
{
    GArray *conditions = g_array_set_size(*(GArray **)field, 0);
    for (guint i = 0; i < mb_value_count(input->value); i++) {
        MbSettingInput item = mb_setting_part(input, mb_value_nth(input->value, i), input->name);
        MbCondition blank = {.place = mb_place_describe(item.value.place),
                             .command = g_new0(char *, 1)};
        g_array_append_val(conditions, blank);
        if (!read_condition(&item, &g_array_index(conditions, MbCondition, i), error)) {
            return false;
        }
    }
    return true;
}
