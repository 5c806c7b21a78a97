#include "mbplan/report/words.h"

#include "mbplan/base/secret.h"
#include "mbplan/base/text.h"

#include <string.h>

char *mb_words_batches(const MbModel *model, MbWindow window)
{
    const MbGrid *grid = &model->grid;
    int64_t batches = mb_grid_count(grid, window);
    MbTimeText first = mb_grid_label(grid, mb_grid_floor(grid, window.start));
    if (batches == 1) {
        return g_strconcat(first.text, ", 1 batch", NULL);
    }
    MbTimeText last = mb_grid_label(grid, mb_grid_floor(grid, window.end - 1));
    return g_strconcat(first.text, " through ", last.text, ", ", mb_number(batches).text,
                       " batches", NULL);
}

char *mb_words_model(const MbModel *model)
{
    const char *zone = mb_zone_name(model->grid.zone);
    if (strcmp(zone, "UTC") == 0) {
        return g_strdup(model->name);
    }
    return g_strdup_printf("%s (%s)", model->name, zone);
}

MbTimeText mb_words_minute(const MbZone *zone, MbTime time)
{
    return mb_zone_format(zone, time - time % MB_MINUTE);
}

MbPhrase mb_words_ago(int64_t age)
{
    if (age < MB_MINUTE) {
        return (MbPhrase){"just now"};
    }
    if (age >= 2 * MB_DAY) {
        return mb_count(age / MB_DAY, "day ago", "days ago");
    }
    return age >= MB_HOUR ? mb_count(age / MB_HOUR, "hour ago", "hours ago")
                          : mb_count(age / MB_MINUTE, "minute ago", "minutes ago");
}

char *mb_words_why_not(const MbInspection *inspection)
{
    return inspection->error != NULL ? mb_secret_redact_message(inspection->error->message)
                                     : g_strdup(inspection->skipped);
}

char *mb_words_new_baselines(const MbInspection *inspection)
{
    return g_strdup_printf(
        "took a fresh baseline for %s, for want of an earlier count, checksum or load time to "
        "compare with; changes before now went unseen",
        mb_count(inspection->new_baselines, "batch", "batches").text);
}
