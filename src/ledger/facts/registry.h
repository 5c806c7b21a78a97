/* The kinds of fact. To add one, describe it in a file of its own in this folder, declare it here,
 * and list it in ../exchange.c. Storing, merging, exporting and importing then need nothing more.
 */
#pragma once

#include "common.h"

extern const MbFactKind mb_kind_first_build, mb_kind_columns, mb_kind_notice, mb_kind_memo;
