/* The one error domain. A message says what happened, where, and what to do next. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define MB_ERROR (mb_error_quark())

typedef enum {
    MB_ERROR_INPUT,     /* Bad usage, project or input file. */
    MB_ERROR_REFUSED,   /* A guard said no, and nothing was written. */
    MB_ERROR_LEDGER,    /* The ledger cannot be read or written. */
    MB_ERROR_WAREHOUSE, /* The warehouse failed, and would fail again. */
    MB_ERROR_TRANSIENT, /* The warehouse failed, and another try may work. */
    MB_ERROR_CANCELLED, /* Stopped on request. */
    MB_ERROR_SYSTEM,    /* A file, a process or a delivery failed. */
} MbErrorCode;

GQuark mb_error_quark(void);

/* Sets `error` and returns false, so that a function can end with `return mb_fail(...)`. */
bool mb_fail(GError **error, MbErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same for a `cause` that was caught and looked at: moves it into `error`. */
bool mb_fail_with(GError **error, GError **cause);
