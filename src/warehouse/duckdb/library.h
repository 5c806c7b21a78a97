/* DuckDB's C interface, loaded when a DuckDB target is first used. No system packages its header,
 * so the few types and functions in use are declared here; they are the same from 1.3 on. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Opaque, but passed by value. */
typedef struct {
    uint64_t counts[3];
    void *pointers[3];
} MbDuckResult;

/* Text of up to 12 bytes lies in the value itself. */
typedef union {
    struct {
        uint32_t length;
        char prefix[4];
        const char *text;
    } far;
    struct {
        uint32_t length;
        char text[12];
    } near;
} MbDuckString;

/* Functions that return int return 0 for success. */
typedef struct {
    const char *(*library_version)(void);
    void (*free)(void *memory);
    int (*create_config)(void **config);
    int (*set_config)(void *config, const char *name, const char *value);
    void (*destroy_config)(void **config);
    int (*open_ext)(const char *path, void **database, void *config, char **message);
    void (*close)(void **database);
    int (*connect)(void *database, void **connection);
    void (*disconnect)(void **connection);
    void (*interrupt)(void *connection);
    int (*query)(void *connection, const char *sql, MbDuckResult *result);
    void (*destroy_result)(MbDuckResult *result);
    const char *(*result_error)(MbDuckResult *result);
    uint64_t (*column_count)(MbDuckResult *result);
    void *(*fetch_chunk)(MbDuckResult result);
    void (*destroy_data_chunk)(void **chunk);
    uint64_t (*data_chunk_get_size)(void *chunk);
    void *(*data_chunk_get_vector)(void *chunk, uint64_t column);
    void *(*vector_get_data)(void *vector);
    uint64_t *(*vector_get_validity)(void *vector);
    bool (*validity_row_is_valid)(uint64_t *validity, uint64_t row);
} MbDuckLibrary;

/* MB_ERROR_REFUSED, saying how to get it, if there is none or it is too old. It stays loaded. */
const MbDuckLibrary *mb_duck_library(GError **error);
