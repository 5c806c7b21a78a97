#include "mbplan/project/gates.h"

#include "mbplan/base/array.h"
#include "mbplan/template/jinja.h"

static void clear_sql(MbGateSql *sql)
{
    g_clear_pointer(&sql->parsed, mb_parsed_sql_free);
    g_clear_pointer(&sql->template, mb_template_free);
}

static void clear_audit(void *element)
{
    MbAudit *audit = element;
    g_free(audit->name);
    g_free(audit->place);
    g_strfreev(audit->columns);
    clear_sql(&audit->sql);
}

static void clear_condition(void *element)
{
    MbCondition *condition = element;
    g_free(condition->place);
    g_strfreev(condition->command);
    clear_sql(&condition->sql);
}

GArray *mb_audits_new(void)
{
    return mb_array_new(sizeof(MbAudit), clear_audit);
}

GArray *mb_conditions_new(void)
{
    return mb_array_new(sizeof(MbCondition), clear_condition);
}

const char *mb_audits_hash(const GArray *audits)
{
    if (audits->len == 0) {
        return NULL;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    mb_foreach (const MbAudit, audit, audits) {
        g_autofree char *columns = g_strjoinv("\n", audit->columns);
        g_autofree char *sql =
            audit->sql.template != NULL ? mb_template_hash(audit->sql.template) : g_strdup("");
        g_string_append_printf(text, "%d %d %d %s %s\n%s\n", audit->kind, audit->only_warns,
                               audit->min_rows, sql, audit->name, columns);
    }
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    hash[MB_HASH_DIGITS] = '\0';
    return g_intern_string(hash);
}

bool mb_model_waits_for_rows(const MbModel *model)
{
    bool waits = false;
    mb_foreach (const MbCondition, condition, model->conditions) {
        waits |= condition->kind != MB_CONDITION_COMMAND;
    }
    return waits;
}

GPtrArray *mb_model_gate_sql(const MbModel *model)
{
    GPtrArray *all = g_ptr_array_new();
    mb_foreach (MbAudit, audit, model->audits) {
        if (audit->sql.parsed != NULL) {
            g_ptr_array_add(all, &audit->sql);
        }
    }
    mb_foreach (MbCondition, condition, model->conditions) {
        if (condition->sql.parsed != NULL) {
            g_ptr_array_add(all, &condition->sql);
        }
    }
    return all;
}

bool mb_model_gates_ended_batches(const MbModel *model)
{
    bool gates = mb_model_has_conditions(model);
    mb_foreach (const MbAudit, audit, model->audits) {
        gates |= audit->kind == MB_AUDIT_MIN_ROWS;
    }
    return gates;
}
