/* Models and the tables they read, with every setting resolved for one target and one clock. */
#pragma once

#include "mbplan/base/relation.h"
#include "mbplan/project/storage.h"
#include "mbplan/template/template.h"
#include "mbplan/time/grid.h"
#include "mbplan/time/workdays.h"

typedef struct MbModel MbModel;

typedef enum {
    MB_TIME_TYPE_UNKNOWN,
    MB_TIME_TYPE_DATE,
    MB_TIME_TYPE_TIMESTAMP,
    MB_TIME_TYPE_TIMESTAMPTZ,
    MB_TIME_TYPE_EPOCH_SECONDS,
    MB_TIME_TYPE_EPOCH_MILLIS,
    MB_TIME_TYPE_YYYYMMDD,
} MbTimeType;

/* What to do about rows that have left an input. */
typedef enum {
    MB_ON_SHRINK_UNSET,
    MB_ON_SHRINK_ASK,
    MB_ON_SHRINK_FOLLOW,
    MB_ON_SHRINK_KEEP,
} MbOnShrink;

/* dbt's session, on an engine where its zone decides which batch a time without a zone is in. The
 * zone is the one thing that a project learns after it is loaded: see verify/reader/session_zone.h.
 */
typedef struct {
    const MbZone *_Atomic zone; /* NULL until then, and never changed afterwards. */
} MbDbtSession;

/* A source, or the table of a model. */
typedef struct {
    char *key; /* Unique in the project, and stable: "orders" for a model, "raw.orders" for a
                  source. */
    MbRelation relation;
    char *event_time;              /* A column name, unquoted, or NULL. */
    MbTimeType event_time_type;    /* UNKNOWN unless the project states it. */
    const MbZone *event_time_zone; /* Of a timestamp that has none itself. NULL means UTC. */
    MbDbtSession *dbt_session;     /* The project's, for a table of dbt's on such an engine. */
    char *loaded_at_field;         /* Or NULL. */
    bool checksum;
    MbStorage storage;

    /* It is a source, or comes from one through models that are not batched. Its on_shrink is then
     * the sources', and applies to its readers. A batched model's applies to itself. */
    bool has_source_rows;
    MbOnShrink on_shrink;

    /* It is, or comes from, a table that is filled from others but not by the batch. Nothing
     * shows whether that is up to date. */
    bool may_lag;
    bool is_source;

    /* It is a source, or a view or an ephemeral model that has its rows from sources alone. So what
     * it holds before dbt starts is what dbt will read. */
    bool is_live;
    const char *query; /* Of an ephemeral model, which has no relation; else NULL. */
    /* The zone in which dbt runs the model's SQL, where that is the machine's; else NULL. */
    const char *machine_zone;
} MbTable;

/* The zone in which dbt reads the table's times and runs its SQL, for which an event_time_zone
 * stands in. NULL if that is not known yet, or if the table has no `dbt_session`. */
static inline const MbZone *mb_table_dbt_zone(const MbTable *table)
{
    if (table->dbt_session == NULL) {
        return NULL;
    }
    return table->event_time_zone != NULL ? table->event_time_zone : table->dbt_session->zone;
}

/* The name of the zone in which to run the SQL of the table's model. NULL leaves it to the driver.
 */
static inline const char *mb_table_query_zone(const MbTable *table)
{
    const MbZone *zone = mb_table_dbt_zone(table);
    return zone != NULL ? mb_zone_name(zone) : table->machine_zone;
}

static inline bool mb_table_awaits_zone(const MbTable *table)
{
    return table->dbt_session != NULL && mb_table_dbt_zone(table) == NULL;
}

/* A table that a model reads by the batch: an input with an event time, or a parent named in
 * depends_on. */
typedef struct {
    const MbTable *table;
    MbPeriod before, after; /* The `reads` margins. */
    bool is_unfiltered;     /* dbt does not filter it: it is behind a view, or under .render(). */
    bool is_in_query;       /* As against one that only depends_on names. */
} MbInput;

typedef struct {
    MbPartKind kind;
    char *text;           /* TEXT */
    const MbInput *input; /* INPUT */
    const MbTable *table; /* INPUT and TABLE */
    bool needs_alias;     /* INPUT, THIS: it stands in a FROM clause, and has no alias. */
} MbPart;

