/* What the shells of share/completions ask for on Tab, as `mbplan __complete WORD...`. */
#pragma once

#include "cli/syntax/arguments.h"
#include "mbplan/report/page.h"

#define MB_COMPLETE_COMMAND "__complete"

/* `typed` is the line after "mbplan", with its quotes, up to and including the word under the
 * cursor. The first line printed is "files", "folders" or "words". Each line after it is a word,
 * perhaps with a tab and its meaning; the shell keeps those that fit. This never fails, connects or
 * opens the ledger: a project that does not load just has no names to offer. */
void mb_complete(const MbPage *page, const MbCommand *commands, char **typed);
