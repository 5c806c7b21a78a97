/* What stands between {{ and }} and has a value at load: literals, var(), env_var(), target.name
 * and dbt's conversion filters. */
#pragma once

#include "mbplan/template/value.h"

/* What a template can see. All zero is an empty scope. */
typedef struct {
    const json_t *vars;
    const char *target_name;
    bool secret;      /* Whatever env_var() reads is a secret. */
    bool in_dbt_file; /* It was not written for mbplan, so more of Jinja's filters are read. */

    /* Set only in dbt's code. The key of what ref() or source() means by these MbArgument, or NULL.
     */
    const char *(*look_up)(const void *data, bool is_source, const GArray *arguments);
    const void *look_up_data;
} MbScope;

/* A position in a template's text, which must be valid UTF-8. */
typedef struct {
    const char *text;
    const char *at;
    const char *tag; /* The start of the tag being read. */
    const MbScope *scope;
    bool is_file; /* Else the text is a value in a file, and all of it has that value's place. */
    int depth;
    size_t filled_in;    /* Bytes that variables and filters have given so far. */
    const char *counted; /* Lines and columns have been counted up to here... */
    MbPlace place;       /* ...and came to this. */
} MbCursor;

MbCursor mb_cursor_in_file(const char *text, const char *file, const MbScope *scope);
MbCursor mb_cursor_in_value(const char *text, MbPlace place, const MbScope *scope);

/* The place of the next token. */
MbPlace mb_cursor_place(MbCursor *cursor);

/* Steps over white space and `token`, if that is next. A word matches only a whole word. */
bool mb_cursor_take(MbCursor *cursor, const char *token);

/* Steps over one word, string or other character. */
void mb_cursor_skip_token(MbCursor *cursor);

/* Fails because what comes next is outside the subset, and names the ways out. */
bool mb_cursor_refuse(MbCursor *cursor, GError **error);

/* Fails because a template has grown past MB_MAX_FILE_BYTES. */
bool mb_fail_too_large(GError **error, MbPlace place);

json_t *mb_expression_read(MbCursor *cursor, GError **error);

/* One argument of a call. */
typedef struct {
    char *keyword; /* NULL for a positional one. */
    MbOwnedValue value;
} MbArgument;

GArray *mb_call_arguments_new(void);

/* Appends the MbArgument of a call, from its opening to its closing parenthesis. */
bool mb_call_arguments_read(MbCursor *cursor, GArray *arguments, GError **error);

/* Steps over the parentheses of a call, whatever is in them. False if there are none. */
bool mb_call_arguments_skip(MbCursor *cursor);

/* Argument `index`, if it is positional and a string; else NULL. */
const char *mb_call_arguments_string(const GArray *arguments, guint index);
