/* The phrases that every text shares. Returned strings belong to the caller. */
#pragma once

#include "mbplan/base/text.h"
#include "mbplan/plan/answers.h"
#include "mbplan/project/model.h"

/* "2025-03-04 through 2025-03-05, 2 batches". It names the last batch and not the window's end,
 * because exclusive ends trip people up. */
char *mb_words_batches(const MbModel *model, MbWindow window);

/* "orders", or "orders (Asia/Tokyo)" where its labels are not in UTC. */
char *mb_words_model(const MbModel *model);

/* A time to the minute. */
MbTimeText mb_words_minute(const MbZone *zone, MbTime time);

/* "just now", "2 hours ago" */
MbPhrase mb_words_ago(int64_t age);

/* Why a model was not verified or adopted, with an error's secrets masked. NULL if it was. */
char *mb_words_why_not(const MbInspection *inspection);

/* "took a fresh baseline for 20 batches, since ..." */
char *mb_words_new_baselines(const MbInspection *inspection);
