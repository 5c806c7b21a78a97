/* The words of the server and of libpq on one line, and whether another try may work. */
#include "session.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/base/text.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>

#define TRANSACTION_TIMEOUT "25P04"

/* 08P01 is not here: it is also how PgBouncer refuses a password. */
static const char *const transient_states[] = {
    "08000", "08001", "08003", "08006", "08007", /* A connection failed. */
    "40001", "40003", "40P01",                   /* Transactions collided. */
    "53300",                                     /* Too many connections. */
    "55P03",                                     /* A lock was not to be had. */
    "57P01", "57P02", "57P03",                   /* The server is stopping or starting. */
    NULL,
};

static char *replace_all(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
}

static char *one_line(const char *text)
{
    g_autofree char *joined = replace_all(text, "\\s*\\n\\s*", " ");
    return g_strstrip(mb_text_one_line(joined));
}

static char *words_of(const PGresult *result)
{
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
    const char *hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
    g_autoptr(GString) words =
        g_string_new(message != NULL ? message : PQresultErrorMessage(result));
    if (detail != NULL) {
        g_string_append_printf(words, "; detail: %s", detail);
    }
    if (hint != NULL) {
        g_string_append_printf(words, "; hint: %s", hint);
    }
    return one_line(words->str);
}

bool mb_pg_fail_statement(const PGresult *result, GError **error)
{
    g_autofree char *words = words_of(result);
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    bool transient = state != NULL && g_strv_contains(transient_states, state);
    return mb_fail(error, transient ? MB_ERROR_TRANSIENT : MB_ERROR_WAREHOUSE, "%s", words);
}

bool mb_pg_fail_lost(const PGconn *pg, const PGresult *last_words, GError **error)
{
    g_autofree char *words =
        last_words != NULL ? words_of(last_words) : one_line(PQerrorMessage(pg));
    const char *state = PQresultErrorField(last_words, PG_DIAG_SQLSTATE);
    bool would_recur = g_strcmp0(state, TRANSACTION_TIMEOUT) == 0;
    return mb_fail(error, would_recur ? MB_ERROR_WAREHOUSE : MB_ERROR_TRANSIENT, "%s", words);
}

/* For a failure that is not the server's verdict, libpq has no code, only words. */
static bool blames_the_network(const char *message)
{
    const char *signs[] = {
        g_strerror(ECONNREFUSED), g_strerror(ECONNRESET),   g_strerror(EPIPE),
        g_strerror(ETIMEDOUT),    g_strerror(EHOSTUNREACH), g_strerror(ENETUNREACH),
        gai_strerror(EAI_AGAIN),  "Is the server running",  "closed the connection",
        "EOF detected",           "no more connections",    NULL,
    };
    return mb_text_contains_any(message, signs);
}

/* The SQLSTATE of a refusal is only to be had from the verbose message:
 * "... FATAL:  53300: sorry, too many clients already\nLOCATION:  InitProcess, proc.c:359". */
bool mb_pg_fail_to_connect(const PGconn *pg, GError **error)
{
    const char *verbose = PQerrorMessage(pg);
    g_autofree char *plain = replace_all(verbose, "(?<=: ) [0-9A-Z]{5}: |LOCATION:  .*", "");
    g_autofree char *words = one_line(plain);
    bool transient = blames_the_network(verbose);
    for (const char *const *state = transient_states; *state != NULL; state++) {
        g_autofree char *mark = g_strdup_printf(":  %s: ", *state);
        transient = transient || strstr(verbose, mark) != NULL;
    }
    if (g_str_has_prefix(words, "invalid ")) { /* As in: invalid sslmode value: "on" */
        return mb_fail(error, MB_ERROR_INPUT, "%s; correct the target's connection keys", words);
    }
    return mb_fail(error, transient ? MB_ERROR_TRANSIENT : MB_ERROR_WAREHOUSE, "%s", words);
}

void mb_pg_log_notice(void *unused, const PGresult *notice)
{
    (void)unused;
    g_autofree char *words = words_of(notice);
    mb_log(MB_LOG_DEBUG, "the server says: %s", words);
}
