#include "library.h"

#include "mbplan/base/error.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#define VARIABLE "MBPLAN_DUCKDB_LIBRARY"
#define HOW_TO_GET_IT                                                                              \
    "mbplan needs DuckDB's C library, 1.3 or later: take libduckdb from duckdb.org or from "       \
    "conda-forge, then put it on the library path or name the file in " VARIABLE

#define FUNCTION(name)                                                                             \
    {                                                                                              \
        "duckdb_" #name, offsetof(MbDuckLibrary, name)                                             \
    }

static const struct {
    const char *symbol;
    size_t offset;
} functions[] = {
    FUNCTION(library_version),
    FUNCTION(free),
    FUNCTION(create_config),
    FUNCTION(set_config),
    FUNCTION(destroy_config),
    FUNCTION(open_ext),
    FUNCTION(close),
    FUNCTION(connect),
    FUNCTION(disconnect),
    FUNCTION(interrupt),
    FUNCTION(query),
    FUNCTION(destroy_result),
    FUNCTION(result_error),
    FUNCTION(column_count),
    FUNCTION(fetch_chunk),
    FUNCTION(destroy_data_chunk),
    FUNCTION(data_chunk_get_size),
    FUNCTION(data_chunk_get_vector),
    FUNCTION(vector_get_data),
    FUNCTION(vector_get_validity),
    FUNCTION(validity_row_is_valid),
};
G_STATIC_ASSERT(G_N_ELEMENTS(functions) * sizeof(void *) == sizeof(MbDuckLibrary));

static MbDuckLibrary library;
static GError *failure;

/* Before 1.3, a key cannot be deleted and inserted again in one transaction. */
static bool is_recent(const char *version)
{
    char *rest = NULL;
    guint64 major = g_ascii_strtoull(version + (version[0] == 'v'), &rest, 10);
    return major > 1 || (major == 1 && rest[0] == '.' && g_ascii_strtoull(rest + 1, NULL, 10) >= 3);
}

static void load(void)
{
    const char *named = g_getenv(VARIABLE);
    const char *file = named != NULL && named[0] != '\0' ? named : "libduckdb.so";
    void *handle = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    if (handle == NULL) {
        mb_fail(&failure, MB_ERROR_REFUSED, "%s; " HOW_TO_GET_IT, dlerror());
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        void *function = dlsym(handle, functions[i].symbol);
        if (function == NULL) {
            mb_fail(&failure, MB_ERROR_REFUSED, "%s lacks %s; " HOW_TO_GET_IT, file,
                    functions[i].symbol);
            return;
        }
        memcpy((char *)&library + functions[i].offset, &function, sizeof function);
    }
    if (!is_recent(library.library_version())) {
        mb_fail(&failure, MB_ERROR_REFUSED, "%s is DuckDB %s; " HOW_TO_GET_IT, file,
                library.library_version());
    }
}

const MbDuckLibrary *mb_duck_library(GError **error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (failure != NULL) {
        g_propagate_error(error, g_error_copy(failure));
        return NULL;
    }
    return &library;
}
