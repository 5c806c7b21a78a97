#include "fixture.h"

#include "mbplan/time/parse.h"

static void clear_part(void *part)
{
    g_free(((MbPart *)part)->text);
}

static void free_template(void *template)
{
    g_array_unref(((MbTemplate *)template)->parts);
    g_free(template);
}

static MbPart part_for(Fixture *fixture, const char *word)
{
    static const struct {
        const char *word;
        MbPartKind kind;
    } markers[] = {
        {"@events", MB_PART_INPUT}, {"@aliased", MB_PART_INPUT},     {"@all", MB_PART_TABLE},
        {"@this", MB_PART_THIS},    {"@start", MB_PART_BATCH_START}, {"@end", MB_PART_BATCH_END},
        {"@id", MB_PART_BATCH_ID},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(markers); i++) {
        if (strcmp(markers[i].word, word) == 0) {
            return (MbPart){markers[i].kind, NULL, &fixture->input, &fixture->source, i == 0};
        }
    }
    return (MbPart){.kind = MB_PART_TEXT, .text = g_strdup(word)};
}

MbTemplate *fixture_template(Fixture *fixture, const char *text)
{
    MbTemplate *template = g_new0(MbTemplate, 1);
    template->parts = g_array_new(FALSE, FALSE, sizeof(MbPart));
    g_array_set_clear_func(template->parts, clear_part);
    g_auto(GStrv) words = g_regex_split_simple("(@[a-z]+)", text, 0, 0);
    for (GStrv word = words; *word != NULL; word++) {
        MbPart part = part_for(fixture, *word);
        g_array_append_val(template->parts, part);
    }
    g_ptr_array_add(fixture->templates, template);
    return template;
}

Fixture *fixture_new(const char *dialect, const char *query)
{
    static char *none[] = {NULL};
    Fixture *fixture = g_new0(Fixture, 1);
    fixture->templates = g_ptr_array_new_with_free_func(free_template);
    fixture->source = (MbTable){.key = (char *)"raw.events",
                                .relation = {NULL, (char *)"raw", (char *)"events"},
                                .event_time = (char *)"at"};
    fixture->input.table = &fixture->source;
    fixture->model = (MbModel){
        .name = (char *)"orders",
        .origin = (char *)"models/orders.sql",
        .table = {.key = (char *)"orders",
                  .relation.name = (char *)"orders",
                  .event_time = (char *)"at"},
        .grid = {{1, MB_UNIT_DAY}, mb_zone_utc(), G_DATE_MONDAY},
        .end = MB_TIME_MAX,
        .frozen_before = MB_TIME_MIN,
        .built_by = MB_BUILT_BY_SQL,
        .sql = fixture_template(fixture, query),
        .reads_this = strstr(query, "@this") != NULL,
        .pre_hooks = g_ptr_array_new(),
        .post_hooks = g_ptr_array_new(),
        .cluster_by = none,
        .inputs = g_ptr_array_new(),
        .gate_inputs = g_ptr_array_new(),
    };
    g_ptr_array_add(fixture->model.inputs, &fixture->input);
    fixture->sql = (MbSqlModel){
        .dialect = mb_dialect_find(dialect, NULL),
        .model = &fixture->model,
        .known_columns =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref),
        .into = &fixture->model.table.relation,
    };
    ck_assert_ptr_nonnull(fixture->sql.dialect);
    return fixture;
}

void fixture_free(Fixture *fixture)
{
    g_ptr_array_unref(fixture->templates);
    g_ptr_array_unref(fixture->model.pre_hooks);
    g_ptr_array_unref(fixture->model.post_hooks);
    g_ptr_array_unref(fixture->model.inputs);
    g_ptr_array_unref(fixture->model.gate_inputs);
    g_hash_table_unref(fixture->sql.known_columns);
    g_clear_pointer(&fixture->output, g_array_unref);
    g_free(fixture);
}

static GArray *parse_columns(const char *text)
{
    GArray *columns = mb_columns_new();
    g_auto(GStrv) definitions = g_strsplit(text, "; ", -1);
    for (GStrv definition = definitions; *definition != NULL; definition++) {
        g_auto(GStrv) words = g_strsplit(*definition, " ", 2);
        mb_columns_add(columns, words[0], words[1]);
    }
    return columns;
}

void fixture_know(Fixture *fixture, const MbTable *table, const char *columns)
{
    g_hash_table_insert(fixture->sql.known_columns, table->key, parse_columns(columns));
}

void fixture_know_output(Fixture *fixture, const char *columns)
{
    g_clear_pointer(&fixture->output, g_array_unref);
    fixture->sql.output = fixture->output = parse_columns(columns);
}

void fixture_set_zone(Fixture *fixture, const char *zone)
{
    fixture->model.grid.zone = mb_zone_find(zone, NULL);
    ck_assert_ptr_nonnull(fixture->model.grid.zone);
}

MbWindow fixture_window(const Fixture *fixture, const char *start, const char *end)
{
    MbWindow window;
    ck_assert(mb_time_parse_absolute(start, fixture->model.grid.zone, &window.start, NULL));
    ck_assert(mb_time_parse_absolute(end, fixture->model.grid.zone, &window.end, NULL));
    return window;
}

void fixture_script(const Fixture *fixture, GString *script, MbScriptKind kind, MbWindow span)
{
    mb_script_begin(script, &fixture->sql, kind, span);
    for (MbTime start = span.start; start < span.end;) {
        MbWindow batch = mb_grid_batch(&fixture->model.grid, start);
        mb_script_batch(script, &fixture->sql, kind, batch);
        start = batch.end;
    }
    mb_script_end(script, &fixture->sql, kind, span);
}
