/* Most changes to the bytes of JSON only break its syntax, and that is the library's to judge. So
 * most of the time this changes one value instead, in a whole file or in one of its lines. */
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

enum {
    ROOM_TO_GROW = 64
};

/* Where a value stands: under a key of an object, or at an index of an array. */
typedef struct {
    json_t *parent;
    const char *key;
    size_t index;
    json_t *value;
} Spot;

static size_t below(GRand *dice, size_t count)
{
    return g_rand_int(dice) % count;
}

static void add_children(GArray *spots, json_t *parent)
{
    Spot spot = {.parent = parent};
    json_array_foreach (parent, spot.index, spot.value) {
        g_array_append_val(spots, spot);
    }
    json_object_foreach (parent, spot.key, spot.value) {
        g_array_append_val(spots, spot);
    }
}

static char *mutate_text(const char *text)
{
    size_t length = strlen(text);
    g_autofree char *bytes = g_malloc0(length + ROOM_TO_GROW + 1);
    g_strlcpy(bytes, text, length + 1);
    bytes[LLVMFuzzerMutate((uint8_t *)bytes, length, length + ROOM_TO_GROW)] = '\0';
    return g_utf8_make_valid(bytes, -1);
}

static json_t *odd_value(GRand *dice)
{
    static const char *const values[] = {
        "null",
        "true",
        "false",
        "0",
        "1",
        "-1",
        "2147483647",
        "2147483648",
        "9223372036854775807",
        "-9223372036854775808",
        "0.5",
        "1.7976931348623157e308",
        "-1e308",
        "1e-7",
        "[]",
        "{}",
        "[null]",
        "\"\"",
        "\"a\\u0000b\"",
        "\"0001-01-01T00:00:00+23:59\"",
        "\"9999-12-31T23:59:59.999999-23:59\"",
    };
    return json_loads(values[below(dice, G_N_ELEMENTS(values))], JSON_DECODE_ANY | JSON_ALLOW_NUL,
                      NULL);
}

static json_t *other_value(GRand *dice, const json_t *value, const json_t *donor)
{
    size_t choice = below(dice, 4);
    if (choice < 2 && json_is_string(value)) {
        g_autofree char *text = mutate_text(json_string_value(value));
        return json_string(text);
    }
    return choice == 2 ? json_deep_copy(donor) : odd_value(dice);
}

static void change_item(GRand *dice, Spot spot, const json_t *donor)
{
    switch (below(dice, 6)) {
    case 0:
        json_array_remove(spot.parent, spot.index);
        break;
    case 1:
        json_array_append(spot.parent, spot.value);
        break;
    default:
        json_array_set_new(spot.parent, spot.index, other_value(dice, spot.value, donor));
    }
}

static void change_member(GRand *dice, Spot spot, Spot donor)
{
    g_autofree char *key = NULL;
    switch (below(dice, 9)) {
    case 0:
        json_object_del(spot.parent, spot.key);
        break;
    case 1:
        key = mutate_text(spot.key);
        json_object_set(spot.parent, key, spot.value);
        break;
    case 2:
        json_object_set_new(spot.parent, donor.key != NULL ? donor.key : spot.key,
                            json_deep_copy(donor.value));
        break;
    default:
        json_object_set_new(spot.parent, spot.key, other_value(dice, spot.value, donor.value));
    }
}

/* NULL unless the bytes are JSON with something in it. */
static char *mutate_document(GRand *dice, const char *bytes, size_t length)
{
    json_auto_t *root = json_loadb(bytes, length, JSON_ALLOW_NUL, NULL);
    g_autoptr(GArray) spots = g_array_new(FALSE, FALSE, sizeof(Spot));
    add_children(spots, root);
    for (guint i = 0; i < spots->len; i++) {
        add_children(spots, g_array_index(spots, Spot, i).value);
    }
    if (spots->len == 0) {
        return NULL;
    }
    Spot spot = g_array_index(spots, Spot, below(dice, spots->len));
    Spot donor = g_array_index(spots, Spot, below(dice, spots->len));
    if (json_is_array(spot.parent)) {
        change_item(dice, spot, donor.value);
    } else {
        change_member(dice, spot, donor);
    }
    return json_dumps(root, JSON_COMPACT);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
    if (size == 0 || below(dice, 5) == 0) {
        return LLVMFuzzerMutate(data, size, most);
    }
    char *bytes = (char *)data;
    size_t start = 0;
    size_t end = size;
    g_autofree char *changed = mutate_document(dice, bytes, size);
    if (changed == NULL) {
        size_t inside = below(dice, size);
        const char *before = memrchr(bytes, '\n', inside);
        const char *after = memchr(bytes + inside, '\n', size - inside);
        start = before != NULL ? (size_t)(before - bytes) + 1 : 0;
        end = after != NULL ? (size_t)(after - bytes) : size;
        changed = mutate_document(dice, bytes + start, end - start);
        if (after != NULL && below(dice, 6) == 0) {
            end = start - (start > 0); /* The line stays, after its changed copy. */
        }
    }
    size_t length = changed != NULL ? strlen(changed) : 0;
    size_t new_size = start + length + size - end;
    if (changed == NULL || new_size > most) {
        return LLVMFuzzerMutate(data, size, most);
    }
    memmove(data + start + length, data + end, size - end);
    for (size_t i = 0; i < length; i++) {
        bytes[start + i] = changed[i];
    }
    return new_size;
}
