/* Learning the zone of dbt's session, for the tables whose times dbt reads in it. It is a plain
 * question for rows, which goes ahead of the first lookup that needs it and in the same round. */
#pragma once

#include "mbplan/verify/reader/reader.h"

/* Does nothing if the table needs no zone, or that is known or has been asked for in this round. */
void mb_ask_session_zone(MbReader *reader, const MbTable *table, MbTimeout timeout, GError **error);

/* Fails if the table's times cannot be placed, since the zone was not learnt. */
bool mb_session_zone_check(const MbTable *table, GError **error);
