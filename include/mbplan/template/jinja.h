/* Reads the subset of dbt's templates that mbplan supports. Nothing here opens a file. */
#pragma once

#include "mbplan/template/template.h"

/* Parses the text of a model. Errors give a line and column in `file`. */
MbParsedSql *mb_jinja_parse_model(const char *text, const char *file, const MbScope *scope,
                                  GError **error);
void mb_parsed_sql_free(MbParsedSql *sql);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbParsedSql, mb_parsed_sql_free)

/* Parses a hook and, unless it is blank, adds its MbParsedSql to `hooks`. `filled_in` counts the
 * bytes that variables gave, so that the hooks of one list share one limit. It starts at 0. */
bool mb_jinja_add_hook(GPtrArray *hooks, const char *text, MbPlace place, const MbScope *scope,
                       size_t *filled_in, GError **error);

/* Gives `value` with the tags in its strings filled in. A string that is one tag and nothing else
 * takes the type of that tag's value. */
bool mb_jinja_render(MbValue value, const MbScope *scope, MbOwnedValue *rendered, GError **error);

/* The same for text. It leaves `text` alone if the value is unset. Errors call the value `name`. */
bool mb_jinja_render_text(MbValue value, const char *name, const MbScope *scope, char **text,
                          GError **error);

/* Whether a secret is to be taken as it is written, because it is text without env_var(). A
 * password may hold "{#" by chance, and a syntax error would quote it. */
bool mb_jinja_is_literal_secret(MbValue secret);

/* What the tags of a template mention. The sets hold the keys that the scope's look_up gave. */
typedef struct {
    GHashTable *plain;    /* Of ref() and source(). */
    GHashTable *rendered; /* Of those with .render() after them. */
    bool has_this;
} MbJinjaMentions;

/* Adds to `mentions`. This takes any Jinja, and steps over what it cannot read. */
void mb_jinja_scan(const char *text, const MbScope *scope, MbJinjaMentions *mentions);
