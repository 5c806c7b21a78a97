/* Help, as the table of commands gives it. */
#pragma once

#include "flags.h"
#include "mbplan/report/page.h"

/* For one command or, if that is NULL, the list of them. */
void mb_help_print(const MbPage *page, const MbCommand *command);
