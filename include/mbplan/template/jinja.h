/* The subset of dbt's templates that mbplan reads. Nothing here opens a file. */
#pragma once

#include "mbplan/template/expression.h"
#include "mbplan/template/template.h"

/* A tag whose value is not known at load. */
typedef struct {
    MbPartKind kind; /* Never TEXT. Every ref() and source() is INPUT, or TABLE after .render(). */
    char *key;       /* INPUT and TABLE: the MbTable.key that it names. */
    bool is_source;
    MbPlace place;
    size_t offset; /* Of the one MB_SLOT_MARK that stands for it in the text. */
    bool in_comment;
    bool needs_alias;
} MbSlot;

#define MB_SLOT_MARK '?'

/* SQL whose names have not been looked up yet. */
typedef struct {
    GString *text;
    GArray *slots;    /* MbSlot, in order. */
    GArray *config;   /* The MbArgument of every config(), each with a keyword. */
    bool is_blank;    /* It holds comments at most. */
    size_t filled_in; /* The cursor's, at the end. A list of hooks shares one limit by passing it
                         on. */
} MbParsedSql;

void mb_parsed_sql_free(MbParsedSql *sql);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbParsedSql, mb_parsed_sql_free)

/* Where engines differ on what is a string or a comment. All zero is standard SQL. */
typedef struct {
    bool backslash_escapes;
    const char *line_comment; /* Besides "--". */
} MbLexicon;

/* Parses all of the cursor's text as a model or a hook. */
MbParsedSql *mb_jinja_parse_sql(MbCursor cursor, MbLexicon lexicon, GError **error);

/* Whether any string in `json` holds a tag. */
bool mb_jinja_has_tags(json_t *json);

/* Gives `value` with the tags in its strings filled in. A string that is one tag and nothing else
 * takes the type of that tag's value. */
bool mb_jinja_render(MbValue value, const MbScope *scope, MbOwnedValue *rendered, GError **error);
