/* Looks up the names in one node's SQL, hooks, `depends_on` and `reads`. */
#include "project/stages.h"

#include <string.h>

#include "mbplan/project/gates.h"

typedef struct {
    MbNode *node;
    const MbGraph *graph;
    GHashTable *edge_numbers; /* An MbNode to the index of the edge that leads to it. */
    GPtrArray *warnings;
} Lookup;

static MbTable *table_of(MbNode *node)
{
    return &node->settings.model.table;
}

static MbNode *find_node(const MbGraph *graph, const char *key, bool is_source, MbPlace place,
                         GError **error)
{
    const char *kind = is_source ? "source" : "model";
    MbNode *node = g_hash_table_lookup(graph->by_key, key);
    if (node == NULL || node->is_source != is_source) {
        g_autofree const char **keys = mb_graph_keys(graph, is_source);
        if (keys[0] != NULL) {
            mb_fail_unknown(error, place, kind, key, keys);
        } else {
            mb_fail_at(error, place, "unknown source '%s'; declare it in models/sources.yml", key);
        }
        return NULL;
    }
    if (!node->settings.enabled && node->left_out != NULL) {
        mb_fail_at(error, place, "%s '%s' cannot be read: %s", kind, key, node->left_out);
        return NULL;
    }
    if (!node->settings.enabled) {
        g_autofree char *where =
            mb_place_describe(mb_layer_find(node->stated, "enabled")->value.place);
        mb_fail_at(error, place, "%s '%s' is disabled in %s; enable it, or disable this model too",
                   kind, key, where);
        return NULL;
    }
    return node;
}

/* The edge must exist. */
static MbEdge *find_edge(const Lookup *lookup, const MbNode *to)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(lookup->edge_numbers, to));
    return &g_array_index(lookup->node->edges, MbEdge, number);
}

static void add_edge(Lookup *lookup, MbNode *to, bool by_window, MbPlace place)
{
    GArray *edges = lookup->node->edges;
    if (!g_hash_table_contains(lookup->edge_numbers, to)) {
        MbEdge edge = {.node = to, .place = place};
        g_hash_table_insert(lookup->edge_numbers, to, GUINT_TO_POINTER(edges->len));
        g_array_append_val(edges, edge);
        g_ptr_array_add(to->readers, lookup->node);
    }
    find_edge(lookup, to)->by_window |= by_window;
}

/* One by which its readers filter it. */
static bool has_event_time(const MbNode *node)
{
    return (node->settings.model.table.event_time != NULL && !node->has_own_event_time) ||
           node->time_expression != NULL;
}

static bool add_dependencies(Lookup *lookup, GError **error)
{
    mb_foreach (const MbDependency, named, lookup->node->dependencies) {
        MbNode *to = find_node(lookup->graph, named->key, named->is_source, named->place, error);
        if (to == NULL) {
            return false;
        }
        add_edge(lookup, to, named->is_filtered && has_event_time(to), named->place);
        MbUse *use = &find_edge(lookup, to)->use;
        use->by_window |= named->use.by_window && has_event_time(to);
        use->whole |= named->use.whole || (named->use.by_window && !has_event_time(to));
    }
    return true;
}

static bool add_depends_on(Lookup *lookup, GError **error)
{
    mb_foreach (const MbMention, named, lookup->node->settings.depends_on) {
        MbNode *to = g_hash_table_lookup(lookup->graph->by_key, named->name);
        if (to == lookup->node && mb_layer_find(to->stated, "depends_on")->is_shared) {
            continue;
        }
        bool is_source = to != NULL && to->is_source;
        to = find_node(lookup->graph, named->name, is_source, named->place, error);
        if (to == NULL) {
            return false;
        }
        add_edge(lookup, to, !is_source || table_of(to)->event_time != NULL, named->place);
        find_edge(lookup, to)->is_in_depends_on = true;
    }
    return true;
}

/* What a hook or a gate names is built first, but is no input: no row of the model comes from it.
 */
