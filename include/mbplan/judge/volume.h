/* Whether a batch has far fewer rows than others like it: the setting `low_volume`. */
#pragma once

#include "mbplan/project/model.h"

/* How far back a batch's likes are taken from. */
#define MB_VOLUME_PERIOD ((MbPeriod){8, MB_UNIT_WEEK})

typedef struct {
    MbWindow batch;
    int64_t rows;
} MbBatchRows;

/* `finished` has an MbBatchRows for each finished batch of a working day, in time order. Appends an
 * MbNotice for each from `start` on that is low. */
void mb_judge_volumes(const MbModel *model, const GArray *finished, MbTime start, GArray *notices);
