/* Opening the ledger's file: telling a ledger from any other file, creating it and upgrading it. */
#pragma once

#include "database.h"

/* Derives the index of a file that has just been upgraded, in the upgrade's transaction. */
typedef bool (*MbDeriveIndex)(MbDatabase *db, GError **error);

/* With `derive` the file is opened for writing, and is created or upgraded if need be. Without, it
 * is never changed: an older format is read as it is, and a file that is not there as empty. A
 * damaged, foreign or newer file is refused and left untouched. */
MbDatabase *mb_file_open(const char *path, MbDeriveIndex derive, GError **error);

/* Another connection for reading, to a file that has been checked already. */
MbDatabase *mb_file_open_again(const MbDatabase *db, GError **error);

/* Reads the whole file, and fails if any of it is damaged. */
bool mb_file_check(MbDatabase *db, GError **error);