static bool add_named_in(Lookup *lookup, const MbParsedSql *sql, GError **error)
{
    mb_foreach (const MbSlot, slot, sql->slots) {
        if (slot->key == NULL) {
            continue;
        }
        MbNode *to = find_node(lookup->graph, slot->key, slot->is_source, slot->place, error);
        if (to == NULL) {
            return false;
        }
        if (to != lookup->node) {
            add_edge(lookup, to, false, slot->place);
        }
    }
    return true;
}

static bool add_hooks_and_gates(Lookup *lookup, GError **error)
{
    const MbSettings *settings = &lookup->node->settings;
    g_autoptr(GPtrArray) gates = mb_model_gate_sql(&settings->model);
    bool ok = true;
    mb_foreach_ptr (const MbParsedSql, hook, settings->pre_hooks) {
        ok = ok && add_named_in(lookup, hook, error);
    }
    mb_foreach_ptr (const MbParsedSql, hook, settings->post_hooks) {
        ok = ok && add_named_in(lookup, hook, error);
    }
    mb_foreach_ptr (const MbGateSql, gate, gates) {
        ok = ok && add_named_in(lookup, gate->parsed, error);
    }
    return ok;
}

/* `reads` calls an input by its key or, if only one source has it, by its table's name. Margins
 * that are stated for all models may name a table that this one does not read: `found` is NULL. */
static bool find_input(const Lookup *lookup, const MbMention *named, const MbNode **found,
                       GError **error)
{
    *found = g_hash_table_lookup(lookup->graph->by_key, named->name);
    if (g_hash_table_contains(lookup->edge_numbers, *found)) {
        return true;
    }
    *found = NULL;
    const GArray *edges = lookup->node->edges;
    g_autofree const char **keys = g_new0(const char *, edges->len + 1);
    for (guint i = 0; i < edges->len; i++) {
        const MbNode *input = g_array_index(edges, MbEdge, i).node;
        keys[i] = input->key;
        if (strcmp(input->name, named->name) != 0) {
            continue;
        }
        if (*found != NULL) {
            return mb_fail_at(error, named->place, "'%s' in reads is ambiguous; write '%s' or '%s'",
                              named->name, (*found)->key, keys[i]);
        }
        *found = input;
    }
    if (*found != NULL || mb_layer_find(lookup->node->stated, "reads")->is_shared) {
        return true;
    }
    g_autofree char *what = g_strdup_printf("input of model '%s':", lookup->node->key);
    return mb_fail_unknown(error, named->place, what, named->name, keys);
}

static bool add_margins(Lookup *lookup, GError **error)
{
    mb_foreach (const MbMention, named, lookup->node->settings.reads) {
        const MbNode *input = NULL;
        if (!find_input(lookup, named, &input, error)) {
            return false;
        }
        if (input == NULL) {
            continue;
        }
        MbEdge *edge = find_edge(lookup, input);
        /* dbt has no margins, so a model that needs one takes all of the table and filters it. */
        if (!edge->by_window && lookup->node->settings.model.dbt != NULL &&
            (has_event_time(input) || mb_model_has_no_rows(&input->settings.model))) {
            edge->by_window = edge->is_unfiltered = true;
            edge->use = (MbUse){.by_window = true};
        }
        if (edge->by_window) {
            edge->before = named->before;
            edge->after = named->after;
        } else {
            mb_warn_at(lookup->warnings, named->place,
                       "these margins have no effect, since '%s' reads all of '%s'",
                       lookup->node->key, input->key);
        }
    }
    return true;
}

static bool can_be_counted(const MbNode *node)
{
    const MbModel *model = &node->settings.model;
    bool is_ephemeral = model->dbt != NULL && model->dbt->stored_as == MB_STORED_NOWHERE;
    return (model->table.event_time != NULL || node->is_batched) &&
           (!is_ephemeral || model->table.query != NULL);
}

static void add_indirect_edge(Lookup *lookup, MbNode *to, const MbEdge *through)
{
    bool is_new = !g_hash_table_contains(lookup->edge_numbers, to);
    add_edge(lookup, to, false, through->place);
    MbEdge *edge = find_edge(lookup, to);
    if (is_new) {
        edge->is_indirect = true;
        g_ptr_array_remove(to->readers, lookup->node);
    }
    if (!edge->by_window) {
        edge->by_window = edge->is_unfiltered = true;
        edge->before = through->before;
        edge->after = through->after;
    }
}

