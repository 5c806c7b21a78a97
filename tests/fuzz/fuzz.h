/* What the fuzz targets share. Each target is one file that defines mb_fuzz_one(). */
#pragma once

#include "mbplan/project/project.h"

#include <stdio.h>

#define MB_FUZZ_NOW (INT64_C(1741608000) * MB_SECOND) /* 2025-03-10T12:00:00Z */

/* Unlike assert(), no build option turns this off. */
#define REQUIRE(claim) ((claim) ? (void)0 : mb_fuzz_broken(#claim, __FILE__, __LINE__))
G_GNUC_NORETURN void mb_fuzz_broken(const char *claim, const char *file, int line);

/* Called once, before the first input. */
void mb_fuzz_prepare(void);

/* `bytes` has no terminator, so that reading past its end is noticed. */
void mb_fuzz_one(const char *bytes, size_t length);

/* A refusal must blame the input and say something, and a success must set no error. */
void mb_fuzz_check_outcome(bool ok, const GError *error);

static inline bool mb_fuzz_accepted(bool ok, GError **error)
{
    mb_fuzz_check_outcome(ok, *error);
    g_clear_error(error);
    return ok;
}

FILE *mb_fuzz_stream(const char *bytes, size_t length);

/* A path in a folder of this process's own, under TMPDIR. */
char *mb_fuzz_scratch(const char *name);
void mb_fuzz_write(const char *path, const char *bytes, size_t length);

/* The dbt project in project/, with these bytes as its manifest. */
MbProject *mb_fuzz_load(const char *manifest, size_t length, GError **error);

/* The same with the manifest in seeds/manifest/shop. */
const MbProject *mb_fuzz_shop(void);

/* libFuzzer's interface, for which clang 14 has no C header. */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
