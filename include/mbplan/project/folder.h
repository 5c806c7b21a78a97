/* Files in a project's folder. `dir` is that folder, and messages call a file by its path from
 * there. */
#pragma once

#include "mbplan/base/yaml.h"

bool mb_folder_has(const char *dir, const char *file);

MbYaml *mb_folder_read_yaml(const char *dir, const char *file, GError **error);

/* Adds the path of each entry of `subfolder` to `paths`, except hidden and editors' files. */
bool mb_folder_list(const char *dir, const char *subfolder, GPtrArray *paths, GError **error);
