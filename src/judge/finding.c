#include "mbplan/judge/finding.h"

#include "mbplan/base/text.h"
#include "mbplan/judge/shrink.h"

/* One window's counts then and now, and what comparing them has shown so far. */
typedef struct {
    const MbModel *model;
    const MbBuiltWindow *built;
    const MbWindowCounts *now;
    const MbEntry *attempt;
    const MbEntry *record; /* Whose counts today's are compared with, or NULL. */
    bool is_finished;      /* It was built after its end, or has been proved whole. */

    char *drifted, *late, *shrunk; /* The first of each that was found, in words. */
    bool all_match; /* Every input has a count from before the read, and still matches it. */
} Comparison;

static void keep_first(char **first, char *words)
{
    if (*first == NULL) {
        *first = words;
    } else {
        g_free(words);
    }
}

/* `has_own` says whether the attempt took the count itself. */
static const char *when_counted(const MbEntry *attempt, bool has_own)
{
    if (attempt->origin == MB_ORIGIN_ADOPT) {
        return "when adopted";
    }
    return has_own ? "when built" : "when first verified";
}

static const MbMeasure *count_in(const Comparison *c, const MbEntry *entry, const MbInput *input)
{
    return entry != NULL ? mb_input_count(entry->inputs, c->model, input, c->built->measured)
                         : NULL;
}

/*   On record   The input now                             It shows
 *   nothing     has a row loaded after the build          late
 *   a count     has more rows, or rows loaded later       late
 *   a count     has as many, with another checksum        late
 *   a count     has fewer, explained by a parent          late
 *   a count     has fewer                                 shrunk */
static void compare_input(Comparison *c, const MbInput *input, bool explained)
{
    const char *key = input->table->key;
    const MbMeasure *now = mb_input_count(c->now->inputs, c->model, input, c->built->measured);
    const MbMeasure *then = count_in(c, c->record, input);
    const MbMeasure *before_read =
        c->attempt->origin != MB_ORIGIN_ADOPT ? count_in(c, c->attempt, input) : NULL;
    c->all_match &=
        now != NULL && before_read != NULL && mb_measure_shift(before_read, now) == MB_SHIFT_NONE;
    if (now == NULL) {
        return;
    }
    MbShift shift = then != NULL ? mb_measure_shift(then, now) : MB_SHIFT_NONE;
    if (shift != MB_SHIFT_NONE) {
        const char *when = when_counted(c->attempt, c->attempt->inputs != NULL);
        keep_first(shift == MB_SHIFT_SHRANK && !explained ? &c->shrunk : &c->late,
                   mb_shift_describe(key, then, now, when));
    } else if (then == NULL && now->loaded_at > c->attempt->as_of) {
        keep_first(&c->late, g_strdup_printf("%s has rows loaded at %s, after it was built", key,
                                             mb_time_iso(now->loaded_at).text));
    }
}

/* What the table should hold, if that is known. */
static bool expected_of_table(const Comparison *c, MbMeasure *expected)
{
    const MbEntry *source = c->record != NULL ? c->record : c->attempt;
    if (source->rows == MB_UNKNOWN || !mb_window_equal(source->window, c->built->measured)) {
        return false;
    }
    *expected = (MbMeasure){.rows = source->rows, .loaded_at = MB_TIME_MIN};
    g_strlcpy(expected->checksum, source->checksum ? source->checksum : "",
              sizeof expected->checksum);
    return true;
}

/* A table with other rows or another checksum than were written has drifted. But where later
 * attempts have rebuilt part of the window, inputs that moved explain any count. */
static void compare_table(Comparison *c)
{
    MbMeasure expected;
    bool explained = !mb_window_equal(c->built->window, c->built->measured) &&
                     (c->late != NULL || c->shrunk != NULL);
    if (!explained && expected_of_table(c, &expected) &&
        mb_measure_shift(&expected, &c->now->table) != MB_SHIFT_NONE) {
        c->drifted = mb_shift_describe("the table", &expected, &c->now->table,
                                       when_counted(c->attempt, c->attempt->rows != MB_UNKNOWN));
    }
}

/* For work that something else did, which needs no count from the time:
 *
 *   The table                                Its inputs   It shows
 *   is empty, and has no counts on record    have rows    late
 *   has other rows, under `reconcile: rows`  have rows    late
 *   has rows, under `reconcile: rows`        are empty    shrunk: no rebuild could put that right
 *
 * A rebuild that fails these again settles the matter: that is what the model yields. */
static void compare_table_with_inputs(Comparison *c)
{
    const MbWindowCounts *now = c->now;
    if ((c->attempt->origin == MB_ORIGIN_RUN && c->attempt->inputs != NULL) || c->built->was_late ||
        c->shrunk != NULL || now->inputs->len == 0) {
        return;
    }
    MbPhrase input_rows = mb_count(now->input_rows, "row", "rows");
    if (c->record == NULL && now->table.rows == 0 && now->input_rows > 0) {
        keep_first(&c->late, g_strdup_printf("the table has no rows, but its inputs have %s",
                                             input_rows.text));
    } else if (c->model->reconcile_rows && now->table.rows != now->input_rows) {
        keep_first(now->input_rows > 0 ? &c->late : &c->shrunk,
                   g_strdup_printf("the table has %s, but its inputs have %s",
                                   mb_count(now->table.rows, "row", "rows").text, input_rows.text));
    }
}

static void compare(Comparison *c, GPtrArray *explained)
{
    if (c->now->table_is_gone) {
        c->drifted = g_strdup("the table is gone; restore it, or rebuild it with "
                              "`mbplan run --full-refresh`");
        return;
    }
    c->all_match = c->model->inputs->len > 0;
    mb_foreach_ptr (const MbInput, input, c->model->inputs) {
        compare_input(c, input, g_ptr_array_find(explained, input->table, NULL));
    }
    compare_table(c);
    compare_table_with_inputs(c);
}

