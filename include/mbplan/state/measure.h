/* What a window of a table held at one moment, and how two such moments differ. */
#pragma once

#include "mbplan/base/array.h"
#include "mbplan/time/instant.h"

typedef struct {
    int64_t rows;
    MbTime loaded_at; /* The latest; MB_TIME_MIN if there is none. */
    MbTime oldest;    /* The earliest event time, to the second; MB_TIME_MIN if not known. */

    /* "COLUMNS:SUM", or "" if not taken. Hashes over different columns cannot be compared. */
    char checksum[32];
} MbMeasure;

/* Whether both were taken, and over the same columns. */
bool mb_checksums_compare(const char *a, const char *b);

typedef enum {
    MB_SHIFT_NONE,
    MB_SHIFT_GREW,
    MB_SHIFT_RELOADED, /* No more rows, but some came later than any before. */
    MB_SHIFT_ALTERED,  /* As many rows, with another checksum or another oldest one. */
    MB_SHIFT_SHRANK,   /* And nothing else is known to have happened. */
} MbShift;

MbShift mb_measure_shift(const MbMeasure *then, const MbMeasure *now);

/* "raw.orders has 1,204 rows, 1,150 when built", where `when` is "when built". */
char *mb_shift_describe(const char *table, const MbMeasure *then, const MbMeasure *now,
                        const char *when);

/* One input of a batch, as it was read. */
typedef struct {
    char *table;     /* Its MbTable.key. */
    MbWindow window; /* The batch's, with its margins. */
    MbMeasure measure;
} MbInputCount;

/* An array of MbInputCount that owns its strings. */
GArray *mb_inputs_new(void);

/* Adds a count, in place of any earlier one of that table. */
void mb_inputs_put(GArray *inputs, const char *table, MbWindow window, MbMeasure measure);

/* NULL unless `inputs`, which may be NULL, has a count of that table. */
MbInputCount *mb_inputs_of(const GArray *inputs, const char *table);

/* NULL unless `inputs`, which may be NULL, has a count of that table over exactly `window`. */
const MbMeasure *mb_inputs_find(const GArray *inputs, const char *table, MbWindow window);

/* Whether any of `inputs` has a row that was loaded at `time` or later. */
bool mb_inputs_loaded_since(const GArray *inputs, MbTime time);
