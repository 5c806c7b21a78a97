#include "json_builder.h"

#include "mbplan/base/array.h"
#include "mbplan/base/limits.h"

#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

enum {
    LONGEST_SHARED = 64
};

typedef struct {
    json_t *json;
    const MbJsonFilter *filter;
    size_t key_at; /* Where its current key starts in the builder's `keys`. */
} Container;

static Container *innermost(const MbJsonBuilder *builder)
{
    GArray *open = builder->open;
    return open->len > 0 ? &g_array_index(open, Container, open->len - 1) : NULL;
}

static bool refuse(MbJsonBuilder *builder, const char *reason)
{
    builder->refusal = reason;
    return false;
}

/* Jansson frees and writes values by recursion, so their depth must have a limit. */
static bool begin_value(MbJsonBuilder *builder)
{
    builder->values++;
    return builder->open->len + builder->skipped < MB_MAX_JSON_NESTING ||
           refuse(builder, "is nested too deeply");
}

/* Takes over `value`, which is complete, and puts it in its place. */
static void place(MbJsonBuilder *builder, json_t *value, const MbJsonFilter *filter)
{
    const Container *parent = innermost(builder);
    if (parent == NULL) {
        builder->root = value;
    } else if (json_is_array(parent->json)) {
        json_array_append_new(parent->json, value);
    } else {
        const char *key = builder->keys->str + parent->key_at;
        json_auto_t *whole = value;
        json_t *kept = filter->reduce != NULL ? filter->reduce(key, whole) : json_incref(whole);
        json_object_set_new_nocheck(parent->json, key, kept);
    }
}

static bool add_scalar(MbJsonBuilder *builder, json_t *value)
{
    if (builder->filter != NULL) {
        place(builder, value, builder->filter);
    } else {
        json_decref(value);
    }
    return begin_value(builder);
}

static int on_null(void *builder)
{
    return add_scalar(builder, json_null());
}

static int on_boolean(void *builder, int is_true)
{
    return add_scalar(builder, json_boolean(is_true));
}

static int on_number(void *builder, const char *digits, size_t length)
{
    g_autofree char *text = g_strndup(digits, length);
    char *end = NULL;
    errno = 0;
    json_int_t integer = g_ascii_strtoll(text, &end, 10);
    if (errno == 0 && *end == '\0') {
        return add_scalar(builder, json_integer(integer));
    }
    double real = g_ascii_strtod(text, NULL);
    return isfinite(real) ? add_scalar(builder, json_real(real))
                          : refuse(builder, "has a number that is too large");
}

/* Most short strings, such as "incremental", occur again and again, and can share one value. */
static json_t *string_of(MbJsonBuilder *builder, const char *text, size_t length)
{
    if (length > LONGEST_SHARED) {
        return json_stringn_nocheck(text, length);
    }
    size_t hash = 0;
    for (size_t i = 0; i < length; i++) {
        hash = hash * 31 + (guchar)text[i];
    }
    json_t **recent = &builder->recent[hash % G_N_ELEMENTS(builder->recent)];
    if (*recent == NULL || json_string_length(*recent) != length ||
        memcmp(json_string_value(*recent), text, length) != 0) {
        json_decref(*recent);
        *recent = json_stringn_nocheck(text, length);
    }
    return json_incref(*recent);
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    MbJsonBuilder *builder = context;
    return builder->filter != NULL
               ? add_scalar(builder, string_of(builder, (const char *)text, length))
               : begin_value(builder);
}

static const MbJsonFilter *filter_of_member(const MbJsonFilter *filter, const char *key)
{
    if (filter->of_member != NULL) {
        return filter->of_member(key);
    }
    return filter->of_each != NULL ? filter->of_each : &mb_json_whole;
}

static int on_key(void *context, const unsigned char *key, size_t length)
{
    MbJsonBuilder *builder = context;
    if (memchr(key, '\0', length) != NULL) {
        return refuse(builder, "has a key with a NUL character");
    }
    if (builder->skipped == 0) {
        const Container *object = innermost(builder);
        g_string_truncate(builder->keys, object->key_at);
        g_string_append_len(builder->keys, (const char *)key, (gssize)length);
        g_string_append_c(builder->keys, '\0');
        builder->filter = filter_of_member(object->filter, builder->keys->str + object->key_at);
    }
    return true;
}

static bool open_container(MbJsonBuilder *builder, json_t *(*make)(void))
{
    if (!begin_value(builder)) {
        return false;
    }
    if (builder->filter == NULL) {
        builder->skipped++;
    } else {
        Container container = {make(), builder->filter, builder->keys->len};
        g_array_append_val(builder->open, container);
        builder->filter = &mb_json_whole;
    }
    return true;
}

static int on_object(void *builder)
{
    return open_container(builder, json_object);
}

static int on_array(void *builder)
{
    return open_container(builder, json_array);
}

static int on_end(void *context)
{
    MbJsonBuilder *builder = context;
    if (builder->skipped > 0) {
        builder->skipped--;
        return true;
    }
    Container closed = *innermost(builder);
    g_array_set_size(builder->open, builder->open->len - 1);
    g_string_truncate(builder->keys, closed.key_at);
    place(builder, closed.json, closed.filter);
    builder->filter = &mb_json_whole;
    return true;
}

const yajl_callbacks mb_json_builder_callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_end,
    .yajl_start_array = on_array,
    .yajl_end_array = on_end,
};

MbJsonBuilder mb_json_builder_start(const MbJsonFilter *filter)
{
    return (MbJsonBuilder){.open = g_array_new(FALSE, FALSE, sizeof(Container)),
                           .keys = g_string_new(NULL),
                           .filter = filter};
}

void mb_json_builder_clear(MbJsonBuilder *builder)
{
    mb_foreach (Container, container, builder->open) {
        json_decref(container->json);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(builder->recent); i++) {
        json_decref(builder->recent[i]);
    }
    g_array_unref(builder->open);
    g_string_free(builder->keys, TRUE);
    json_decref(builder->root);
}
