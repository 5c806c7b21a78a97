/* Feeds a file to YAJL. YAJL lets some invalid UTF-8 pass, garbles the text around half of a
 * surrogate pair, and takes a form feed for a space, so each piece is screened for those first. */
#include "mbplan/base/json_stream.h"

#include "json_builder.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"

#include <errno.h>
#include <string.h>

#define NOT_JSON "is not JSON"

enum {
    ESCAPE_LENGTH = 6, /* As in \u00e9. */
};

typedef struct {
    yajl_handle parser;
    MbJsonBuilder builder;
    size_t offset; /* In the file: of the next byte for the parser, or of the fault. */
    bool is_in_string;
    const char *fault;
} Stream;

static bool fail(Stream *stream, size_t bytes_ahead, const char *fault)
{
    stream->offset += bytes_ahead;
    stream->fault = fault;
    return false;
}

static bool parse(Stream *stream, const char *bytes, size_t length)
{
    if (yajl_parse(stream->parser, (const guchar *)bytes, length) == yajl_status_ok) {
        stream->offset += length;
        return true;
    }
    const char *refusal = stream->builder.refusal;
    return fail(stream, MIN(yajl_get_bytes_consumed(stream->parser), length),
                refusal != NULL ? refusal : NOT_JSON);
}

/* Whether `at` is the escape of a surrogate whose second digit is among `digits`. */
static bool is_surrogate(const char *at, const char *digits)
{
    return at[0] == '\\' && at[1] == 'u' && g_ascii_tolower(at[2]) == 'd' && at[3] != '\0' &&
           strchr(digits, g_ascii_tolower(at[3])) != NULL && g_ascii_isxdigit(at[4]) &&
           g_ascii_isxdigit(at[5]);
}

/* How many bytes to pass over at a backslash in a string; 0 at half of a surrogate pair. */
static size_t escape_length(const char *at)
{
    if (is_surrogate(at, "89ab")) {
        return is_surrogate(at + ESCAPE_LENGTH, "cdef") ? 2 * ESCAPE_LENGTH : 0;
    }
    if (is_surrogate(at, "cdef")) {
        return 0;
    }
    return at[1] == '"' || at[1] == '\\' ? 2 : 1;
}

/* The first byte from `at` on that YAJL cannot be trusted with, or `end`. */
static const char *skip_plain_json(Stream *stream, const char *at, const char *end)
{
    static const bool is_notable[256] = {
        ['"'] = true, ['\\'] = true, ['\f'] = true, ['\v'] = true, ['N'] = true, ['I'] = true};
    while (at < end) {
        if (!is_notable[(guchar)*at]) {
            at++;
            continue;
        }
        size_t length = *at == '\\' ? escape_length(at) : 1;
        if (*at == '"') {
            stream->is_in_string = !stream->is_in_string;
        } else if (!stream->is_in_string || length == 0) {
            return at;
        }
        at += length;
    }
    return end;
}

/* The word of Python's for a number that is not finite, if one starts at `at`. */
static const char *python_word_at(const char *at)
{
    static const char *const words[] = {"NaN", "Infinity", "-Infinity"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (strncmp(at, words[i], strlen(words[i])) == 0) {
            return words[i];
        }
    }
    return NULL;
}

static bool parse_as_string(Stream *stream, const char *word)
{
    g_autofree char *quoted = g_strconcat("\"", word, "\"", NULL);
    size_t end = stream->offset + strlen(word);
    bool ok = parse(stream, quoted, strlen(quoted));
    stream->offset = end;
    return ok;
}