/* Where a view or an ephemeral model cannot be counted by time, the tables behind it stand in for
 * it. They may be timed otherwise, or be only some of what it reads, so the verdict says so.
 * `edge` is a copy, since the array that it is from grows. */
static void look_behind(Lookup *lookup, MbEdge edge)
{
    g_autoptr(GPtrArray) views = g_ptr_array_new();
    g_ptr_array_add(views, edge.node);
    for (guint next = 0; next < views->len; next++) {
        mb_foreach (const MbDependency, named, ((MbNode *)views->pdata[next])->dependencies) {
            MbNode *behind = g_hash_table_lookup(lookup->graph->by_key, named->key);
            if (behind == lookup->node || !behind->settings.enabled) {
                continue;
            }
            if (can_be_counted(behind)) {
                add_indirect_edge(lookup, behind, &edge);
            } else if (mb_model_has_no_rows(&behind->settings.model) &&
                       !g_ptr_array_find(views, behind, NULL)) {
                g_ptr_array_add(views, behind);
            }
        }
    }
}

static void look_behind_views(Lookup *lookup)
{
    MbNode *node = lookup->node;
    MbDbtModel *dbt = node->settings.model.dbt;
    for (guint i = 0; dbt != NULL && i < node->dependencies->len; i++) {
        const MbDependency *named = &g_array_index(node->dependencies, MbDependency, i);
        MbEdge edge = *find_edge(lookup, g_hash_table_lookup(lookup->graph->by_key, named->key));
        if ((named->is_filtered || edge.by_window) && !can_be_counted(edge.node) &&
            mb_model_has_no_rows(&edge.node->settings.model)) {
            look_behind(lookup, edge);
            dbt->has_hidden_rows |= edge.by_window;
        }
    }
}

static bool list_inputs(MbNode *node, GError **error)
{
    MbModel *model = &node->settings.model;
    mb_foreach (MbEdge, edge, node->edges) {
        const MbTable *table = table_of(edge->node);
        model->reads_whole_table |= edge->use.whole;
        if (!edge->by_window || !can_be_counted(edge->node)) {
            continue;
        }
        edge->input = g_new(MbInput, 1);
        *edge->input = (MbInput){table, edge->before, edge->after,
                                 edge->is_unfiltered || mb_model_is_classic(model),
                                 .is_in_query = model->dbt != NULL && node->sql == NULL};
        g_ptr_array_add(model->inputs, edge->input);
        /* A model that has no SQL puts no filter on its inputs. */
        if (node->sql != NULL &&
            !mb_model_check_grain(model, table, table->event_time_type, error)) {
            return false;
        }
    }
    return mb_model_check_grain(model, &model->table, model->table.event_time_type, error);
}

static void add_read_whole(MbModel *model, const MbTable *table)
{
    if (!g_ptr_array_find(model->read_whole, table, NULL)) {
        g_ptr_array_add(model->read_whole, (void *)table);
    }
}

/* For SQL that only dbt can render. An ephemeral model is part of that, with all that it reads. */
static void list_read_whole(const Lookup *lookup)
{
    g_autoptr(GPtrArray) read = g_ptr_array_new();
    mb_foreach (const MbEdge, edge, lookup->node->edges) {
        if (edge->input == NULL || edge->is_unfiltered || edge->use.whole) {
            g_ptr_array_add(read, edge->node);
        }
    }
    for (guint next = 0; next < read->len; next++) {
        MbNode *node = read->pdata[next];
        const MbDbtModel *dbt = node->settings.model.dbt;
        if (dbt == NULL || dbt->stored_as != MB_STORED_NOWHERE) {
            add_read_whole(&lookup->node->settings.model, table_of(node));
            continue;
        }
        mb_foreach (const MbDependency, named, node->dependencies) {
            MbNode *behind = g_hash_table_lookup(lookup->graph->by_key, named->key);
            if (!g_ptr_array_find(read, behind, NULL)) {
                g_ptr_array_add(read, behind);
            }
        }
    }
}

