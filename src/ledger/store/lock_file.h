/* A model's lock is on one byte of <ledger>.lock, at an offset that its names give. The locks
 * belong to the open file, so the kernel drops them when the process ends, however it ends, and two
 * ledgers in one process exclude each other too. The file stays empty and is never removed, since a
 * process that had it open would go on locking a file that nobody else can see. */
#pragma once

#include "database.h"

#include "mbplan/state/entry.h"

/* `file` is -1 until the first lock opens it. `taken` is false if another has the lock. */
bool mb_lock_file_take(const MbDatabase *db, int *file, MbSeries series, bool *taken,
                       GError **error);
void mb_lock_file_release(int file, MbSeries series);

/* Whether anyone, this process included, has the lock of `series`; or any lock, if that is NULL. */
bool mb_lock_file_test(const MbDatabase *db, const MbSeries *series, bool *locked, GError **error);
