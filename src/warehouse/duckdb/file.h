/* An open DuckDB database. Two instances on one file would corrupt it, and its lock keeps out only
 * other processes; so all connections of this process to one file share one instance. */
#pragma once

#include "library.h"
#include "warehouse/driver.h"

#include <stdatomic.h>

typedef struct {
    const MbDuckLibrary *library;
    void *database;

    /* Whose transaction is open. DuckDB would let two fill the same empty window. */
    _Atomic(MbConn *) writer;

    const char *path; /* These two are private. */
    int users;
} MbDuckFile;

/* A file that another process has locked is MB_ERROR_TRANSIENT. */
MbDuckFile *mb_duck_file_open(MbConn *conn, GError **error);
void mb_duck_file_close(MbDuckFile *file);

/* The statements that give a new connection the profile's extensions, settings, secrets and
 * attached files. */
GPtrArray *mb_duck_set_up(MbConn *conn, GError **error);

/* Sets `error` from DuckDB's message, and returns false. */
bool mb_duck_fail(const char *message, GError **error);