static MbPart make_part(const Lookup *lookup, const MbSlot *slot, bool is_hook)
{
    if (slot->key == NULL) {
        return (MbPart){.kind = slot->kind, .needs_alias = slot->needs_alias};
    }
    MbNode *to = g_hash_table_lookup(lookup->graph->by_key, slot->key);
    if (to == lookup->node) {
        return (MbPart){.kind = MB_PART_THIS, .needs_alias = slot->needs_alias};
    }
    /* A name in a comment is not filtered: a filter of several lines would end the comment. */
    if (is_hook || slot->in_comment || slot->kind == MB_PART_TABLE ||
        table_of(to)->event_time == NULL || to->has_own_event_time) {
        return (MbPart){.kind = MB_PART_TABLE, .table = table_of(to)};
    }
    return (MbPart){.kind = MB_PART_INPUT,
                    .input = find_edge(lookup, to)->input,
                    .table = table_of(to),
                    .needs_alias = slot->needs_alias};
}

static MbTemplate *make_template(const Lookup *lookup, const MbParsedSql *sql, bool is_hook)
{
    MbTemplate *template = mb_template_new();
    size_t done = 0;
    mb_foreach (const MbSlot, slot, sql->slots) {
        mb_template_add_text(template, sql->text->str + done, slot->offset - done);
        MbPart part = make_part(lookup, slot, is_hook);
        g_array_append_val(template->parts, part);
        done = slot->offset + 1;
    }
    mb_template_add_text(template, sql->text->str + done, sql->text->len - done);
    return template;
}

static void make_hooks(const Lookup *lookup, const GPtrArray *parsed, GPtrArray *hooks)
{
    mb_foreach_ptr (const MbParsedSql, hook, parsed) {
        g_ptr_array_add(hooks, make_template(lookup, hook, true));
    }
}

static void make_query(const Lookup *lookup, const MbParsedSql *sql)
{
    MbModel *model = &lookup->node->settings.model;
    model->sql = make_template(lookup, sql, false);
    mb_foreach (const MbPart, part, model->sql->parts) {
        if (part->kind == MB_PART_TABLE) {
            add_read_whole(model, part->table);
        } else if (part->input != NULL) {
            ((MbInput *)part->input)->is_in_query = true;
        }
    }
    if (model->dbt == NULL) {
        model->sql_hash = mb_template_hash(model->sql);
    }
    mb_foreach (const MbSlot, slot, sql->slots) {
        model->reads_this |= slot->kind == MB_PART_THIS && !slot->in_comment;
        model->names_batch |= mb_slot_names_batch(slot);
    }
    if (model->reads_this && model->concurrent_batches) {
        const MbStated *asked = mb_layer_find(lookup->node->stated, "concurrent_batches");
        if (asked != NULL && !asked->is_shared) {
            mb_warn_at(lookup->warnings, asked->value.key_place,
                       "concurrent_batches has no effect, since '%s' reads `this`", model->name);
        }
        model->concurrent_batches = false;
    }
}

bool mb_node_look_up_references(MbNode *node, const MbGraph *graph, GPtrArray *warnings,
                                GError **error)
{
    g_autoptr(GHashTable) edge_numbers = g_hash_table_new(NULL, NULL);
    Lookup lookup = {node, graph, edge_numbers, warnings};
    MbSettings *settings = &node->settings;
    if (!add_dependencies(&lookup, error) || !add_depends_on(&lookup, error)) {
        return false;
    }
    if (!node->is_batched) {
        return true;
    }
    if (!add_hooks_and_gates(&lookup, error) || !add_margins(&lookup, error)) {
        return false;
    }
    look_behind_views(&lookup);
    if (!list_inputs(node, error)) {
        return false;
    }
    make_hooks(&lookup, settings->pre_hooks, settings->model.pre_hooks);
    make_hooks(&lookup, settings->post_hooks, settings->model.post_hooks);
    mb_node_make_gates(node, graph);
    if (node->sql != NULL) {
        make_query(&lookup, node->sql);
    } else if (settings->model.dbt != NULL) {
        list_read_whole(&lookup);
    }
    return true;
}
