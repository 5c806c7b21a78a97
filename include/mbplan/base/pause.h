/* Waiting between tries. */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>
#include <stdint.h>

/* Sleeps. False, at once, if `stop` is cancelled; it may be NULL. */
static inline bool mb_pause(int64_t microseconds, GCancellable *stop)
{
    int64_t until = g_get_monotonic_time() + microseconds;
    for (int64_t left = microseconds; left > 0 && !g_cancellable_is_cancelled(stop);
         left = until - g_get_monotonic_time()) {
        g_usleep((gulong)MIN(left, 20 * G_TIME_SPAN_MILLISECOND));
    }
    return !g_cancellable_is_cancelled(stop);
}
