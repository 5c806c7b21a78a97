/* Targets: the kinds of warehouse, and the keys that connect to each. */
#pragma once

#include "mbplan/template/template.h"

typedef struct {
    char *name;
    char *type; /* "sqlite", "postgres", ...; NULL in a project with no targets. */
    int threads;
    char *database, *schema; /* Where tables go that name none; or NULL. */
    json_t *keys;            /* As written. Read them through mb_target_connection(). */
    const MbYaml *yaml;      /* The file that holds `keys`, for messages; or NULL. */
    bool in_profile;         /* It is dbt's, so keys that mbplan does not know are no mistake. */
    char *obstacle; /* Why it cannot be connected to, such as a missing profile; or NULL. */
} MbTarget;

/* Which partition_by mbplan follows when it creates a table. */
typedef enum {
    MB_PARTITIONS_NEVER,
    MB_PARTITIONS_BY_TIME,
    MB_PARTITIONS_BY_ANY_COLUMN,
} MbPartitions;

/* What loading a project must know of a type of target. */
typedef struct {
    const char *type;
    MbSqlSyntax syntax;
    bool bills_by_scan;
    bool folds_down;           /* A name without quotes is in lower case. */
    bool has_dbt_session_zone; /* See MbDbtSession. */
    bool has_one_database;     /* For each connection, so that naming it adds nothing. */
    bool names_file;           /* Its database is called after its file. */
    const char *usual_schema;  /* That dbt takes if the profile has none, or NULL. */

    /* What the dialect and the driver make of settings, so that `check` can warn. */
    MbPartitions partitions;
    bool clusters;
    bool has_no_databases;
    bool has_one_writer;
    bool locks_file; /* A connection keeps every other process out of the database. */
    bool has_no_driver;

    /* What dbt's adapter does. */
    bool keeps_views;  /* Replacing a table does not drop the views that read it. */
    bool only_merges;  /* As in MbDbtModel. */
    bool drops_strays; /* Of a batch's rows, it writes only those that are dated in the batch. */
} MbTargetTraits;

/* All zero for a type that mbplan does not know, or for NULL. */
MbTargetTraits mb_target_traits(const char *type);

/* Reads the target that will be used. `target` borrows from `written`. */
bool mb_target_read(MbValue written, const MbScope *scope, MbTarget *target, GError **error);
void mb_target_clear(MbTarget *target);

/* Checks another target, as far as that needs nothing from the environment. */
bool mb_target_check(MbValue written, GError **error);

/* The target's connection keys, with env_var() filled in and secrets registered. This is apart
 * from loading so that a missing credential stops only the commands that connect. */
json_t *mb_target_connection(const MbTarget *target, GError **error);

/* Registers the secrets of those keys that can be read, for a command that may never connect. */
void mb_target_register_secrets(const MbTarget *target);
