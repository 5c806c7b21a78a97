#include "mbplan/judge/finding.h"

#include "mbplan/base/text.h"
#include "mbplan/judge/definition.h"
#include "mbplan/judge/loss.h"
#include "mbplan/judge/observed.h"
#include "mbplan/project/gates.h"
#include <string.h>

/* One window's counts then and now, and what comparing them has shown so far. */
typedef struct {
    const MbModel *model;
    const MbBuiltWindow *built;
    const MbWindowCounts *now;
    const MbEntry *attempt;
    const MbEntry *record; /* Whose counts today's are compared with, or NULL. */
    bool is_finished;      /* It was built after its end, or has been proved whole. */

    char *drifted, *late, *shrunk; /* The first of each that was found, in words. */
    MbLoss loss;
    bool all_match;    /* Every input has a count from before the read, and still matches it. */
    bool lacks_counts; /* Something that is on record can no longer be compared. */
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
    if (mb_entry_only_looked(attempt)) {
        return attempt->origin == MB_ORIGIN_ADOPT ? "when adopted" : "when compared";
    }
    return has_own ? "when built" : "when first verified";
}

static const MbMeasure *count_in(const MbEntry *entry, const MbInputCount *now)
{
    return entry != NULL ? mb_inputs_find(entry->inputs, now->table, now->window) : NULL;
}

static bool lacks_checksum(const MbMeasure *then, const MbMeasure *now)
{
    return then->checksum[0] != '\0' && !mb_checksums_compare(now->checksum, then->checksum);
}

/*   On record   The input now                             It shows
 *   nothing     has a row loaded after the build          late
 *   a count     has more rows, or rows loaded later       late
 *   a count     has as many, but others                   late
 *   a count     has fewer, explained by a parent          late
 *   a count     has fewer                                 only the loss: see judge/loss.h */
