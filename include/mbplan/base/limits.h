/* Limits on input, each far above real use. The manual states them. */
#pragma once

enum {
    MB_MAX_FILE_BYTES = 16 << 20, /* A YAML or model file. */
    MB_MAX_MANIFEST_BYTES = 1 << 30,
    MB_MAX_LINE_BYTES = 1 << 20, /* One line of JSON Lines. */
    MB_MAX_HASH_BYTES = 4096,    /* A SQL hash, so that an exported line fits that limit. */
    MB_MAX_NESTING = 100,        /* YAML, and literals in templates. */
    MB_MAX_JSON_NESTING = 2048,  /* The same as Jansson's own. */
    MB_MAX_YAML_NODES = 1000000, /* Counted with aliases expanded. */
    MB_MAX_PLAN_BATCHES = 1000000,
    MB_MAX_COMPILED_BATCHES = 20000, /* Of a model whose every batch dbt must compile. */
    MB_MAX_DIFFERING_ROWS = 10000,   /* Of one model, for --rows. */
};
