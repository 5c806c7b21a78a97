/* Preloaded into mbplan, this makes its Nth call to the warehouse or the ledger go wrong.
 *
 *   FAULT_AT     N, from 1
 *   FAULT_MARK   a file to create when the fault strikes, so that a test knows when N is too large
 *   FAULT        fail   an SQLite statement, the warehouse's or the ledger's, reports an error
 *                cut    the connection is cut before a message to the server
 *                lose   a message reaches the server, and the connection is cut before the answer
 *                kill   SIGKILL
 *                pause  SIGSTOP before a message to the server, for the test to do its worst
 *                full   this write to the ledger's files, and all later ones, find no space
 *                crash  SIGKILL before this write to the ledger's files
 *
 * A call is a message that libpq sends, or the start of an SQLite statement. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) (__extension__(__typeof__(&(name))) dlsym(RTLD_NEXT, #name))

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value != NULL ? value : "";
}

static bool fault_is(const char *kind)
{
    return strcmp(setting("FAULT"), kind) == 0;
}

static bool counts_writes(void)
{
    return fault_is("full") || fault_is("crash");
}

/* Counts a call, and says whether the fault strikes it. */
static bool strikes(void)
{
    static atomic_long calls;
    long call = ++calls;
    long chosen = strtol(setting("FAULT_AT"), NULL, 10);
    if (call != chosen) {
        return call > chosen && fault_is("full");
    }
    close(creat(setting("FAULT_MARK"), S_IRUSR | S_IWUSR));
    if (fault_is("kill") || fault_is("crash") || fault_is("pause")) {
        kill(getpid(), fault_is("pause") ? SIGSTOP : SIGKILL);
        return false;
    }
    return true;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
ssize_t send(int socket, const void *bytes, size_t length, int flags)
{
    if (counts_writes() || !strikes()) {
        return REAL(send)(socket, bytes, length, flags);
    }
    if (fault_is("lose")) {
        /* The answer shows that the server has acted. */
        REAL(send)(socket, bytes, length, flags);
        poll(&(struct pollfd){socket, POLLIN, 0}, 1, -1);
    }
    shutdown(socket, SHUT_RDWR);
    char discarded[BUFSIZ];
    while (recv(socket, discarded, sizeof discarded, MSG_DONTWAIT) > 0) {
    }
    return REAL(send)(socket, bytes, length, flags);
}

/* SQLite calls its own functions, and would not notice a failure that is only pretended. */
static _Thread_local int depth;

static bool is_ledger(const char *path)
{
    return path != NULL && strstr(path, "/ledger.db") != NULL;
}

/* To be killed before a read is to be killed before the next write, and to be killed within one of
 * the ledger's transactions is to be killed before its commit. */
static bool is_a_call(sqlite3 *db, const char *sql, bool only_reads)
{
    if (depth > 0 || !fault_is("kill")) {
        return depth == 0 && fault_is("fail");
    }
    bool in_ledger_transaction =
        is_ledger(sqlite3_db_filename(db, "main")) && !sqlite3_get_autocommit(db);
    return (sql != NULL && strcmp(sql, "COMMIT") == 0) || !(only_reads || in_ledger_transaction);
}

int sqlite3_step(sqlite3_stmt *statement)
{
    if (!sqlite3_stmt_busy(statement) &&
        is_a_call(sqlite3_db_handle(statement), sqlite3_sql(statement),
                  sqlite3_stmt_readonly(statement)) &&
        strikes()) {
        return SQLITE_IOERR;
    }
    depth++;
    int code = REAL(sqlite3_step)(statement);
    depth--;
    return code;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int sqlite3_exec(sqlite3 *db, const char *sql, int (*on_row)(void *, int, char **, char **),
                 void *context, char **message)
{
    if (on_row == NULL && is_a_call(db, sql, false) && strikes()) {
        return SQLITE_IOERR;
    }
    depth++;
    int code = REAL(sqlite3_exec)(db, sql, on_row, context, message);
    depth--;
    return code;
}

static bool is_ledger_file(int file)
{
    char link[PATH_MAX];
    char path[PATH_MAX] = "";
    return snprintf(link, sizeof link, "/proc/self/fd/%d", file) > 0 &&
           readlink(link, path, sizeof path - 1) > 0 && is_ledger(path);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
ssize_t pwrite64(int file, const void *bytes, size_t length, off64_t offset)
{
    if (counts_writes() && is_ledger_file(file) && strikes()) {
        errno = ENOSPC;
        return -1;
    }
    return REAL(pwrite64)(file, bytes, length, offset);
}
