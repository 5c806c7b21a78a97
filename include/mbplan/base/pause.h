/* Waiting between tries. */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>
#include <stdint.h>

/* Sleeps. False, at once, if `stop` is cancelled; it may be NULL. */
bool mb_pause(int64_t microseconds, GCancellable *stop);