static MbEntry *new_finding(const Comparison *c, MbEntryStatus status, const char *note)
{
    MbEntry *finding = mb_entry_new(c->built->window, status, MB_ORIGIN_VERIFY, c->now->counted_at);
    finding->rank = c->attempt->rank;
    finding->note = g_strdup(note);
    return finding;
}

/* The first row that fits decides.
 *
 *   What was shown     The batch                            The finding
 *   drifted            any                                  drifted
 *   late               is finished                          late
 *   shrunk             any                                  shrunk
 *   every input equal  was built early, and has since ended whole: it missed nothing
 *   anything else      any                                  sound */
static MbEntry *verdict(const Comparison *c)
{
    if (c->drifted != NULL) {
        return new_finding(c, MB_ENTRY_DRIFTED, c->drifted);
    }
    if (c->late != NULL && c->is_finished) {
        return new_finding(c, MB_ENTRY_LATE, c->late);
    }
    if (c->shrunk != NULL) {
        return new_finding(c, MB_ENTRY_SHRUNK, c->shrunk);
    }
    bool proved = !c->is_finished && c->built->measured.end <= c->now->now && c->all_match;
    return new_finding(c, proved ? MB_ENTRY_WHOLE : MB_ENTRY_SOUND, NULL);
}

static void set_counts(MbEntry *finding, GArray *inputs, const MbMeasure *table)
{
    finding->inputs = g_array_ref(inputs);
    finding->rows = table->rows;
    finding->checksum = g_strdup(table->checksum);
}

/* Adds the counts of `more` that `inputs` lacks, and says whether there were any. */
static bool fill_inputs(GArray *inputs, const GArray *more)
{
    bool filled = false;
    for (guint i = 0; more != NULL && i < more->len; i++) {
        const MbInputCount *count = &g_array_index(more, MbInputCount, i);
        if (mb_inputs_find(inputs, count->table, count->window) == NULL) {
            mb_inputs_put(inputs, count->table, count->window, count->measure);
            filled = true;
        }
    }
    return filled;
}

/* Counts stay on record from one finding to the next. Where one is lacking, today's is taken, but
 * only from a finished batch that passed: any other would make a fault the standard. Returns
 * whether any was. */
static bool carry_counts(const Comparison *c, MbEntry *finding)
{
    if (!mb_window_equal(finding->window, c->built->measured)) {
        return false;
    }
    g_autoptr(GArray) inputs = mb_inputs_new();
    fill_inputs(inputs, c->record != NULL ? c->record->inputs : NULL);
    MbMeasure table = c->now->table;
    bool knew_table = expected_of_table(c, &table);
    bool learnt = c->is_finished && finding->status == MB_ENTRY_SOUND &&
                  (fill_inputs(inputs, c->now->inputs) || !knew_table || c->record == NULL);
    if (learnt || (c->record != NULL && c->record != c->attempt)) {
        set_counts(finding, inputs, &table);
    }
    return learnt;
}

static bool is_news(const MbEntry *finding, const MbEntry *last)
{
    MbEntryStatus said = last != NULL ? last->status : MB_ENTRY_SOUND;
    if (said == MB_ENTRY_WHOLE && finding->status == MB_ENTRY_SOUND) {
        return false;
    }
    return finding->status != said || g_strcmp0(finding->note, last ? last->note : NULL) != 0;
}

MbEntry *mb_judge_built(const MbModel *model, const MbBuiltWindow *built,
                        const MbWindowCounts *counts, GPtrArray *explained, bool *passed)
{
    const MbReplayedSpan *span = built->span;
    Comparison c = {
        .model = model,
        .built = built,
        .now = counts,
        .attempt = span->decided_by,
        .record = mb_replayed_counts(span),
        .is_finished = span->decided_by->as_of >= built->window.end || span->proved_whole,
    };
    compare(&c, explained);
    g_autoptr(MbEntry) finding = verdict(&c);
    bool learnt = carry_counts(&c, finding);
    g_free(c.drifted);
    g_free(c.late);
    g_free(c.shrunk);
    *passed =
        finding->status == MB_ENTRY_WHOLE || (finding->status == MB_ENTRY_SOUND && c.is_finished);
    return learnt || is_news(finding, span->finding) ? g_steal_pointer(&finding) : NULL;
}

MbEntry *mb_judge_baseline(const MbBuiltWindow *built, const MbWindowCounts *counts)
{
    MbEntry *finding =
        mb_entry_new(counts->window, MB_ENTRY_SOUND, MB_ORIGIN_VERIFY, counts->counted_at);
    finding->rank = built->span->decided_by->rank;
    set_counts(finding, counts->inputs, &counts->table);
    return finding;
}

/*   The table   The batch                          Its state
 *   has rows    has ended, and rows follow it      done
 *   has rows    is open, or comes before a hole    partial: its builder may have stopped half way
 *   is empty    has ended, and its inputs are too  empty
 *   is empty    any other                          missing */
MbState mb_judge_unrecorded(const MbWindowCounts *counts, bool before_hole)
{
    bool has_ended = counts->window.end <= counts->now;
    if (counts->table.rows > 0) {
        return before_hole || !has_ended ? MB_STATE_PARTIAL : MB_STATE_DONE;
    }
    bool inputs_empty = counts->inputs->len > 0 && counts->input_rows == 0;
    return inputs_empty && has_ended ? MB_STATE_EMPTY : MB_STATE_MISSING;
}
