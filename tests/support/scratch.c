#include "suite.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

static char *folder;

void mb_scratch_create(void)
{
    folder = g_dir_make_tmp("mbplan-test-XXXXXX", NULL);
    ck_assert_ptr_nonnull(folder);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void mb_scratch_remove(void)
{
    ck_assert_int_eq(nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
    g_clear_pointer(&folder, g_free);
}

char *mb_scratch_path(const char *name)
{
    return g_build_filename(folder, name, NULL);
}

void mb_scratch_write(const char *name, const char *text)
{
    g_autofree char *path = mb_scratch_path(name);
    g_autofree char *parent = g_path_get_dirname(path);
    ck_assert_int_eq(g_mkdir_with_parents(parent, 0700), 0);
    FILE *file = fopen(path, "w");
    ck_assert(file != NULL && fputs(text, file) != EOF && fclose(file) == 0);
    ck_assert_int_eq(chmod(path, 0600), 0);
}