/* A model's SQL or a hook. Variables and config() are filled in at load; the parts that are not
 * text depend on the batch or the dialect. It has no trailing semicolon, but may end in a line
 * comment: whatever wraps it must start a new line first. */
typedef struct {
    GArray *parts; /* MbPart */

    /* Where dbt has compiled each batch by itself: from the start of each to its own parts. Such
     * SQL holds for no other window, and `parts` is that of one batch. Otherwise NULL. */
    GHashTable *by_batch;
} MbTemplate;

MbTemplate *mb_template_new(void);
void mb_template_free(MbTemplate *template);

enum {
    MB_HASH_DIGITS = 16
};

/* That many hex digits. */
char *mb_template_hash(const MbTemplate *template);

/* Appends nothing if the text is empty. */
void mb_template_add_text(MbTemplate *template, const char *text, size_t length);

/* A batched model upstream, reached directly or through models that are not batched. */
typedef struct {
    const MbModel *model;
    bool by_window;         /* False if it is read whole: that orders the two, and no more. */
    MbPeriod before, after; /* The `reads` margins. */
    GStrv through;          /* The unbatched tables in between; views are left out. Never NULL. */
    const char *obstacle;   /* The first of those that mbplan cannot have rebuilt, or NULL. */
} MbParent;

/* It chooses the model's builder, and is asked nowhere else: see run/builders.h. */
typedef enum {
    MB_BUILT_ELSEWHERE, /* Only tracked. */
    MB_BUILT_BY_SQL,
    MB_BUILT_BY_COMMAND,
    MB_BUILT_BY_DBT,
    MB_BUILT_INCREMENTALLY, /* A classic incremental model, of which dbt builds no window. */
} MbBuiltBy;

typedef enum {
    MB_SCHEMA_IGNORE,
    MB_SCHEMA_FAIL,
    MB_SCHEMA_APPEND_NEW_COLUMNS,
    MB_SCHEMA_SYNC_ALL_COLUMNS,
} MbSchemaChange;

typedef enum {
    MB_REFRESH_ON_REQUEST,
    MB_REFRESH_NEVER,  /* full_refresh: false */
    MB_REFRESH_ALWAYS, /* full_refresh: true */
} MbRefresh;

/* dbt's partition_by, with BigQuery's keys. */
typedef struct {
    char *field; /* NULL when the model is not partitioned. */
    char *data_type;
    char *granularity;
} MbPartitioning;

/* What dbt makes of a node. */
typedef enum {
    MB_STORED_OTHERWISE, /* Its rows depend on more than its inputs of today, as a snapshot's do. */
    MB_STORED_AS_TABLE,
    MB_STORED_AS_MATERIALIZED_VIEW,
    MB_STORED_AS_VIEW,
    MB_STORED_NOWHERE, /* It is ephemeral. */
} MbStoredAs;

/* What dbt calls a model. */
typedef struct {
    char *unique_id;
    GStrv fqn; /* Its package, its folders, its name and any version. */
    bool is_of_root_project;
    MbStoredAs stored_as;
    const char *materialized; /* dbt's word for that; never NULL. */
    char *selector;           /* Selects this model and no other. */
    char *relation_name;      /* As dbt's artifacts spell it. */
    const char *strategy;     /* Its incremental_strategy, or NULL. */

    /* Each is a clause, or NULL. Compiling the model may show a reason for the last two. */
    char *sql_refusal;       /* Why it takes dbt to render its SQL. */
    char *compile_refusal;   /* Why not even dbt's rendering can be relied on. */
    char *direct_refusal;    /* Why mbplan must not write its table. */
    bool is_direct;          /* --direct was given. */
    bool has_answer;         /* dbt has compiled it, or tried to. */
    bool is_compiled;        /* Its `sql` and its hooks are now those that dbt has rendered. */
    bool asks_warehouse;     /* A macro did so, to render them. */
    bool looks_at_itself;    /* A macro asked about its table, other than by is_incremental(). */
    bool is_for_first_build; /* A macro found that its table is not there. */

    /* It is incremental, and not by microbatch. It has batches only if it `is_watched`, or under
     * MbProjectOptions.offers_classics. */
    bool is_classic;
    bool is_watched;
    bool lacks_event_time;
    bool begins_by_rows;   /* It has no `begin`, so that is the time of its oldest row. */
    bool keeps_old_values; /* dbt appends, or merges only some columns. */
    const char *loaded_at; /* Its own loaded_at_field, or else that of a source; or NULL. */

    /* What dbt goes by when it is given no range, whatever mbplan's settings say. */
    MbTime begin; /* Not rounded; MB_TIME_MIN if it cannot be read. */
    int lookback;
    const char *batch_size; /* As its config has it; NULL unless it is a microbatch model. */
    char *meta;             /* The mbplan settings in its meta, as JSON. */
    bool is_v2;             /* Its lookback takes one batch fewer. */
    bool runs_in_order;     /* v2 is known to build its batches one after another. */
    bool only_merges;       /* The adapter's strategy never takes a row out of a batch. */
    bool has_hidden_rows;   /* It reads an ephemeral model whose rows cannot be counted. */

    /* The names of the vars that building or testing it reads, or NULL. */
    GStrv vars;

    /* A file newer than the manifest that sets full_refresh, or NULL. */
    const char *unparsed_refresh;
} MbDbtModel;

