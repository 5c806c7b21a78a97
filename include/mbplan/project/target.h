/* Targets: the kinds of warehouse, and the keys that connect to each. */
#pragma once

#include "mbplan/project/project.h"
#include "mbplan/template/jinja.h"

/* How an engine reads the name of a table. */
typedef struct {
    bool folds_down, folds_up; /* A name without quotes. */
    bool has_one_database;     /* For each connection, so that naming it adds nothing. */
    bool names_file;           /* Its database is called after its file. */
    const char *usual_schema;  /* That dbt takes if the profile has none, or NULL. */
} MbNaming;

/* What the chosen target means for models. All zero in a project with no targets. */
typedef struct {
    char *database;
    char *schema;
    MbSqlSyntax syntax;
    bool bills_by_scan;
} MbTargetTraits;

/* Reads the target that will be used. `target` borrows from `written`. */
bool mb_target_read(MbValue written, const MbScope *scope, MbTarget *target, MbTargetTraits *traits,
                    GError **error);

/* Gives a target that could not be read the type called `name`, if mbplan knows it. */
void mb_target_assume_type(const char *name, MbTarget *target, MbTargetTraits *traits);

/* Checks another target, as far as that needs nothing from the environment. */
bool mb_target_check(MbValue written, GError **error);

/* All zero for a type that mbplan does not know, or for NULL. */
MbNaming mb_target_naming(const char *type);
