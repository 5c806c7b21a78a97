/* The one error domain. A message says what happened, where, and what to do next. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define MB_ERROR (g_quark_from_static_string("mbplan-error"))

typedef enum {
    MB_ERROR_INPUT,     /* Bad usage, project or input file. */
    MB_ERROR_REFUSED,   /* A guard said no, and nothing was written. */
    MB_ERROR_LEDGER,    /* The ledger cannot be read or written. */
    MB_ERROR_WAREHOUSE, /* The warehouse failed, and would fail again. */
    MB_ERROR_TRANSIENT, /* The warehouse failed, and another try may work. */
    MB_ERROR_CANCELLED, /* Stopped on request. */
    MB_ERROR_SYSTEM,    /* A file, a process or a delivery failed. */
} MbErrorCode;

/* Sets `error` and returns false, so that a function can end with `return mb_fail(...)`. */
bool mb_fail(GError **error, MbErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same for a `cause` that was caught and looked at: moves it into `error`. */
bool mb_fail_with(GError **error, GError **cause);

/* Where in a user's file something stands. Lines and columns count from 1; 0 means unknown. */
typedef struct {
    const char *file;
    int line;
    int column;
} MbPlace;

/* "models/orders.sql:3:14", as far as it is known. */
char *mb_place_describe(MbPlace place);

/* mb_fail(), with the place in front of the message. */
bool mb_fail_at(GError **error, MbPlace place, const char *format, ...) G_GNUC_PRINTF(3, 4);
