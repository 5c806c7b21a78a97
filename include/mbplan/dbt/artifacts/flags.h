/* Those of an invocation's flags that change what its batches mean. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

typedef struct {
    bool known;  /* False if the log does not give the command line. */
    bool builds; /* The command is run, build or retry. */
    bool retry;
    bool has_state; /* With --state, a retry may repeat another run than the last. */
    bool full_refresh;
    bool ranged; /* --event-time-start or --event-time-end */
    bool empty;
    bool sample;
} MbDbtFlags;

/* From dbt's `invocation_command`, which may be NULL. It shows no environment variables. */
MbDbtFlags mb_dbt_flags_parse(const char *command);

/* From the `args` of run results. A retry has the args of the run that it repeats. */
MbDbtFlags mb_dbt_flags_of_args(const json_t *args);
