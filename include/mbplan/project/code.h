/* A model's code without what cannot change its rows: comments, spacing and config(). It may hold
 * any Jinja, since none is evaluated. Ledgers keep hashes of the result, so it must not change
 * between releases. */
#pragma once

#include "mbplan/template/template.h"

/* Stands for a tag in SQL. It reads as part of a word, and no UTF-8 text holds it. */
#define MB_TAG_MARK '\xFF'

typedef struct {
    char *text;
    GPtrArray *tags;         /* Those of `text`, each with its delimiters. */
    GPtrArray *vars;         /* The names in its var() calls, each once, in order of use. */
    GPtrArray *printed_vars; /* Those that are a whole tag, as in {{ var('x') }}. */
    bool has_statements;     /* {% ... %} */
    bool calls_macros;
} MbCode;

MbCode *mb_code_from_sql(const char *raw, MbSqlSyntax syntax);
void mb_code_free(MbCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbCode, mb_code_free)

/* Spacing has meaning in Python, so only dbt.config(), blank lines and lines of comment go. */
MbCode *mb_code_from_python(const char *raw);