/* The text goes on to a NUL at or after `end`, so it is safe to look ahead. */
static bool parse_text(Stream *stream, const char *at, const char *end)
{
    while (at < end) {
        const char *stop = skip_plain_json(stream, at, end);
        stop -= stop < end && stop > at && *stop == 'I' && stop[-1] == '-';
        if (!parse(stream, at, (size_t)(stop - at))) {
            return false;
        }
        if (stop == end) {
            break;
        }
        const char *word = python_word_at(stop);
        if (word == NULL) {
            return fail(stream, 1,
                        stream->is_in_string ? "has half of a surrogate pair" : NOT_JSON);
        }
        if (!parse_as_string(stream, word)) {
            return false;
        }
        at = stop + strlen(word);
    }
    return true;
}

static bool parse_piece(Stream *stream, const char *bytes, size_t length)
{
    size_t mark = stream->offset == 0 ? mb_text_mark_length(bytes, length) : 0;
    const char *valid_end = NULL;
    bool is_valid = g_utf8_validate_len(bytes, length, &valid_end);
    stream->offset += mark;
    return parse_text(stream, bytes + mark, valid_end) &&
           (is_valid || fail(stream, 1, "is not UTF-8 text"));
}

/* A piece ends with a comma or with the file, so it never ends inside a character, an escape or a
 * word. YAJL scans an unfinished string again with every piece, so pieces double while one lasts.
 */
static bool parse_pieces(Stream *stream, FILE *in)
{
    g_autoptr(GString) unparsed = g_string_new(NULL);
    size_t wanted = MB_JSON_PIECE_BYTES;
    while (!feof(in)) {
        size_t held = unparsed->len;
        g_string_set_size(unparsed, held + wanted);
        g_string_truncate(unparsed, held + fread(unparsed->str + held, 1, wanted, in));
        if (ferror(in)) {
            return false;
        }
        const char *comma = memrchr(unparsed->str, ',', unparsed->len);
        size_t to_comma = comma != NULL ? (size_t)(comma + 1 - unparsed->str) : 0;
        size_t length = feof(in) ? unparsed->len : to_comma;
        size_t values = stream->builder.values;
        if (!parse_piece(stream, unparsed->str, length)) {
            return false;
        }
        g_string_erase(unparsed, 0, (gssize)length);
        wanted = stream->builder.values > values ? MB_JSON_PIECE_BYTES : 2 * wanted;
    }
    return true;
}

/* YAJL overlooks a string that opens after the document and never closes. */
static bool parse_end(Stream *stream)
{
    bool has_ended = stream->builder.root != NULL;
    if (!stream->is_in_string && yajl_complete_parse(stream->parser) == yajl_status_ok) {
        return true;
    }
    return fail(stream, 0, has_ended ? NOT_JSON : "is cut short");
}

/* Lines are counted only now, by reading the file again, so that a sound file costs nothing. */
static void explain(const Stream *stream, FILE *in, GError **error)
{
    if (ferror(in) || fseek(in, 0, SEEK_SET) != 0) {
        mb_fail(error, MB_ERROR_INPUT, "cannot be read: %s", g_strerror(errno));
        return;
    }
    size_t line = 1;
    size_t column = 0;
    int byte = 0;
    for (size_t i = 0; i < stream->offset && (byte = getc_unlocked(in)) != EOF; i++) {
        bool starts_character = (byte & 0xC0) != 0x80;
        line += byte == '\n';
        column = byte == '\n' ? 0 : column + starts_character;
    }
    mb_fail(error, MB_ERROR_INPUT, "%s (line %zu, column %zu)", stream->fault, line, column);
}

json_t *mb_json_stream_read(FILE *in, const MbJsonFilter *filter, GError **error)
{
    Stream stream = {.builder = mb_json_builder_start(filter)};
    stream.parser = yajl_alloc(&mb_json_builder_callbacks, NULL, &stream.builder);
    yajl_config(stream.parser, yajl_dont_validate_strings, 1);
    json_t *root = NULL;
    if (parse_pieces(&stream, in) && parse_end(&stream)) {
        root = json_incref(stream.builder.root);
    } else {
        explain(&stream, in, error);
    }
    yajl_free(stream.parser);
    mb_json_builder_clear(&stream.builder);
    return root;
}
