#include "mbplan/plan/calendar.h"

static const struct {
    const char *name;
    char sign;
} marks[MB_MARK_COUNT] = {
    [MB_MARK_NONE] = {"no batch", ' '},   [MB_MARK_EMPTY] = {"empty", 'o'},
    [MB_MARK_DONE] = {"done", '='},       [MB_MARK_ACCEPTED] = {"accepted", 'a'},
    [MB_MARK_FROZEN] = {"frozen", '*'},   [MB_MARK_PENDING] = {"pending", '~'},
    [MB_MARK_RUNNING] = {"running", '>'}, [MB_MARK_NO_ROWS] = {"empty", 'E'},
    [MB_MARK_PARTIAL] = {"partial", 'P'}, [MB_MARK_STALE] = {"stale", 'S'},
    [MB_MARK_LATE] = {"late", 'L'},       [MB_MARK_MISSING] = {"missing", 'M'},
    [MB_MARK_DRIFTED] = {"drifted", 'D'}, [MB_MARK_FAILED] = {"failed", 'F'},
    [MB_MARK_SHRUNK] = {"shrunk", 'K'},   [MB_MARK_OUTDATED] = {"outdated", 'O'},
    [MB_MARK_DIFFERS] = {"differs", 'X'}, [MB_MARK_TEST_FAILED] = {"test_failed", 'T'},
    [MB_MARK_WAITING] = {"waiting", 'w'}, [MB_MARK_OVERDUE] = {"waiting", 'W'},
};

const char *mb_mark_name(MbMark mark)
{
    return marks[mark].name;
}

char mb_mark_sign(MbMark mark)
{
    return marks[mark].sign;
}

static MbCivil date_of(MbDay day)
{
    return mb_zone_civil(mb_zone_utc(), day * MB_DAY);
}

MbTimeText mb_calendar_label(MbDay day)
{
    return mb_zone_format(mb_zone_utc(), day * MB_DAY);
}

MbDay mb_calendar_week(MbDay day, GDateWeekday week_start)
{
    /* Day 0 was a Thursday. */
    int64_t into_week = (day + G_DATE_THURSDAY - week_start) % 7;
    return day - (into_week + 7) % 7;
}

MbDay mb_calendar_month(MbDay day)
{
    return day - (date_of(day).day - 1);
}

static MbTime instant_at(const MbZone *zone, MbDay day, int hour)
{
    return mb_zone_instant(zone, mb_zone_civil(mb_zone_utc(), day * MB_DAY + hour * MB_HOUR));
}

MbWindow mb_calendar_days(const MbZone *zone, MbDay first, int64_t count)
{
    return (MbWindow){instant_at(zone, first, 0), instant_at(zone, first + count, 0)};
}

MbWindow mb_calendar_hour(const MbZone *zone, MbDay day, int hour)
{
    return (MbWindow){instant_at(zone, day, hour), instant_at(zone, day, hour + 1)};
}

MbMark mb_mark_of_gap(MbState state)
{
    static const MbMark by_state[MB_STATE_COUNT] = {
        [MB_STATE_EMPTY] = MB_MARK_NO_ROWS,     [MB_STATE_DONE] = MB_MARK_DONE,
        [MB_STATE_ACCEPTED] = MB_MARK_ACCEPTED, [MB_STATE_RUNNING] = MB_MARK_RUNNING,
        [MB_STATE_PARTIAL] = MB_MARK_PARTIAL,   [MB_STATE_STALE] = MB_MARK_STALE,
        [MB_STATE_LATE] = MB_MARK_LATE,         [MB_STATE_MISSING] = MB_MARK_MISSING,
        [MB_STATE_DRIFTED] = MB_MARK_DRIFTED,   [MB_STATE_FAILED] = MB_MARK_FAILED,
        [MB_STATE_DIFFERS] = MB_MARK_DIFFERS,   [MB_STATE_SHRUNK] = MB_MARK_SHRUNK,
        [MB_STATE_OUTDATED] = MB_MARK_OUTDATED, [MB_STATE_TEST_FAILED] = MB_MARK_TEST_FAILED,
        [MB_STATE_WAITING] = MB_MARK_OVERDUE,
    };
    return by_state[state];
}

static MbMark mark_of(const MbModel *model, const MbBatchSpan *span)
{
    MbMark mark = mb_mark_of_gap(span->state);
    if (span->is_gap || !mb_mark_is_gap(mark)) {
        return mark;
    }
    if (span->state == MB_STATE_EMPTY) {
        return MB_MARK_EMPTY;
    }
    if (span->window.end <= model->frozen_before) {
        return MB_MARK_FROZEN;
    }
    return span->state == MB_STATE_WAITING ? MB_MARK_WAITING : MB_MARK_PENDING;
}

MbCell mb_calendar_cell(const MbModel *model, const GArray *spans, MbWindow window)
{
    MbCell worst = {MB_MARK_NONE, NULL};
    guint first = mb_array_first_above(spans, offsetof(MbBatchSpan, window.end), window.start);
    for (guint i = first; i < spans->len; i++) {
        const MbBatchSpan *span = &g_array_index(spans, MbBatchSpan, i);
        if (!mb_window_overlaps(span->window, window)) {
            break;
        }
        MbMark mark = mark_of(model, span);
        if (mark > worst.mark) {
            worst = (MbCell){mark, span};
        }
    }
    return worst;
}
