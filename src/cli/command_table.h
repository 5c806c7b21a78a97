/* Every command, described once. Parsing, help, the man page and completion are derived from this
 * table and that of the flags. It names the commands' functions, so only main() uses it. */
#pragma once

#include "arguments.h"

/* Ends with an entry that has no name. */
extern const MbCommand mb_commands[];
