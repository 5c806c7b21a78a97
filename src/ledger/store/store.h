/* A store keeps the log. It offers three things: to append a record, to read the records that are
 * new, and to lock a model. local.h is the store in the ledger's own file, and the one that the
 * index points into. Any other is kept equal to it, by appending to each what is new in the other.
 */
#pragma once

#include "ledger/records/record.h"

typedef struct MbStore MbStore;

/* `seq` is the record's place in the store. It grows with each record, and starts above 0. */
typedef bool (*MbRecordSink)(const MbRecord *record, int64_t seq, void *context, GError **error);

struct MbStore {
    bool (*append)(MbStore *store, const MbRecord *record, int64_t *seq, GError **error);

    /* Hands over the records whose seq is above `after`, in order. */
    bool (*read_new)(MbStore *store, int64_t after, MbRecordSink sink, void *context,
                     GError **error);

    /* One process at a time has a model's lock, and loses it when it dies. `taken` is false if
     * another has it. is_locked() is true for this process's locks too. */
    bool (*lock)(MbStore *store, MbSeries series, bool *taken, GError **error);
    void (*unlock)(MbStore *store, MbSeries series);
    bool (*is_locked)(MbStore *store, MbSeries series, bool *locked, GError **error);

    /* Releases every lock. */
    void (*free)(MbStore *store);
};
