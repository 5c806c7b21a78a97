/* Help and the man page, both made from the tables of commands and of flags. */
#pragma once

#include "arguments.h"
#include "mbplan/report/page.h"

/* For one of the `commands` or, if `command` is NULL, the list of them. */
void mb_help_print(const MbPage *page, const MbCommand *commands, const MbCommand *command);

/* As in "mbplan history MODEL [FLAGS]". */
char *mb_help_usage(const MbCommand *command);

bool mb_man_print(const MbPage *page, const MbCommand *commands, GError **error);
