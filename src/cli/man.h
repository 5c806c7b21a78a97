/* The man page: the prose of share/man, filled in from the table of commands. */
#pragma once

#include "mbplan/report/page.h"

bool mb_man_print(const MbPage *page, GError **error);
