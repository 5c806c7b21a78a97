/* The small project that `init` writes. Its files are compiled in from share/init. */
#pragma once

#include "mbplan/report/page.h"

/* Writes it into `dir`, and names each file on `page`. It overwrites nothing. */
bool mb_sample_write(const char *dir, const MbPage *page, GError **error);
