/* The reader's questions, sent through dbt. */
#pragma once

#include "mbplan/project/project.h"
#include "mbplan/verify/reader/reader.h"

/* Sends all that the reader has in one start of dbt, and delivers the answers; `all_succeeded` then
 * says how they went. If dbt does not get as far as the warehouse, it fails and delivers none. */
bool mb_send_through_dbt(MbReader *reader, bool *all_succeeded, GError **error);