struct MbModel {
    char *name;
    guint index;  /* Its place in the project's dependency order. */
    char *origin; /* The file that defines it, relative to the project, for messages. */
    MbTable table;
    GStrv tags; /* Never NULL, like every GStrv and array here. */

    MbGrid grid;
    MbTime begin;         /* On a boundary. */
    bool begin_rolls;     /* It is relative to the clock, as in "90 days ago". */
    MbTime end;           /* On a boundary, or MB_TIME_MAX. */
    MbTime frozen_before; /* On a boundary, or MB_TIME_MIN. */
    int lookback;
    MbPeriod grace;
    bool complete_only;
    bool catchup;
    bool expect_rows;
    bool rebuild_on_change;
    bool observe;
    bool is_frozen_by_expiry; /* Nothing but that has set `frozen_before`. */

    MbBuiltBy built_by;
    MbDbtModel *dbt; /* NULL unless built by dbt. */
    MbTemplate *sql; /* NULL if there is none that mbplan can render. */
    char *sql_hash;  /* 16 hex digits over the template with its variables filled in, or NULL. */
    const char *definition; /* Interned. See base/definition.h. */
    GStrv command;          /* The argv; a command given as one string is {"/bin/sh", "-c", it}. */
    GPtrArray *pre_hooks;   /* MbTemplate */
    GPtrArray *post_hooks;  /* MbTemplate */
    bool reads_this;
    bool reads_whole_table;  /* It reads a table unfiltered, such as a dimension. */
    bool names_batch;        /* Its SQL uses model.batch. */
    bool concurrent_batches; /* Always false for a model that reads `this`. */
    int coalesce;
    int retries;           /* Further tries after a transient error. */
    int64_t batch_timeout; /* In microseconds; 0 for none. */
    bool block_creation;
    MbRefresh full_refresh;
    MbSchemaChange on_schema_change;
    MbPartitioning partition_by;
    GStrv cluster_by;

    GArray *audits;          /* MbAudit. See gates.h, for the next three too. */
    const char *audits_hash; /* From mb_audits_hash(). */
    GArray *conditions;      /* MbCondition */
    GPtrArray *gate_inputs;  /* The MbInput that the SQL of those two has filtered to the batch. */
    MbPeriod wait_timeout;
    MbWorkdays calendar;
    double low_volume; /* 0 unless it is set. */

    bool reconcile_rows;
    bool has_verify_window;
    MbPeriod verify_window;
    GStrv unique_key;
    GStrv diff_ignore;

    GPtrArray *inputs;     /* MbInput, each table once. */
    GPtrArray *read_whole; /* The MbTable that its query reads without a filter, anywhere. */
    GArray *parents;       /* MbParent, each model once. */
    GPtrArray *children;   /* The MbModel that list this one among their parents. */
    GPtrArray *between;    /* The MbModel of the plain tables that its parents' rows go through. */
};

/* Whether it is one of dbt's views or ephemeral models. */
static inline bool mb_model_has_no_rows(const MbModel *model)
{
    return model->dbt != NULL && model->dbt->stored_as >= MB_STORED_AS_VIEW;
}