static void compare_input(Comparison *c, const MbInput *input, bool explained)
{
    const char *key = input->table->key;
    const MbInputCount *count = mb_inputs_of(c->now->inputs, key);
    if (count == NULL) {
        c->all_match = false;
        return;
    }
    const MbMeasure *now = &count->measure;
    const MbMeasure *then = count_in(c->record, count);
    const MbMeasure *before_read =
        c->attempt->origin != MB_ORIGIN_ADOPT ? count_in(c->attempt, count) : NULL;
    c->all_match &= before_read != NULL && mb_measure_shift(before_read, now) == MB_SHIFT_NONE;
    c->lacks_counts |= then != NULL ? lacks_checksum(then, now) : c->record != NULL;
    MbShift shift = then != NULL ? mb_measure_shift(then, now) : MB_SHIFT_NONE;
    if (shift != MB_SHIFT_NONE && (shift != MB_SHIFT_SHRANK || explained)) {
        const char *when = when_counted(c->attempt, c->attempt->inputs != NULL);
        keep_first(&c->late, mb_shift_describe(key, then, now, when));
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
    *expected = (MbMeasure){.rows = source->rows, .loaded_at = MB_TIME_MIN, .oldest = MB_TIME_MIN};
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
    if (explained || !expected_of_table(c, &expected)) {
        return;
    }
    if (mb_checksum_only_shows_updates(c->model)) {
        expected.checksum[0] = '\0';
    }
    c->lacks_counts |= lacks_checksum(&expected, &c->now->table);
    if (mb_measure_shift(&expected, &c->now->table) != MB_SHIFT_NONE) {
        c->drifted = mb_shift_describe("the table", &expected, &c->now->table,
                                       when_counted(c->attempt, c->attempt->rows != MB_UNKNOWN));
        if (mb_model_only_merges(c->model) && c->now->table.rows > expected.rows) {
            mb_note_add_surplus(&c->drifted);
        }
        /* Rows in a window that was built empty may be history that someone has restored. */
        if (expected.rows == 0 && c->late == NULL && c->loss.kind == MB_LOSS_NONE) {
            c->loss.kind = MB_LOSS_UNEXPLAINED;
        }
    }
}

/* For work that something else did, which needs no count from the time:
 *
 *   The table                                  Its inputs   It shows
 *   is empty, and has no counts on record      have rows    late
 *   is one-to-one, and lacks half of the rows  have rows    late: they were short as it read them
 *   has other rows, under `reconcile: rows`    have rows    late
 *   has rows, under `reconcile: rows`          are empty    a deletion
 *
 * A rebuild that fails these again settles the matter: that is what the model yields. */
static void compare_table_with_inputs(Comparison *c)
{
    const MbWindowCounts *now = c->now;
    bool was_counted = mb_entry_is_true_to_inputs(c->attempt);
    bool by_command = c->model->command[0] != NULL;
    if (c->built->was_late || c->shrunk != NULL || now->inputs->len == 0) {
        return;
    }
    MbPhrase input_rows = mb_count(now->input_rows, "row", "rows");
    bool must_match = c->model->reconcile_rows && (!was_counted || by_command);
    bool is_short = c->built->is_one_to_one && c->attempt->origin != MB_ORIGIN_DIFF &&
                    now->table.rows <= now->input_rows / 2;
    if ((c->record == NULL || (by_command && c->record == c->attempt)) && now->table.rows == 0 &&
        now->input_rows > 0) {
        keep_first(&c->late, g_strdup_printf("the table has no rows, but its inputs have %s",
                                             input_rows.text));
    } else if ((must_match || is_short) && now->table.rows != now->input_rows) {
        keep_first(now->input_rows > 0 ? &c->late : &c->shrunk,
                   g_strdup_printf("the table has %s, but its inputs have %s",
                                   mb_count(now->table.rows, "row", "rows").text, input_rows.text));
        c->loss.kind = now->input_rows > 0 ? c->loss.kind : MB_LOSS_DELETED;
    }
}

static bool is_unchecked_word_of_dbt(const Comparison *c)
{
    MbMeasure expected;
    return c->model->dbt != NULL && c->attempt->job != NULL && !mb_entry_only_looked(c->attempt) &&
           !c->model->observe && !c->built->was_refreshed && !expected_of_table(c, &expected) &&
           mb_window_equal(c->built->window, c->attempt->window) && c->shrunk == NULL;
}

/* dbt may call a batch a success and leave old rows in it, as a merge does with those that its
 * query no longer yields. So the first count of its work does not become the baseline unless it
 * passes:
 *
 *   The table has more rows than                      It shows
 *   dbt says that it wrote                            drifted
 *   its inputs have, and the model is one-to-one      drifted
 *
 * A model that reads `this` may write only what is not there yet. Where the inputs were not counted
 * as dbt read them, the rows may have left an input since, so a rebuild might lose them. */
static void check_word_of_dbt(Comparison *c)
{
    const MbWindowCounts *now = c->now;
    int64_t written = c->model->reads_this ? MB_UNKNOWN : c->attempt->rows_affected;
    bool exceeds_written = written != MB_UNKNOWN && now->table.rows > written;
    bool exceeds_inputs =
        c->built->is_one_to_one && now->inputs->len > 0 && now->table.rows > now->input_rows;
    if (!is_unchecked_word_of_dbt(c) || !(exceeds_written || exceeds_inputs)) {
        return;
    }
    bool is_repair = !c->attempt->regular && c->attempt->origin == MB_ORIGIN_RUN;
    c->drifted =
        g_strdup_printf("%sthe table has %s, but %s %s", is_repair ? MB_NOTE_AFTER_REPAIR : "",
                        mb_count(now->table.rows, "row", "rows").text,
                        exceeds_written ? "dbt wrote" : "its inputs have",
                        mb_number(exceeds_written ? written : now->input_rows).text);
    if (mb_model_only_merges(c->model)) {
        mb_note_add_surplus(&c->drifted);
    }
    if (!exceeds_written && !c->all_match && c->loss.kind == MB_LOSS_NONE) {
        c->loss.kind = MB_LOSS_UNEXPLAINED;
    }
}

/* Notes that the table is gone. That is a loss only for a model built by SQL or dbt, since a
 * command may create its table again. */
static void note_table_gone(Comparison *c)
{
    const MbModel *model = c->model;
    if (mb_definition_is_of_other_table(model, c->built->span->definition)) {
        c->drifted = g_strdup("the model now names another table, which does not exist yet");
        return;
    }
    c->drifted = g_strdup_printf("the table is gone; restore it, or rebuild it with `%s run "
                                 "--full-refresh`",
                                 mb_model_is_classic(model) ? "dbt" : "mbplan");
    c->loss.kind = model->sql != NULL || model->dbt != NULL ? MB_LOSS_TABLE : MB_LOSS_NONE;
}

static void compare(Comparison *c, const MbLossFound *found)
{
    if (c->now->table_is_gone) {
        note_table_gone(c);
        return;
    }
    c->loss = found->loss;
    c->shrunk = g_strdup(found->note);
    c->all_match = c->model->inputs->len > 0;
    mb_foreach_ptr (const MbInput, input, c->model->inputs) {
        compare_input(c, input,
                      found->explained != NULL &&
                          g_ptr_array_find(found->explained, input->table, NULL));
    }
    compare_table(c);
    check_word_of_dbt(c);
    compare_table_with_inputs(c);
}

static bool was_rewritten_by_its_tool(const Comparison *c)
{
    MbObserved observed = {c->built, c->now, c->record, .has_drifted = c->drifted != NULL,
                           .inputs_changed = c->late != NULL || c->shrunk != NULL};
    return c->model->observe && !c->now->table_is_gone && c->record != NULL &&
           mb_window_equal(c->built->window, c->built->measured) &&
           expected_of_table(c, &observed.then) && mb_judge_is_work_of_tool(c->model, &observed);
}

static MbEntry *finding_on(const MbReplayedSpan *span, MbWindow window, MbEntryStatus status,
                           const MbWindowCounts *counts)
{
    MbEntry *finding = mb_entry_new(window, status, MB_ORIGIN_VERIFY, counts->counted_at);
    finding->rank = mb_replayed_rank(span);
    return finding;
}

/* Counts cannot show what made a repair give fewer rows, so they cannot end that loss either. */
static bool has_unexplained_loss(const MbReplayedSpan *span)
{
    return span != NULL && mb_replayed_loss(span).kind == MB_LOSS_UNEXPLAINED;
}

static MbEntry *new_finding(const Comparison *c, MbEntryStatus status, const char *note)
{
    MbEntry *finding = finding_on(c->built->span, c->built->window, status, c->now);
    bool tells_both = note != NULL && c->shrunk != NULL && strcmp(note, c->shrunk) != 0;
    finding->note = tells_both ? g_strconcat(note, "; ", c->shrunk, NULL) : g_strdup(note);
    finding->loss = c->loss;
    if (c->loss.kind == MB_LOSS_NONE && status != MB_ENTRY_SOUND &&
        has_unexplained_loss(c->built->span)) {
        finding->loss.kind = MB_LOSS_UNEXPLAINED;
    }
    return finding;
}

/* The first row that fits decides.
 *
 *   What was shown      The batch                              The finding
 *   drifted             any                                    drifted
 *   late                is finished                            late
 *   a loss              any                                    shrunk
 *   no rows             expects some, and was never counted    empty
 *   every input equal   was built early, and has since ended   whole: it missed nothing
 *   anything else       any                                    sound */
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
    if (c->is_finished && c->model->expect_rows && c->now->table.rows == 0 &&
        c->attempt->rows == MB_UNKNOWN) {
        return new_finding(c, MB_ENTRY_EMPTY, NULL);
    }
    bool has_ended = c->built->measured.end + c->attempt->reads_after <= c->now->now;
    bool proved =
        !c->is_finished && has_ended && c->all_match && !mb_model_gates_ended_batches(c->model);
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

/* Takes the checksum and the load time of `now` where `then` has none to compare them with, as
 * after a change of settings or of columns. Returns whether it took any. */
static bool renew_measure(MbMeasure *then, const MbMeasure *now)
{
    bool takes_checksum =
        now->checksum[0] != '\0' && !mb_checksums_compare(now->checksum, then->checksum);
    bool takes_load = then->loaded_at == MB_TIME_MIN && now->loaded_at != MB_TIME_MIN;
    if (takes_checksum) {
        memcpy(then->checksum, now->checksum, sizeof then->checksum);
    }
    then->loaded_at = takes_load ? now->loaded_at : then->loaded_at;
    return takes_checksum || takes_load;
}

static bool renew_table(MbMeasure *table, const MbWindowCounts *now)
{
    MbMeasure own = now->table;
    own.loaded_at = MB_TIME_MIN; /* It is not kept. */
    return renew_measure(table, &own);
}

static bool renew_inputs(GArray *inputs, const MbWindowCounts *now)
{
    bool renewed = false;
    mb_foreach (MbInputCount, count, inputs) {
        const MbMeasure *today = mb_inputs_find(now->inputs, count->table, count->window);
        renewed |= today != NULL && renew_measure(&count->measure, today);
    }
    return renewed;
}

/* Counts stay on record from one finding to the next. Where one is lacking, today's is taken, but
 * only from a finished batch that passed: any other would make a fault the standard. Returns
 * whether any was. */
static bool carry_counts(const Comparison *c, MbEntry *finding, bool *renewed)
{
    if (!mb_window_equal(finding->window, c->built->measured)) {
        return false;
    }
    g_autoptr(GArray) inputs = mb_inputs_new();
    fill_inputs(inputs, c->record != NULL ? c->record->inputs : NULL);
    MbMeasure table = c->now->table;
    bool knew_table = expected_of_table(c, &table);
    bool learnt = false;
    if (c->is_finished &&
        (finding->status == MB_ENTRY_SOUND || finding->status == MB_ENTRY_EMPTY)) {
        bool took_checksum = renew_table(&table, c->now);
        *renewed = took_checksum && !mb_checksum_only_shows_updates(c->model);
        *renewed |= renew_inputs(inputs, c->now);
        *renewed |= fill_inputs(inputs, c->now->inputs);
        learnt = *renewed || took_checksum || !knew_table || c->record == NULL;
    }
    if (learnt || (c->record != NULL && c->record != c->attempt)) {
        set_counts(finding, inputs, &table);
    }
    return learnt;
}

static bool changes_loss(const MbEntry *finding, const MbReplayedSpan *span)
{
    bool stands = finding->loss.kind == MB_LOSS_NONE && has_unexplained_loss(span);
    return !stands && !mb_loss_equal(finding->loss, span ? mb_replayed_loss(span) : (MbLoss){0});
}

static bool changes_state(const MbEntry *finding, const MbEntry *last)
{
    MbEntryStatus said = last != NULL ? last->status : MB_ENTRY_SOUND;
    if (said == MB_ENTRY_WHOLE && finding->status == MB_ENTRY_SOUND) {
        return false;
    }
    return finding->status != said || g_strcmp0(finding->note, last ? last->note : NULL) != 0;
}

/* A gap that has been seen does not end because the means to see it are gone, as when a table with
 * a checksum gains a column. */
static bool would_forget_gap(const Comparison *c, const MbEntry *finding)
{
    const MbEntry *last = c->built->span->finding;
    bool was_gap =
        last != NULL && (last->status == MB_ENTRY_LATE || last->status == MB_ENTRY_SHRUNK ||
                         (last->status == MB_ENTRY_DRIFTED && last->loss.kind != MB_LOSS_TABLE));
    return c->lacks_counts && was_gap && c->drifted == NULL && c->late == NULL &&
           finding->loss.kind == MB_LOSS_NONE;
}

static MbJudgement conclude(const Comparison *c)
{
    const MbReplayedSpan *span = c->built->span;
    MbJudgement judgement = {0};
    if (was_rewritten_by_its_tool(c)) {
        judgement.finding = c->is_finished && mb_judge_work_ends_staleness(c->model, span)
                                ? mb_judge_work_of_dbt(c->now, span->definition)
                                : mb_judge_baseline(c->built, c->now);
        return judgement;
    }
    g_autoptr(MbEntry) finding = verdict(c);
    if (would_forget_gap(c, finding)) {
        return judgement;
    }
    bool learnt = carry_counts(c, finding, &judgement.took_baseline);
    /* Once it has failed or was marked stale, all that matters is what its rebuild would lose. */
    bool decides = span->decided_by == span->built_by;
    judgement.took_baseline &= decides;
    judgement.passed = decides && (finding->status == MB_ENTRY_WHOLE ||
                                   (finding->status == MB_ENTRY_SOUND && c->is_finished));
    if (changes_loss(finding, span) ||
        (decides && (learnt || changes_state(finding, span->finding)))) {
        judgement.finding = g_steal_pointer(&finding);
    }
    return judgement;
}

MbJudgement mb_judge_built(const MbModel *model, const MbBuiltWindow *built,
                           const MbWindowCounts *counts, const MbLossFound *found)
{
    const MbReplayedSpan *span = built->span;
    Comparison c = {
        .model = model,
        .built = built,
        .now = counts,
        .attempt = span->built_by,
        .record = mb_replayed_counts(span),
        .is_finished =
            mb_entry_whole_until(span->built_by) >= built->window.end || span->proved_whole,
    };
    compare(&c, found);
    MbJudgement judgement = conclude(&c);
    g_free(c.drifted);
    g_free(c.late);
    g_free(c.shrunk);
    return judgement;
}

MbEntry *mb_judge_baseline(const MbBuiltWindow *built, const MbWindowCounts *counts)
{
    MbEntry *finding = finding_on(built->span, counts->window, MB_ENTRY_SOUND, counts);
    set_counts(finding, counts->inputs, &counts->table);
    return finding;
}

MbEntry *mb_judge_unbuilt(const MbReplayedSpan *span, const MbWindowCounts *counts,
                          const MbLossFound *found)
{
    MbEntryStatus status = found->loss.kind != MB_LOSS_NONE ? MB_ENTRY_SHRUNK : MB_ENTRY_SOUND;
    g_autoptr(MbEntry) finding = finding_on(span, counts->window, status, counts);
    finding->loss = found->loss;
    finding->note = g_strdup(found->note);
    return changes_loss(finding, span) ? g_steal_pointer(&finding) : NULL;
}
