/* Lets code that waits for each answer share the sendings of a reader that is slow to start.
 *
 * Each piece of work gets a thread and a reader of its own. Only one thread runs at a time, until
 * it sends or ends, so the work needs no locks; but it must not send inside a transaction. Once all
 * of them wait, their questions go out together. */
#pragma once

#include "mbplan/verify/reader/reader.h"

typedef void (*MbGatheredWork)(MbReader *reader, void *context);

/* Calls `work` in up to `count` threads, and at least once. It is to take tasks until none is left.
 */
void mb_gather(MbReader *shared, guint count, MbGatheredWork work, void *context);
