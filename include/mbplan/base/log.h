/* Messages that are neither results nor errors. The library hands them to a sink, with secrets
 * masked, and only the command line prints. Safe from any thread once the sink is set. */
#pragma once

#include <glib.h>

typedef enum {
    MB_LOG_DEBUG,
    MB_LOG_NOTICE,
    MB_LOG_WARNING,
} MbLogLevel;

typedef void (*MbLogSink)(MbLogLevel level, const char *message, void *context);

/* Messages below `least` are dropped, as are all of them until a sink is set. */
void mb_log_set_sink(MbLogSink sink, MbLogLevel least, void *context);

void mb_log(MbLogLevel level, const char *format, ...) G_GNUC_PRINTF(2, 3);
