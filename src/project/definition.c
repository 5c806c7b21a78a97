/* A batched model's definition. Ledgers keep it, and a batch with another is outdated, so the same
 * model must give the same text in every release. */
#include "stages.h"

#include "mbplan/base/definition.h"
#include "mbplan/project/code.h"
#include "mbplan/template/sql_text.h"

#include <string.h>

enum {
    HASH_DIGITS = 16,
    MINUTES_PER_HOUR = 60,
};

static const char *zone_name(const MbZone *zone)
{
    static const char *const utc_names[] = {"UTC",  "UCT",   "Universal", "Zulu",      "GMT",
                                            "GMT0", "GMT+0", "GMT-0",     "Greenwich", NULL};
    const char *name = zone != NULL ? mb_zone_name(zone) : "UTC";
    const char *last_part = g_str_has_prefix(name, "Etc/") ? name + strlen("Etc/") : name;
    return g_strv_contains(utc_names, last_part) ? "UTC" : name;
}

static MbTimeText describe_period(MbPeriod period)
{
    if (period.unit == MB_UNIT_MINUTE && period.count % MINUTES_PER_HOUR == 0) {
        period = (MbPeriod){period.count / MINUTES_PER_HOUR, MB_UNIT_HOUR};
    }
    return mb_period_format(period);
}

static char *describe_batch_size(const MbGrid *grid)
{
    static const char *const days[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};
    MbTimeText size = describe_period(grid->size);
    return grid->size.unit == MB_UNIT_WEEK
               ? g_strconcat(size.text, " from ", days[grid->week_start - G_DATE_MONDAY], NULL)
               : g_strdup(size.text);
}

/* NULL if the table has none. Where dbt has an expression, that is what the rows go by. */
static char *describe_event_time(const MbNode *node)
{
    const MbTable *table = &node->settings.model.table;
    g_autofree char *column = node->time_expression != NULL
                                  ? mb_sql_text_compact(node->time_expression, (MbSqlSyntax){0})
                                  : g_strdup(table->event_time);
    const char *zone = zone_name(table->event_time_zone);
    return column != NULL && strcmp(zone, "UTC") != 0 ? g_strconcat(column, " in ", zone, NULL)
                                                      : g_steal_pointer(&column);
}

static char *describe_table(const MbNode *node)
{
    const MbRelation *relation = &node->settings.model.table.relation;
    g_autofree char *name = mb_relation_describe(relation);
    return relation->database != NULL ? g_strconcat(relation->database, ".", name, NULL)
                                      : g_steal_pointer(&name);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *join_sorted(GPtrArray *texts)
{
    g_ptr_array_sort(texts, compare_texts);
    g_ptr_array_add(texts, NULL);
    return g_strjoinv(", ", (char **)texts->pdata);
}

static void append_margin(GString *text, char sign, MbPeriod margin)
{
    if (margin.count > 0) {
        g_string_append_printf(text, " %c%s", sign, describe_period(margin).text);
    }
}

static char *describe_reads(const MbNode *node)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(g_free);
    mb_foreach (const MbEdge, edge, node->edges) {
        bool is_read = edge->use.by_window || edge->is_in_depends_on;
        if (is_read && (edge->before.count > 0 || edge->after.count > 0)) {
            GString *text = g_string_new(edge->node->key);
            append_margin(text, '-', edge->before);
            append_margin(text, '+', edge->after);
            g_ptr_array_add(inputs, g_string_free(text, FALSE));
        }
    }
    return join_sorted(inputs);
}

/* What decides which of a table's rows the query gets, besides the margins. */
static char *describe_input(const MbEdge *edge)
{
    static const char *const types[] = {
        [MB_TIME_TYPE_UNKNOWN] = "",
        [MB_TIME_TYPE_DATE] = "date",
        [MB_TIME_TYPE_TIMESTAMP] = "timestamp",
        [MB_TIME_TYPE_TIMESTAMPTZ] = "timestamptz",
        [MB_TIME_TYPE_EPOCH_SECONDS] = "epoch_seconds",
        [MB_TIME_TYPE_EPOCH_MILLIS] = "epoch_millis",
        [MB_TIME_TYPE_YYYYMMDD] = "yyyymmdd",
    };
    const MbNode *input = edge->node;
    GString *text = g_string_new(input->key);
    if (input->is_source) {
        g_autofree char *table = describe_table(input);
        g_string_append_printf(text, "\n%s", table);
    }
    if (edge->use.by_window) {
        g_autofree char *event_time = describe_event_time(input);
        g_string_append_printf(text, "\n%s\n%s", event_time,
                               types[input->settings.model.table.event_time_type]);
    }
    return g_string_free(text, FALSE);
}

static char *describe_inputs(const MbNode *node)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(g_free);
    mb_foreach (const MbEdge, edge, node->edges) {
        if (edge->use.by_window || edge->use.whole) {
            g_ptr_array_add(inputs, describe_input(edge));
        }
    }
    return join_sorted(inputs);
}

/* The text with a mark for each tag, and then a line for each of those outside comments. */
static char *describe_query(const MbNode *node, MbSqlSyntax syntax)
{
    static const char *const kinds[] = {
        [MB_PART_INPUT] = "filtered",    [MB_PART_TABLE] = "whole",   [MB_PART_THIS] = "this",
        [MB_PART_BATCH_START] = "start", [MB_PART_BATCH_END] = "end", [MB_PART_BATCH_ID] = "id",
    };
    g_autofree char *marked = g_strdup(node->sql->text->str);
    g_autoptr(GString) tags = g_string_new(NULL);
    const MbSlot *slot = (const MbSlot *)node->sql->slots->data;
    mb_foreach (const MbPart, part, node->settings.model.sql->parts) {
        if (part->kind == MB_PART_TEXT) {
            continue;
        }
        marked[slot->offset] = MB_TAG_MARK;
        if (!slot->in_comment) {
            g_string_append_printf(tags, "\n%s %s", kinds[part->kind],
                                   part->table != NULL ? part->table->key : "");
        }
        slot++;
    }
    g_autofree char *compact = mb_sql_text_compact(marked, syntax);
    return g_strconcat(compact, tags->str, NULL);
}

/* NULL for a model without SQL. MD5 is enough to notice an edit, and every command pays for it. */
static char *hash_sql(const MbNode *node, MbSqlSyntax syntax)
{
    if (node->code == NULL && node->sql == NULL) {
        return NULL;
    }
    g_autofree char *query = node->code == NULL ? describe_query(node, syntax) : NULL;
    g_autofree char *inputs = describe_inputs(node);
    g_autofree char *all = g_strconcat(query != NULL ? query : node->code, "\n\n", inputs, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_MD5, all, -1);
    return g_strndup(hash, HASH_DIGITS);
}

char *mb_node_definition(const MbNode *node, MbSqlSyntax syntax)
{
    const MbGrid *grid = &node->settings.model.grid;
    g_autofree char *sql = hash_sql(node, syntax);
    g_autofree char *batch_size = describe_batch_size(grid);
    g_autofree char *event_time = describe_event_time(node);
    g_autofree char *reads = describe_reads(node);
    g_autofree char *table = describe_table(node);
    return mb_definition_join((const char *const[MB_DEFINITION_PARTS]){
        [MB_DEFINITION_SQL] = sql,
        [MB_DEFINITION_TIMEZONE] = zone_name(grid->zone),
        [MB_DEFINITION_BATCH_SIZE] = batch_size,
        [MB_DEFINITION_EVENT_TIME] = event_time,
        [MB_DEFINITION_READS] = reads,
        [MB_DEFINITION_TABLE] = table,
    });
}
