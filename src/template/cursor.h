/* A position in a template's text, which must be valid UTF-8: its tokens, and errors at them. */
#pragma once

#include "mbplan/template/template.h"

typedef struct {
    const char *text;
    const char *at;
    const char *tag; /* The start of the tag being read. */
    const MbScope *scope;
    bool is_file; /* Else the text is a value in a file, and all of it has that value's place. */
    int depth;
    size_t filled_in;     /* Bytes that variables and filters have given so far. */
    const char *counted;  /* Lines and columns have been counted up to here... */
    MbPlace place;        /* ...and came to this. */
    const char *variable; /* Of the environment, if the expression being read came from one. */
} MbCursor;

MbCursor mb_cursor_in_file(const char *text, const char *file, const MbScope *scope);
MbCursor mb_cursor_in_value(const char *text, MbPlace place, const MbScope *scope);

void mb_cursor_skip_space(MbCursor *cursor);

/* Steps over white space, and gives the place of the next token. */
MbPlace mb_cursor_place(MbCursor *cursor);

/* Steps over white space and `token`, if that is next. A word matches only a whole word. */
bool mb_cursor_take(MbCursor *cursor, const char *token);

/* Steps over the `name=` before an argument, and gives the name; NULL if there is none. */
char *mb_cursor_take_keyword(MbCursor *cursor);

/* After an item of a list, dict or call: steps over a comma, or stops before `closer`. */
bool mb_cursor_end_item(MbCursor *cursor, const char *closer, GError **error);

/* Steps over one word, string or other character. */
void mb_cursor_skip_token(MbCursor *cursor);

/* Steps over the parentheses of a call, whatever is in them. False if there are none. */
bool mb_cursor_skip_arguments(MbCursor *cursor);

/* Fails because what comes next is outside the subset, and says what to do instead. */
bool mb_cursor_refuse(MbCursor *cursor, GError **error);
