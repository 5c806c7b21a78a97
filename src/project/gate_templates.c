/* The SQL of a node's audits and conditions, with its names looked up. */
#include "stages.h"

#include "mbplan/base/array.h"
#include "mbplan/project/gates.h"

/* It has the margins with which the model itself reads the table. */
static const MbInput *gate_input(MbNode *node, const MbNode *named)
{
    MbModel *model = &node->settings.model;
    const MbTable *table = &named->settings.model.table;
    mb_foreach_ptr (const MbInput, known, model->gate_inputs) {
        if (known->table == table) {
            return known;
        }
    }
    MbInput *input = g_new0(MbInput, 1);
    input->table = table;
    mb_foreach (const MbEdge, edge, node->edges) {
        if (edge->node == named) {
            input->before = edge->before;
            input->after = edge->after;
        }
    }
    g_ptr_array_add(model->gate_inputs, input);
    return input;
}

static MbPart make_part(MbNode *node, const MbGraph *graph, const MbSlot *slot, bool filters)
{
    const MbNode *named = slot->key != NULL ? g_hash_table_lookup(graph->by_key, slot->key) : NULL;
    if (named == NULL || named == node) {
        return (MbPart){named == node ? MB_PART_THIS : slot->kind,
                        .needs_alias = slot->needs_alias};
    }
    const MbTable *table = &named->settings.model.table;
    if (!filters || slot->kind == MB_PART_TABLE || table->event_time == NULL ||
        named->has_own_event_time) {
        return (MbPart){MB_PART_TABLE, .table = table};
    }
    return (MbPart){MB_PART_INPUT, NULL, gate_input(node, named), table, slot->needs_alias};
}

/* A tag in a comment is dropped, since what it stands for may span lines. */
static void make_template(MbNode *node, const MbGraph *graph, MbGateSql *sql, bool filters)
{
    const GString *text = sql->parsed->text;
    size_t done = 0;
    sql->template = mb_template_new();
    mb_foreach (const MbSlot, slot, sql->parsed->slots) {
        mb_template_add_text(sql->template, text->str + done, slot->offset - done);
        if (!slot->in_comment) {
            MbPart part = make_part(node, graph, slot, filters);
            g_array_append_val(sql->template->parts, part);
        }
        done = slot->offset + 1;
    }
    mb_template_add_text(sql->template, text->str + done, text->len - done);
}

/* Such a condition draws its own bounds, and mostly looks past the batch's end. */
static bool names_batch(const MbParsedSql *sql)
{
    bool names = false;
    mb_foreach (const MbSlot, slot, sql->slots) {
        names |= mb_slot_names_batch(slot);
    }
    return names;
}

void mb_node_make_gates(MbNode *node, const MbGraph *graph)
{
    MbModel *model = &node->settings.model;
    mb_foreach (MbAudit, audit, model->audits) {
        if (audit->sql.parsed != NULL) {
            make_template(node, graph, &audit->sql, true);
        }
    }
    mb_foreach (MbCondition, condition, model->conditions) {
        if (condition->sql.parsed != NULL) {
            make_template(node, graph, &condition->sql, !names_batch(condition->sql.parsed));
        }
    }
    model->audits_hash = mb_audits_hash(model->audits);
}