/* Whether something else builds it, and mbplan only keeps its ledger. */
static inline bool mb_model_is_tracked(const MbModel *model)
{
    return model->built_by == MB_BUILT_ELSEWHERE;
}

static inline bool mb_model_has_query(const MbModel *model)
{
    return model->sql != NULL && model->command[0] == NULL;
}

static inline bool mb_model_is_classic(const MbModel *model)
{
    return model->dbt != NULL && model->dbt->is_classic;
}

/* Whether it is classic, and a run of dbt may change its rows and leave their number as it was. */
static inline bool mb_model_updates_in_place(const MbModel *model)
{
    return mb_model_is_classic(model) && g_strcmp0(model->dbt->strategy, "append") != 0 &&
           (model->unique_key[0] != NULL ||
            g_strcmp0(model->dbt->strategy, "insert_overwrite") == 0);
}

/* Whether it is classic, and has the event time that watching it takes. */
static inline bool mb_model_may_be_watched(const MbModel *model)
{
    return mb_model_is_classic(model) && !model->dbt->lacks_event_time;
}

/* Whether it is one of dbt's, and mbplan is to write its table. */
static inline bool mb_model_is_direct(const MbModel *model)
{
    return model->dbt != NULL && model->dbt->is_direct;
}

/* Whether its SQL is to come from dbt. --direct does not rely on mbplan's own rendering. */
static inline bool mb_model_needs_compiling(const MbModel *model)
{
    return model->dbt != NULL && (model->dbt->sql_refusal != NULL || model->dbt->is_direct);
}

/* Whether it is one of dbt's, and has batches. */
static inline bool mb_model_has_dbt_batches(const MbModel *model)
{
    return model->dbt != NULL && (model->dbt->batch_size != NULL || model->dbt->is_watched);
}

/* Whether a repair through dbt would take no row out of a batch. */
static inline bool mb_model_only_merges(const MbModel *model)
{
    return model->dbt != NULL && model->dbt->only_merges && !model->dbt->is_classic;
}

static inline bool mb_model_reads_vars(const MbModel *model)
{
    return model->dbt != NULL && model->dbt->vars != NULL && model->dbt->vars[0] != NULL;
}

/* Whether it is one of dbt's, and one `dbt run` makes all of its rows anew. */
static inline bool mb_model_is_plain_table(const MbModel *model)
{
    return model->dbt != NULL && (model->dbt->stored_as == MB_STORED_AS_TABLE ||
                                  model->dbt->stored_as == MB_STORED_AS_MATERIALIZED_VIEW);
}

/* Takes away the SQL of a model of dbt's that was to be compiled. `reason` is a clause. */
void mb_model_go_without_sql(const MbModel *model, const char *reason);

/* "a, b and 5 more", from an array of MbModel. */
char *mb_models_names(const GPtrArray *models);

/* The window of an input or parent that `window` of `model` reads, margins included. */
MbWindow mb_model_reads(const MbModel *model, MbPeriod before, MbPeriod after, MbWindow window);

/* The event times that the rows of `window` can have, for all that its margins show. A total over
 * the margin before it may be dated at the start of an earlier batch. */
MbWindow mb_model_with_margins(const MbModel *model, MbWindow window);

/* How far past its end `window` reads, in microseconds. dbt's own filter has no margins. */
int64_t mb_model_reads_after(const MbModel *model, MbWindow window);

/* Each MbTable that the model's SQL reads, by the batch or whole, once. */
GPtrArray *mb_model_tables_read(const MbModel *model);

/* Whether a change in it can make anything stale: a child's batches, or its own later ones. */
bool mb_model_feeds_batches(const MbModel *model);

/* The whole batches of `child` that read some of `changed` in its parent. */
MbWindow mb_model_fed_by(const MbModel *child, const MbParent *parent, MbWindow changed);

/* Fails with MB_ERROR_INPUT if `model` has batches or margins shorter than a day and `table`,
 * its own or an input, keeps its event time as a `type` that holds only dates. */
bool mb_model_check_grain(const MbModel *model, const MbTable *table, MbTimeType type,
                          GError **error);
