#include "fixtures.h"

#include "mbplan/base/error.h"
#include "mbplan/load/project.h"
#include "mbplan/time/parse.h"

void write_sources(void)
{
    mb_scratch_write("models/sources.yml", "sources:\n"
                                           "  - name: raw\n"
                                           "    tables:\n"
                                           "      - name: events\n"
                                           "        config: {event_time: created_at}\n"
                                           "      - name: people\n");
}

MbTime time_of(const char *text)
{
    MbTime time = 0;
    ck_assert(mb_time_parse_absolute(text, mb_zone_utc(), &time, NULL));
    return time;
}

static MbProject *try_load(const char *target, GError **error)
{
    g_autofree char *dir = mb_scratch_path(".");
    return mb_project_open(dir, &(MbProjectOptions){.target = target}, time_of(NOW), error);
}

MbProject *load(const char *target)
{
    g_autoptr(GError) error = NULL;
    MbProject *project = try_load(target, &error);
    assert_ok(error);
    return project;
}

void assert_load_fails(const char *target, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(MbProject) project = try_load(target, &error);
    ck_assert_msg(project == NULL, "it loaded, where \"%s\" was expected", expected);
    ck_assert(g_error_matches(error, MB_ERROR, MB_ERROR_INPUT));
    assert_contains(error->message, expected);
}

const MbModel *model_of(const MbProject *project, const char *name)
{
    g_autoptr(GError) error = NULL;
    const MbModel *model = mb_project_model(project, name, &error);
    assert_ok(error);
    return model;
}

const MbTable *table_of(const MbProject *project, const char *key)
{
    for (guint i = 0; i < project->tables->len; i++) {
        const MbTable *table = project->tables->pdata[i];
        if (strcmp(table->key, key) == 0) {
            return table;
        }
    }
    ck_abort_msg("there is no table %s", key);
    return NULL;
}

char *describe_template(const MbTemplate *template)
{
    static const char *const words[] = {[MB_PART_THIS] = "THIS",
                                        [MB_PART_BATCH_START] = "START",
                                        [MB_PART_BATCH_END] = "END",
                                        [MB_PART_BATCH_ID] = "ID"};
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < template->parts->len; i++) {
        const MbPart *part = &g_array_index(template->parts, MbPart, i);
        if (part->kind == MB_PART_INPUT) {
            g_string_append_printf(text, "<%s%s>", part->input->table->key,
                                   part->needs_alias ? " as" : "");
        } else if (part->kind == MB_PART_TABLE) {
            g_string_append_printf(text, "[%s]", part->table->key);
        } else {
            g_string_append(text, part->kind == MB_PART_TEXT ? part->text : words[part->kind]);
        }
    }
    return g_string_free(text, FALSE);
}

char *join_names(const GPtrArray *models)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < models->len; i++) {
        const MbModel *model = models->pdata[i];
        g_string_append_printf(text, "%s%s", i > 0 ? "|" : "", model->name);
    }
    return g_string_free(text, FALSE);
}

char *join_warnings(const MbProject *project)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < project->warnings->len; i++) {
        g_string_append_printf(text, "%s\n", (const char *)project->warnings->pdata[i]);
    }
    return g_string_free(text, FALSE);
}

void assert_owned(char *actual, const char *expected)
{
    ck_assert_pstr_eq(actual, expected);
    g_free(actual);
}
