#include "fuzz.h"

#include "mbplan/base/error.h"

#include <signal.h>
#include <stdlib.h>

static char *scratch;

void mb_fuzz_broken(const char *claim, const char *file, int line)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, claim);
    abort();
}

void mb_fuzz_check_outcome(bool ok, const GError *error)
{
    if (error != NULL && (ok || !g_error_matches(error, MB_ERROR, MB_ERROR_INPUT))) {
        mb_fuzz_broken(error->message, __FILE__, __LINE__);
    }
    REQUIRE(ok || (error != NULL && error->message[0] != '\0'));
}

FILE *mb_fuzz_stream(const char *bytes, size_t length)
{
    FILE *stream = fmemopen((char *)bytes, length, "r");
    REQUIRE(stream != NULL);
    return stream;
}

char *mb_fuzz_scratch(const char *name)
{
    return g_build_filename(scratch, name, NULL);
}

/* Not through GLib, which either syncs the file or leaves the tail of a longer one in place. */
void mb_fuzz_write(const char *path, const char *bytes, size_t length)
{
    FILE *file = fopen(path, "wb");
    REQUIRE(file != NULL && fwrite(bytes, 1, length, file) == length && fclose(file) == 0);
}

/* libFuzzer's own limit is on the wall clock. This lets `ulimit -t` end a run in good order. */
static void finish(int signal)
{
    (void)signal;
    raise(SIGUSR1);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    signal(SIGXCPU, finish);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    scratch = g_dir_make_tmp("mbplan-fuzz-XXXXXX", NULL);
    REQUIRE(scratch != NULL);
    /* Templates can read the environment, and a finding must not depend on the caller's. */
    clearenv();
    g_setenv("XDG_CACHE_HOME", scratch, true);
    g_setenv("DBT_TARGET_PATH", scratch, true);
    g_setenv("THREADS", "4", true);
    g_setenv("LATIN", "caf\xE9", true);
    mb_fuzz_prepare();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    mb_fuzz_one((const char *)data, size);
    return 0;
}
