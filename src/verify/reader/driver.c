#include "mbplan/verify/reader/driver.h"

#include "mbplan/base/error.h"

#include <stdatomic.h>

static bool afford(const MbReader *reader, const MbQuestion *question, GError **error)
{
    MbAllowance *allowance = reader->allowance;
    int64_t bytes = 0;
    if (allowance == NULL) {
        return true;
    }
    if (!mb_warehouse_estimate(reader->warehouse, question->timeout, question->statements, &bytes,
                               error)) {
        return false;
    }
    if (atomic_fetch_sub(&allowance->bytes_left, bytes) >= bytes) {
        return true;
    }
    allowance->bytes_left += bytes;
    allowance->is_spent = true;
    return mb_fail(error, MB_ERROR_CANCELLED, "it would read more bytes than are allowed");
}

static void ask(const MbReader *reader, const MbQuestion *question, MbAnswer *answer,
                GError **error)
{
    MbWarehouse *warehouse = reader->warehouse;
    MbTimeout timeout = question->timeout;
    const MbZone *zone = mb_table_dbt_zone(question->table);
    mb_warehouse_set_zone(warehouse, zone != NULL || question->runs_model
                                         ? mb_table_query_zone(question->table)
                                         : NULL);
    switch (question->ask) {
    case MB_ASK_LOOKUP:
        mb_warehouse_lookup(warehouse, timeout, &question->table->relation, &answer->lookup, error);
        break;
    case MB_ASK_COLUMNS:
        answer->columns =
            mb_warehouse_describe(warehouse, timeout, question->statements->pdata[0], error);
        break;
    case MB_ASK_ROWS:
        if (afford(reader, question, error)) {
            answer->rows = mb_warehouse_query_all(warehouse, timeout, question->statements, error);
        }
        break;
    }
    mb_warehouse_set_zone(warehouse, NULL);
}

/* Once the warehouse is out of reach, or the user has said stop, the rest fail without a try. */
bool mb_send_through_driver(MbReader *reader, const MbQuestion **fatal)
{
    g_autoptr(GError) failure = NULL;
    bool ok = true;
    mb_foreach (const MbQuestion, question, reader->questions) {
        MbAnswer answer = {0};
        bool is_wanted = mb_question_is_wanted(question);
        if (is_wanted && *fatal == NULL) {
            g_clear_error(&failure);
            ask(reader, question, &answer, &failure);
            bool ends_all = failure != NULL &&
                            (failure->code == MB_ERROR_CANCELLED || mb_reader_is_down(reader));
            *fatal = ends_all ? question : NULL;
        }
        ok &= is_wanted && mb_question_deliver(question, &answer, failure);
    }
    return ok;
}

MbReader *mb_driver_reader_new(MbWarehouse *warehouse, const MbDialect *dialect)
{
    return mb_reader_new((MbReader){mb_send_through_driver, dialect, .warehouse = warehouse});
}

static bool check_target(const MbProject *project, GError **error)
{
    if (project->target.type == NULL && project->target.obstacle != NULL) {
        return mb_fail(error, MB_ERROR_INPUT, "%s", project->target.obstacle);
    }
    return project->target.type != NULL ||
           mb_fail(error, MB_ERROR_INPUT,
                   "the project has no warehouse to connect to; add one to mbplan.yml, as in "
                   "`targets: {dev: {type: sqlite, path: warehouse.db}}`");
}

MbReader *mb_project_driver_reader(const MbProject *project, bool read_only, GCancellable *stop,
                                   GError **error)
{
    json_auto_t *keys =
        check_target(project, error) ? mb_target_connection(&project->target, error) : NULL;
    const MbDialect *dialect = keys != NULL ? mb_dialect_find(project->target.type, error) : NULL;
    MbConnOptions options = {
        .type = project->target.type,
        .keys = keys,
        .dir = project->dir,
        .read_only = read_only,
    };
    return dialect != NULL ? mb_driver_reader_new(mb_warehouse_new(&options, stop), dialect) : NULL;
}
