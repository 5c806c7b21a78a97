/* A daily model, `orders`, that reads the source `raw.events`; both keep their time in `at`.
 * Tests change whatever field they are about. */
#pragma once

#include "support/suite.h"

#include "mbplan/dialect/write/script.h"

typedef struct {
    MbTable source;
    MbInput input;
    MbModel model;
    MbSqlModel sql;
    GPtrArray *templates;
    GArray *output;
} Fixture;

Fixture *fixture_new(const char *dialect, const char *query);
void fixture_free(Fixture *fixture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fixture, fixture_free)

/* SQL in which @events (filtered, and in need of an alias), @aliased (filtered), @all, @this,
 * @start, @end and @id stand for the parts of a template. The fixture owns it. */
MbTemplate *fixture_template(Fixture *fixture, const char *text);

/* Columns are written "id integer; at timestamp". */
void fixture_know(Fixture *fixture, const MbTable *table, const char *columns);
void fixture_know_output(Fixture *fixture, const char *columns);

void fixture_set_zone(Fixture *fixture, const char *zone);

/* From one time in the model's zone to another. */
MbWindow fixture_window(const Fixture *fixture, const char *start, const char *end);

/* Appends the model's whole part of a script. */
void fixture_script(const Fixture *fixture, GString *script, MbScriptKind kind, MbWindow span);

#define assert_text(actual, expected)                                                              \
    do {                                                                                           \
        g_autofree char *owned = (actual);                                                         \
        ck_assert_pstr_eq(owned, (expected));                                                      \
    } while (0)

#define assert_lacks(text, part)                                                                   \
    ck_assert_msg(strstr((text), (part)) == NULL, "\"%s\" has \"%s\"", (text), (part))
