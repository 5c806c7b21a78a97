#include "mbplan/judge/loss.h"

#include "mbplan/base/text.h"

enum {
    LOST_FOR_EACH_STRAY_ROW = 10
};

/* A few old rows that are left, or that arrive late, would hide retention from the rule about the
 * oldest row. They may be all that their windows had, so those are passed over if at least two
 * windows after them have lost their rows, and far more of them. An input with more rows before the
 * first window than the windows have lost is not being trimmed by age. */
MbTime mb_loss_thinned_until(const GArray *windows, int64_t rows_before)
{
    MbTime until = MB_TIME_MIN;
    int64_t lost = 0;
    int64_t rows_passed_over = 0;
    int64_t lost_since = 0;
    int thinned_since = 0;
    mb_foreach (const MbRowsRead, read, windows) {
        if (read->then == 0) {
            continue;
        }
        if (read->now >= read->then - read->now) {
            rows_passed_over += read->now;
            lost_since = thinned_since = 0;
            continue;
        }
        lost += read->then - read->now;
        lost_since += read->then - read->now;
        thinned_since++;
        bool are_few = rows_passed_over <= MAX(1, lost_since / LOST_FOR_EACH_STRAY_ROW);
        if (lost > rows_before && (rows_passed_over == 0 || (thinned_since > 1 && are_few))) {
            until = read->window.end;
        }
    }
    return until;
}

bool mb_loss_shows(const MbMeasure *then, const MbMeasure *now)
{
    return now->rows < then->rows || (then->oldest != MB_TIME_MIN && now->oldest > then->oldest);
}

static bool has_lost_rows(const MbEvidence *evidence)
{
    return evidence->then != NULL && mb_loss_shows(evidence->then, &evidence->now);
}

/* A baseline may have been taken after the input had expired, so it cannot clear a window. Nor can
 * a count without the oldest time, once late rows have come. */
static bool is_unaccounted_for(const MbEvidence *evidence)
{
    const MbMeasure *then = evidence->then;
    bool may_hide_loss = then != NULL && then->rows > 0 && then->oldest == MB_TIME_MIN &&
                         evidence->now.rows > then->rows;
    return (!evidence->was_read || may_hide_loss) && evidence->table.rows > 0;
}

bool mb_loss_is_possible(const MbEvidence *evidence)
{
    return has_lost_rows(evidence) || is_unaccounted_for(evidence);
}

/* For want of the oldest time that it read. Inside the window that holds the input's oldest row, a
 * total that is dated at midnight is earlier too, so within a day the table must also have more
 * rows. */
static bool predates_input(const MbEvidence *evidence, const MbRetention *retention)
{
    MbWindow window = evidence->window;
    if (window.end <= retention->oldest || retention->oldest < window.start) {
        return window.end <= retention->oldest;
    }
    return retention->table_oldest < MAX(window.start, retention->oldest - MB_DAY) ||
           (retention->table_oldest < retention->oldest &&
            (has_lost_rows(evidence) || evidence->table.rows > evidence->now.rows));
}

static bool has_expired(const MbEvidence *evidence, const MbRetention *retention)
{
    const MbMeasure *then = evidence->then;
    bool knows_oldest = then != NULL && then->oldest != MB_TIME_MIN;
    bool holds_cut = knows_oldest && evidence->window.start <= retention->thinned_until &&
                     evidence->now.oldest > then->oldest;
    if (has_lost_rows(evidence) &&
        (evidence->was_expired || evidence->window.end <= retention->thinned_until || holds_cut ||
         (knows_oldest && retention->oldest > then->oldest))) {
        return true;
    }
    bool lacks_time = is_unaccounted_for(evidence) || (has_lost_rows(evidence) && !knows_oldest);
    return lacks_time && predates_input(evidence, retention);
}

/* The first row that fits decides.
 *
 *   The window                  The input                                       The loss
 *   has lost none that is known is empty, and another has rows for it           none
 *   may have lost rows          is empty                                        emptied
 *   has lost rows               now starts after the oldest row that it read    expired
 *   has lost most of its rows   has lost most in all earlier windows too        expired
 *   has lost its oldest row     the same                                        expired
 *   has lost rows               was found expired here, or its own input was    expired
 *   read an unknown oldest row  starts after it, or after the table's first row expired
 *   has fewer rows              any other                                       deleted */
MbLossKind mb_loss_classify(const MbEvidence *evidence, const MbRetention *retention)
{
    if (mb_loss_is_possible(evidence) && retention->oldest == MB_TIME_MAX) {
        return has_lost_rows(evidence) || !evidence->has_other_rows ? MB_LOSS_EMPTIED
                                                                    : MB_LOSS_NONE;
    }
    if (has_expired(evidence, retention)) {
        return MB_LOSS_EXPIRED;
    }
    bool has_fewer = evidence->then != NULL && evidence->now.rows < evidence->then->rows;
    return has_fewer ? MB_LOSS_DELETED : MB_LOSS_NONE;
}

/* It leaves out how far back the input reaches, which changes daily: each new wording would be a
 * new finding. */
char *mb_loss_describe(const MbTable *input, const MbEvidence *evidence)
{
    const MbMeasure *then = evidence->then;
    if (then != NULL && evidence->now.rows < then->rows) {
        return g_strdup_printf(
            "%s has %s, %s when %s", input->key, mb_count(evidence->now.rows, "row", "rows").text,
            mb_number(then->rows).text, evidence->was_read ? "built" : "first counted");
    }
    return g_strdup_printf("%s no longer reaches back this far%s", input->key,
                           evidence->now.rows == 0 && !evidence->has_other_rows
                               ? ", so a rebuild would replace the rows with none"
                               : "");
}
