#include "mbplan/judge/retry.h"

#include "mbplan/base/array.h"

#define FIRST_INTERVAL (5 * MB_MINUTE)
#define LONGEST_INTERVAL MB_DAY

/* A batch may count as failed though each attempt succeeds, as when its post_hook fails. Then it is
 * the attempts that are counted. */
static int count_tries(const GPtrArray *entries)
{
    MbTime succeeded = MB_TIME_MIN;
    int successes = 0;
    mb_foreach_ptr (const MbEntry, entry, entries) {
        if (entry->status == MB_ENTRY_SUCCESS) {
            succeeded = MAX(succeeded, entry->read_at);
            successes++;
        }
    }
    int failures = 0;
    mb_foreach_ptr (const MbEntry, entry, entries) {
        failures += entry->status == MB_ENTRY_FAILED && entry->read_at >= succeeded;
    }
    return failures > 0 ? failures : successes;
}

/*   Failures in a row   The next try comes after
 *   1                   5 minutes
 *   2                   10 minutes, and so on
 *   10 or more          a day
 *
 * The time counts from the start of the minute, so that a cron line does not miss it by a second.
 */
MbTime mb_retry_time(const GPtrArray *entries, MbTime failed_at)
{
    MbTime interval = FIRST_INTERVAL;
    for (int tries = count_tries(entries); tries > 1 && interval < LONGEST_INTERVAL; tries--) {
        interval *= 2;
    }
    return failed_at - failed_at % MB_MINUTE + MIN(interval, LONGEST_INTERVAL);
}
