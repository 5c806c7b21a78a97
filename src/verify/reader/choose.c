/*   connect   The driver                              The questions go
 *   driver    any                                     through the driver
 *   dbt       any                                     through dbt
 *   auto      does not exist, or lacks a key          through dbt
 *   auto      signs in                                through the driver
 *   auto      fails to, and dbt succeeds              through dbt
 *   auto      fails to, and so does dbt               through the driver, which may try again */
#include "mbplan/verify/reader/choose.h"

#include "dbt.h"

#include "mbplan/base/error.h"
#include "mbplan/base/json.h"
#include "mbplan/base/log.h"
#include "mbplan/dbt/process/errand.h"
#include "mbplan/dialect/adapter.h"
#include "mbplan/warehouse/registry.h"

#include <string.h>

static void fail_all(MbReader *reader, const GError *failure, const MbQuestion **fatal)
{
    mb_foreach (const MbQuestion, question, reader->questions) {
        if (mb_question_is_wanted(question)) {
            mb_question_deliver(question, &(MbAnswer){0}, failure);
            *fatal = *fatal == NULL && question->error != NULL ? question : *fatal;
        }
    }
}

/* What kept the driver away is told too, since it is often dbt's trouble and says it better. */
static bool send_through_dbt(MbReader *reader, const MbQuestion **fatal)
{
    bool all_succeeded = false;
    g_autoptr(GError) failure = NULL;
    reader->is_down = !mb_send_through_dbt(reader, &all_succeeded, &failure);
    if (!reader->is_down) {
        return all_succeeded;
    }
    const GError *obstacle = failure->code != MB_ERROR_CANCELLED ? reader->obstacle : NULL;
    g_autoptr(GError) of_both = NULL;
    mb_fail(&of_both, obstacle != NULL ? obstacle->code : failure->code,
            "dbt could not answer: %s%s%s", failure->message,
            obstacle != NULL ? "; nor can mbplan sign in by itself: " : "",
            obstacle != NULL ? obstacle->message : "");
    fail_all(reader, of_both, fatal);
    return false;
}

static bool send_first(MbReader *reader, const MbQuestion **fatal)
{
    if (reader->questions->len == 0) {
        return true;
    }
    g_autoptr(GError) of_driver = NULL;
    g_autoptr(GError) of_dbt = NULL;
    bool all_succeeded = false;
    reader->send = mb_send_through_driver;
    if (mb_warehouse_connect(reader->warehouse, &of_driver) ||
        of_driver->code == MB_ERROR_CANCELLED) {
        return reader->send(reader, fatal);
    }
    mb_log(MB_LOG_DEBUG, "asking through dbt, since the driver failed: %s", of_driver->message);
    if (!mb_send_through_dbt(reader, &all_succeeded, &of_dbt)) {
        mb_log(MB_LOG_DEBUG, "dbt could not answer either: %s", of_dbt->message);
        return reader->send(reader, fatal);
    }
    reader->send = send_through_dbt;
    reader->asks_dbt = true;
    return all_succeeded;
}

static MbReader *new_dbt_reader(const MbProject *project, GCancellable *stop, GError *obstacle)
{
    return mb_reader_new((MbReader){
        send_through_dbt,
        mb_adapter_find(project->dbt->adapter).dialect,
        .project = project,
        .stop = stop,
        .obstacle = obstacle,
        .asks_dbt = true,
    });
}

/* dbt would create it, and then every table would seem to be gone. */
bool mb_project_lacks_database(const MbProject *project)
{
    bool names_file = project->dbt != NULL && mb_target_traits(project->target.type).names_file;
    json_auto_t *keys = names_file ? mb_target_connection(&project->target, NULL) : NULL;
    const char *path = mb_json_text(keys, "path");
    g_autofree char *absolute = path != NULL && strchr(path, ':') == NULL && path[0] != '~'
                                    ? g_canonicalize_filename(path, project->dir)
                                    : NULL;
    return absolute != NULL && !g_file_test(absolute, G_FILE_TEST_EXISTS);
}

MbReader *mb_project_reader(const MbProject *project, bool read_only, GCancellable *stop,
                            GError **error)
{
    const MbDbtProject *dbt = project->dbt;
    if (dbt == NULL || !read_only || dbt->connect == MB_CONNECT_DRIVER ||
        project->wrong_target != NULL || mb_project_lacks_database(project) ||
        (dbt->connect == MB_CONNECT_AUTO && !mb_dbt_is_installed(dbt))) {
        return mb_project_driver_reader(project, read_only, stop, error);
    }
    if (dbt->connect == MB_CONNECT_DBT || !mb_warehouse_has_driver(project->target.type)) {
        return new_dbt_reader(project, stop, NULL);
    }
    GError *obstacle = NULL;
    MbReader *reader = mb_project_driver_reader(project, true, stop, &obstacle);
    if (reader == NULL) {
        mb_log(MB_LOG_DEBUG, "asking through dbt: %s", obstacle->message);
        return new_dbt_reader(project, stop, obstacle);
    }
    if (reader->dialect == mb_adapter_find(dbt->adapter).dialect) {
        reader->send = send_first;
        reader->project = project;
        reader->stop = stop;
    }
    return reader;
}

bool mb_reader_connect(MbReader *reader, GError **error)
{
    return reader->project != NULL || mb_warehouse_connect(reader->warehouse, error);
}
