/* Table formats turn down two kinds of write that can succeed if tried another way: one that lost
 * a race to commit, and a CREATE TABLE whose partitioning they cannot manage. */
#include "session.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum {
    MOST_CONFLICTS = 10,
    TURN_POLL_ROUND = 1,
    FIRST_CONFLICT_ROUND = 3,
};

/* Batches that share a partition would spoil each other's work again and again. So once writes to
 * a table have conflicted, this process makes them one at a time. A table is known by the first
 * line of its statements, and `contended` maps that to a flag: a write is under way. */
static pthread_mutex_t turns_mutex = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *contended;

/* The flag of the table that `sql` writes, or NULL if no write to it has conflicted yet. */
static atomic_bool *busy_flag(const char *sql, bool conflicted)
{
    g_autofree char *table = g_strndup(sql, strcspn(sql, "\n"));
    pthread_mutex_lock(&turns_mutex);
    if (contended == NULL) {
        contended = g_hash_table_new(g_str_hash, g_str_equal);
    }
    if (conflicted && !g_hash_table_contains(contended, table)) {
        g_hash_table_insert(contended, g_strdup(table), g_new0(atomic_bool, 1));
    }
    atomic_bool *is_busy = g_hash_table_lookup(contended, table);
    pthread_mutex_unlock(&turns_mutex);
    return is_busy;
}

static bool query_in_turn(MbTrino *trino, MbTrinoQuery *query, bool conflicted, GError **error)
{
    atomic_bool *is_busy = busy_flag(query->sql, conflicted);
    while (is_busy != NULL && atomic_exchange(is_busy, true)) {
        if (!mb_rest_wait(&trino->conn, TURN_POLL_ROUND, 0, error)) {
            return false;
        }
    }
    bool done = mb_trino_query(trino, query, error);
    if (is_busy != NULL) {
        atomic_store(is_busy, false);
    }
    return done;
}

/* The dialect cannot know the connector, and asks for Iceberg's partitioning. Other connectors get
 * none; and where one statement would fill more partitions than a writer may hold open, the grain
 * widens. NULL if there is no other way to try. */
static char *partition_less(const MbTrinoQuery *query)
{
    static const char opening[] = "\nWITH (partitioning = ARRAY['";
    static const char *const grains[] = {"hour(", "day(", "month(", "year("};
    const char *sql = query->sql;
    bool too_fine = mb_trino_failed_with(query, "ICEBERG_TOO_MANY_OPEN_PARTITIONS");
    const char *start = g_str_has_prefix(sql, "CREATE ") ? strstr(sql, opening) : NULL;
    const char *end = start != NULL ? strstr(start, " AS\nSELECT ") : NULL;
    if (end == NULL || !(too_fine || mb_trino_failed_with(query, "INVALID_TABLE_PROPERTY"))) {
        return NULL;
    }
    const char *grain = start + strlen(opening);
    for (size_t i = 0; too_fine && i + 1 < G_N_ELEMENTS(grains); i++) {
        if (g_str_has_prefix(grain, grains[i])) {
            return g_strdup_printf("%.*s%s%s", (int)(grain - sql), sql, grains[i + 1],
                                   grain + strlen(grains[i]));
        }
    }
    return g_strdup_printf("%.*s%s", (int)(start - sql), sql, end);
}

bool mb_trino_write(MbTrino *trino, const char *sql, MbRows *rows, GError **error)
{
    g_autofree char *statement = g_strdup(sql);
    for (int conflicts = 0;;) {
        g_autoptr(GError) failure = NULL;
        g_auto(MbTrinoQuery) query = {.sql = statement, .writes = true, .rows = rows};
        if (query_in_turn(trino, &query, conflicts > 0, &failure)) {
            return true;
        }
        char *simpler = partition_less(&query);
        if (simpler != NULL) {
            mb_log(MB_LOG_NOTICE, "%s; trying with fewer partitions", failure->message);
            g_free(statement);
            statement = simpler;
            continue;
        }
        if (!mb_trino_conflicted(&query) || ++conflicts > MOST_CONFLICTS) {
            return mb_fail_with(error, &failure);
        }
        mb_log(MB_LOG_DEBUG, "another writer committed first: %s", failure->message);
        /* At random, to fall out of step with another process. */
        int round = (int)(g_get_real_time() % (FIRST_CONFLICT_ROUND + conflicts));
        if (!mb_rest_wait(&trino->conn, round, 0, error)) {
            return false;
        }
    }
}
