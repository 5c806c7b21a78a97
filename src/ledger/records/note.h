/* A note may quote a warehouse, a program or a person. It is masked when it is stored, and again
 * when it is read, since whoever stored it may not have known the secret. mbplan's own notes, such
 * as those of findings, hold only names and figures, and stay as they are. */
#pragma once

#include "mbplan/state/coverage.h"
#include "mbplan/state/entry.h"

/* A masked copy of `note`, which is that of `entry`. NULL stays NULL. */
char *mb_note_masked(const MbEntry *entry, const char *note);

void mb_note_mask_spans(GArray *spans);
