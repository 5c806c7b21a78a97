/* Secrets are registered where they are read, and blanked wherever text leaves the process:
 * the terminal, the ledger and reports. Safe from any thread. */
#pragma once

#include <stdbool.h>

void mb_secret_register(const char *secret);

/* A copy of `text` with every registered secret blanked. NULL stays NULL. */
char *mb_secret_redact(const char *text);

bool mb_secret_is_in(const char *text);
