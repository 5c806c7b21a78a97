/* A model's gates. Its conditions say when a batch may be built, and its audits whether the new
 * rows may be published. */
#pragma once

#include "mbplan/project/model.h"

enum {
    MB_MOST_AUDITS = 100
};

/* SQL that a gate has. */
typedef struct {
    MbParsedSql *parsed;  /* NULL if the gate has none. */
    MbTemplate *template; /* Set once its names have been looked up. */
} MbGateSql;

typedef enum {
    MB_AUDIT_NOT_NULL,
    MB_AUDIT_UNIQUE,
    MB_AUDIT_MIN_ROWS,
    MB_AUDIT_SQL,
} MbAuditKind;

typedef struct {
    MbAuditKind kind;
    char *name;
    char *place; /* "mbplan.yml:12:9" */
    bool only_warns;
    GStrv columns; /* NOT_NULL and UNIQUE */
    int min_rows;
    MbGateSql sql;
} MbAudit;

typedef enum {
    MB_CONDITION_INPUTS,
    MB_CONDITION_SQL,
    MB_CONDITION_COMMAND,
} MbConditionKind;

typedef struct {
    MbConditionKind kind;
    char *place;
    MbGateSql sql;
    GStrv command; /* As in MbModel. */
} MbCondition;

/* Arrays that own their elements. */
GArray *mb_audits_new(void);
GArray *mb_conditions_new(void);

/* 16 hex digits that change with any of the audits; interned. NULL if there are none. */
const char *mb_audits_hash(const GArray *audits);

/* Whether it is mbplan's runs that decide when a batch of it is built. */
static inline bool mb_model_can_wait(const MbModel *model)
{
    return model->dbt != NULL ? !model->dbt->is_classic
                              : model->sql != NULL || model->command[0] != NULL;
}

/* Whether a command was given as one string, for the shell. */
static inline bool mb_command_is_script(GStrv command)
{
    return g_strv_length(command) == 3 && g_str_equal(command[0], "/bin/sh") &&
           g_str_equal(command[1], "-c");
}

/* Whether `wait_for: inputs` waits for this one. A batched parent says itself when it is ready. */
static inline bool mb_input_is_awaited(const MbInput *input)
{
    return input->table->has_source_rows && input->table->event_time != NULL;
}

/* The MbGateSql of those audits and conditions that have any. */
GPtrArray *mb_model_gate_sql(const MbModel *model);

static inline bool mb_model_has_conditions(const MbModel *model)
{
    return model->conditions->len > 0 && mb_model_can_wait(model);
}

/* Whether a batch that has ended must pass something that an open one need not: min_rows, or its
 * conditions. Counts alone then cannot show that one which was built while open is whole. */
bool mb_model_gates_ended_batches(const MbModel *model);

/* Whether any of its conditions asks the warehouse. */
bool mb_model_waits_for_rows(const MbModel *model);

/* Whether its `calendar` expects rows in the batch. */
static inline bool mb_model_works_in(const MbModel *model, MbWindow batch)
{
    return mb_workdays_overlap(&model->calendar, model->grid.zone, batch);
}
