#include "mbplan/base/log.h"

#include "mbplan/base/secret.h"

static struct {
    MbLogSink sink;
    MbLogLevel least;
    void *context;
} logger;

void mb_log_set_sink(MbLogSink sink, MbLogLevel least, void *context)
{
    logger.sink = sink;
    logger.least = least;
    logger.context = context;
}

void mb_log(MbLogLevel level, const char *format, ...)
{
    if (logger.sink == NULL || level < logger.least) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *redacted = mb_secret_redact_message(message);
    logger.sink(level, redacted, logger.context);
}
