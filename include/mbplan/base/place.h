/* Where in a user's file something stands. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Lines and columns count from 1; 0 means unknown. */
typedef struct {
    const char *file;
    int line;
    int column;
} MbPlace;

/* "models/orders.sql:3:14", as far as it is known. */
char *mb_place_describe(MbPlace place);

/* mb_fail(), with the place in front of the message. */
bool mb_fail_at(GError **error, MbPlace place, const char *format, ...) G_GNUC_PRINTF(3, 4);
