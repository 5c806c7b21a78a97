/* The seam between reading a project and making sense of it. A front end describes each source
 * and model as a draft; the graph resolves, links and orders them, whatever they came from. */
#pragma once

#include "mbplan/project/layer.h"

/* A table that a model names. */
typedef struct {
    char *key;
    bool is_source;
    bool is_filtered; /* Read by the batch if it has an event time; else always whole. */
    MbPlace place;
} MbDependency;

/* What only a node of dbt's has. */
typedef struct {
    MbDbtModel model;
    MbRelation relation;
    const char *checksum; /* Or NULL. */
    MbLayer *facts;       /* The settings that dbt decides. */
    char *oddity;         /* What is wrong with its settings, or NULL. */
    GPtrArray *pre_hooks; /* MbParsedSql. They count only while the draft has `sql`. */
    GPtrArray *post_hooks;
    bool is_microbatch;
    bool is_disabled;
    bool reads_this;
    bool has_unspellable_name; /* The dialect would write its table's name in another case. */
    bool has_time_expression;  /* dbt filters it by an event_time that is not a column's name. */
} MbDbtDraft;

typedef struct {
    char *key;  /* Becomes MbTable.key. */
    char *name; /* Its table's name, unless `alias` says otherwise. */
    bool is_source;
    MbPlace place;
    MbLayer *own;         /* Its own config; `database`, `schema` and `alias` place its table. */
    MbParsedSql *sql;     /* Or NULL. */
    GArray *dependencies; /* MbDependency */
    MbDbtDraft *dbt;      /* Or NULL. */
} MbDraft;

typedef struct {
    GPtrArray *all; /* MbDraft */
    GHashTable *by_key;
    GPtrArray *documents; /* The MbYaml that values and places point into. */
    GStringChunk *paths;  /* Likewise for the names of other files. */
} MbDraftSet;

MbDraftSet *mb_draft_set_new(void);
void mb_draft_set_free(MbDraftSet *drafts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbDraftSet, mb_draft_set_free)

/* `source` is NULL for a model. Fails if the key is taken. */
MbDraft *mb_draft_set_add(MbDraftSet *drafts, const char *source, const char *name, MbPlace place,
                          GError **error);

/* NULL unless there is a model of that name. */
MbDraft *mb_draft_set_model(const MbDraftSet *drafts, const char *name);

/* The keys of the sources or of the models, NULL-terminated. Free only the array. */
const char **mb_draft_set_keys(const MbDraftSet *drafts, bool of_sources);

void mb_draft_depend(MbDraft *draft, MbDependency dependency);

/* Gives the draft its `dbt`, empty. */
MbDbtDraft *mb_draft_from_dbt(MbDraft *draft);

/* Leaves the SQL of a dbt model to dbt. The first reason given is kept. */
void mb_draft_refuse_sql(MbDraft *draft, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether a setting in dbt's config is among a draft's `facts`, which no layer can change. */
bool mb_dbt_decides(const char *setting);
