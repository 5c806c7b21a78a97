/* How the accounts of one entry add up. */
#pragma once

#include "mbplan/state/entry.h"

/* Adds to `known` what `told`, another account with its uid, has. False if that is nothing. */
bool mb_entry_merge(MbEntry *known, const MbEntry *told);
