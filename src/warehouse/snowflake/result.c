/* Reading what Snowflake answers: rows, and errors. */
#include "session.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"

#include <string.h>

const json_t *mb_snowflake_metadata(const MbRestReply *result, const char *key)
{
    return json_object_get(json_object_get(result->json, "resultSetMetaData"), key);
}

static bool add_partition(MbRows *rows, const MbRestReply *partition, GError **error)
{
    if (partition->http.status != 200) {
        return mb_snowflake_fail(partition, error);
    }
    size_t index = 0;
    const json_t *row = NULL;
    json_array_foreach (json_object_get(partition->json, "data"), index, row) {
        if (!mb_rest_add_row(rows, row, NULL)) {
            return mb_fail(error, MB_ERROR_TRANSIENT, "Snowflake sent a row of the wrong width");
        }
    }
    return true;
}

bool mb_snowflake_read_rows(MbSnowflake *flake, const char *handle, const MbRestReply *first,
                            MbRows *rows, GError **error)
{
    g_ptr_array_set_size(rows->cells, 0);
    rows->height = 0;
    rows->width = (guint)json_array_size(mb_snowflake_metadata(first, "rowType"));
    if (!add_partition(rows, first, error)) {
        return false;
    }
    for (size_t i = 1; i < json_array_size(mb_snowflake_metadata(first, "partitionInfo")); i++) {
        g_autofree char *path = g_strdup_printf("/api/v2/statements/%s?partition=%zu", handle, i);
        g_auto(MbRestReply) next = {0};
        if (!mb_snowflake_call(flake, path, NULL, MB_REST_THROUGH_OUTAGE, &next, error) ||
            !add_partition(rows, &next, error)) {
            return false;
        }
    }
    const json_t *promised = mb_snowflake_metadata(first, "numRows");
    return (json_is_integer(promised) && json_integer_value(promised) == rows->height) ||
           mb_fail(error, MB_ERROR_TRANSIENT, "Snowflake's result arrived incomplete");
}

/* The failure of one statement among several comes wrapped in a trace of Snowflake's own script. */
static char *unwrapped(const char *message)
{
    const char *wrapper = strstr(message, "Execution of multiple statements failed");
    const char *cause = wrapper != NULL ? strstr(wrapper, ").\n") : NULL;
    const char *start = cause != NULL ? cause + strlen(").\n") : message;
    const char *trace = strstr(start, " in SYSTEM$MULTISTMT");
    g_autofree char *words = trace != NULL ? g_strndup(start, (size_t)(trace - start)) : NULL;
    return mb_text_one_line(words != NULL ? words : start);
}

/* Failures that may pass. The wrapper hides the code of the cause, so its words have to tell. */
static const char *const passing_signs[] = {"has locked table", "number of waiters", "deadlock",
                                            "SQL execution internal error", NULL};

bool mb_snowflake_fail(const MbRestReply *reply, GError **error)
{
    int status = reply->http.status;
    g_autofree char *message = unwrapped(mb_rest_text(reply->json, "message"));
    if (message[0] == '\0' || status == 429 || status / 100 != 4) {
        return mb_rest_fail(reply, "Snowflake", error);
    }
    if (status == 401) {
        return mb_fail(error, MB_ERROR_WAREHOUSE,
                       "Snowflake refused the sign-in: %s; check the account, the user and the key "
                       "or token, which may have expired",
                       message);
    }
    bool may_pass = mb_text_contains_any(message, passing_signs);
    return mb_fail(error, may_pass ? MB_ERROR_TRANSIENT : MB_ERROR_WAREHOUSE, "%s", message);
}
