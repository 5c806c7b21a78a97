#include "mbplan/judge/finding.h"

#include "mbplan/base/text.h"
#include "mbplan/plan/load/staleness.h"

#include <string.h>

typedef struct {
    const MbInspector *inspector;
    const MbModel *model;
    const MbCase *subject;
    const MbEntry *attempt;
    const MbEntry *record;  /* Whose counts today's are compared with, or NULL. */
    const GArray *recorded; /* Its inputs. */
    MbSighting now;
    bool is_finished; /* It was built after its end, or has been proved whole. */

    /* The first of each that was found, in words. */
    char *drifted, *late, *shrunk;
    bool all_match; /* Every input has a count from before the read, and still matches it. */
} Trial;

static void trial_clear(Trial *trial)
{
    mb_sighting_clear(&trial->now);
    g_free(trial->drifted);
    g_free(trial->late);
    g_free(trial->shrunk);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

static void keep_first(char **first, char *words)
{
    if (*first == NULL) {
        *first = words;
    } else {
        g_free(words);
    }
}

static bool counted_before_read(const MbEntry *attempt)
{
    return attempt->inputs != NULL && attempt->origin != MB_ORIGIN_ADOPT;
}

/* `has_own` says whether the attempt took the count itself. */
static const char *when_counted(const MbEntry *attempt, bool has_own)
{
    if (attempt->origin == MB_ORIGIN_ADOPT) {
        return "when adopted";
    }
    return has_own ? "when built" : "when first verified";
}

static bool weigh_input(Trial *trial, const MbInput *input, GError **error)
{
    const char *key = input->table->key;
    MbWindow own = trial->subject->measured;
    MbWindow read = mb_model_reads(trial->model, input->before, input->after, own);
    const MbMeasure *today = mb_inputs_find(trial->now.inputs, key, read);
    if (today == NULL) {
        trial->all_match = false;
        return true;
    }
    MbMeasure now = *today;
    const MbMeasure *own_count = counted_before_read(trial->attempt)
                                     ? mb_inputs_find(trial->attempt->inputs, key, read)
                                     : NULL;
    trial->all_match &= own_count != NULL && mb_measure_shift(own_count, &now) == MB_SHIFT_NONE;
    const MbMeasure *then = mb_inputs_find(trial->recorded, key, read);
    if (then == NULL) {
        if (now.loaded_at > trial->attempt->as_of) {
            keep_first(&trial->late, g_strdup_printf("%s has rows loaded at %s, after it was built",
                                                     key, mb_time_iso(now.loaded_at).text));
        }
        return true;
    }
    MbShift shift = mb_measure_shift(then, &now);
    bool meant = false;
    MbLoss loss = {input->table, read, trial->attempt->read_at, now.rows};
    const MbInspectOptions *options = trial->inspector->options;
    if (shift == MB_SHIFT_SHRANK && !mb_lineage_explains(options->ledger, options->project,
                                                         trial->model, &loss, &meant, error)) {
        return false;
    }
    if (shift != MB_SHIFT_NONE) {
        keep_first(shift == MB_SHIFT_SHRANK && !meant ? &trial->shrunk : &trial->late,
                   mb_shift_describe(key, then, &now,
                                     when_counted(trial->attempt, trial->attempt->inputs != NULL)));
    }
    return true;
}

/* What the table should hold, if that is known. dbt reports rows affected, which is no count of
 * the window. */
static bool expected_of_table(const Trial *trial, MbMeasure *expected)
{
    const MbEntry *source = trial->record != NULL ? trial->record : trial->attempt;
    if (source->rows == MB_UNKNOWN || !mb_window_equal(source->window, trial->subject->measured)) {
        return false;
    }
    *expected = (MbMeasure){.rows = source->rows, .loaded_at = MB_TIME_MIN};
    g_strlcpy(expected->checksum, source->checksum ? source->checksum : "",
              sizeof expected->checksum);
    return true;
}

static void weigh_table(Trial *trial)
{
    MbMeasure expected;
    /* Where later attempts have rebuilt part of the window, inputs that moved explain any count. */
    bool explained = !mb_window_equal(trial->subject->window, trial->subject->measured) &&
                     (trial->late != NULL || trial->shrunk != NULL);
    if (!explained && expected_of_table(trial, &expected) &&
        mb_measure_shift(&expected, &trial->now.table) != MB_SHIFT_NONE) {
        const MbEntry *attempt = trial->attempt;
        const char *when = when_counted(attempt, attempt->rows != MB_UNKNOWN);
        trial->drifted = mb_shift_describe("the table", &expected, &trial->now.table, when);
    }
}

/* The tests that need no count from the time, for work that something else did. A rebuild that
 * fails them again settles the matter: that is what the model yields. */
static void weigh_without_counts(Trial *trial)
{
    const MbSighting *now = &trial->now;
    if (trial->attempt->origin == MB_ORIGIN_RUN && trial->attempt->inputs != NULL) {
        return;
    }
    if (trial->subject->was_late || trial->shrunk != NULL || now->inputs->len == 0) {
        return;
    }
    MbPhrase input_rows = mb_count(now->input_rows, "row", "rows");
    if (trial->record == NULL && now->table.rows == 0 && now->input_rows > 0) {
        keep_first(&trial->late, g_strdup_printf("the table has no rows, but its inputs have %s",
                                                 input_rows.text));
    } else if (trial->model->reconcile_rows && now->table.rows != now->input_rows) {
        /* Inputs with nothing left have expired, and no rebuild could put that right. */
        keep_first(now->input_rows > 0 ? &trial->late : &trial->shrunk,
                   g_strdup_printf("the table has %s, but its inputs have %s",
                                   mb_count(now->table.rows, "row", "rows").text, input_rows.text));
    }
}

static MbEntry *new_finding(const Trial *trial, MbEntryStatus status, const char *note)
{
    MbEntry *finding = mb_entry_new(trial->subject->window, status, MB_ORIGIN_VERIFY,
                                    mb_clock_read(&trial->inspector->options->clock));
    finding->rank = trial->attempt->rank;
    finding->note = g_strdup(note);
    return finding;
}

static MbEntry *verdict(const Trial *trial)
{
    bool has_ended = trial->subject->measured.end <= trial->inspector->options->clock.now;
    if (trial->drifted != NULL) {
        return new_finding(trial, MB_ENTRY_DRIFTED, trial->drifted);
    }
    if (trial->late != NULL && trial->is_finished) {
        return new_finding(trial, MB_ENTRY_LATE, trial->late);
    }
    if (trial->shrunk != NULL) {
        return new_finding(trial, MB_ENTRY_SHRUNK, trial->shrunk);
    }
    bool proved = !trial->is_finished && has_ended && trial->all_match;
    return new_finding(trial, proved ? MB_ENTRY_WHOLE : MB_ENTRY_SOUND, NULL);
}

/* Counts stay on record from one finding to the next. Where one is lacking, today's is taken, but
 * only from a finished batch that passed: any other would make a fault the standard. */
static bool carry_counts(const Trial *trial, MbEntry *finding)
{
    if (!mb_window_equal(finding->window, trial->subject->measured)) {
        return false;
    }
    bool passed = trial->is_finished && finding->status == MB_ENTRY_SOUND;
    g_autoptr(GArray) inputs = mb_inputs_new();
    for (guint i = 0; trial->recorded != NULL && i < trial->recorded->len; i++) {
        const MbInputCount *count = &g_array_index(trial->recorded, MbInputCount, i);
        mb_inputs_put(inputs, count->table, count->window, count->measure);
    }
    MbMeasure table;
    bool knew_table = expected_of_table(trial, &table);
    bool learnt = passed && (!knew_table || trial->record == NULL);
    for (guint i = 0; passed && i < trial->model->inputs->len; i++) {
        const MbInput *input = trial->model->inputs->pdata[i];
        const char *key = input->table->key;
        MbWindow read = mb_model_reads(trial->model, input->before, input->after, finding->window);
        const MbMeasure *today = mb_inputs_find(trial->now.inputs, key, read);
        if (today != NULL && mb_inputs_find(inputs, key, read) == NULL) {
            mb_inputs_put(inputs, key, read, *today);
            learnt = true;
        }
    }
    if (learnt || (trial->record != NULL && trial->record != trial->attempt)) {
        table = knew_table ? table : trial->now.table;
        finding->inputs = g_array_ref(inputs);
        finding->rows = table.rows;
        finding->checksum = g_strdup(table.checksum);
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

static bool hear(Trial *trial, GError **error)
{
    const MbModel *model = trial->model;
    if (mb_inspector_is_absent(trial->inspector, &model->table)) {
        trial->drifted = g_strdup("the table is gone; restore it, or rebuild it with "
                                  "`mbplan run --full-refresh`");
        return true;
    }
    trial->now = mb_inspector_sight(trial->inspector, model, trial->subject->measured);
    trial->all_match = model->inputs->len > 0;
    for (guint i = 0; i < model->inputs->len; i++) {
        if (!weigh_input(trial, model->inputs->pdata[i], error)) {
            return false;
        }
    }
    weigh_table(trial);
    weigh_without_counts(trial);
    return true;
}

bool mb_judge(const MbInspector *inspector, const MbModel *model, const MbCase *subject,
              MbEntry **finding, bool *passed, GError **error)
{
    const MbReplayedSpan *span = subject->span;
    const MbEntry *record = mb_replayed_counts(span);
    g_auto(Trial) trial = {
        .inspector = inspector,
        .model = model,
        .subject = subject,
        .attempt = span->decided_by,
        .record = record,
        .recorded = record != NULL ? record->inputs : NULL,
        .is_finished = span->decided_by->as_of >= subject->window.end || span->proved_whole,
    };
    if (!hear(&trial, error)) {
        return false;
    }
    g_autoptr(MbEntry) found = verdict(&trial);
    bool learnt = carry_counts(&trial, found);
    *passed =
        found->status == MB_ENTRY_WHOLE || (found->status == MB_ENTRY_SOUND && trial.is_finished);
    *finding = learnt || is_news(found, span->finding) ? g_steal_pointer(&found) : NULL;
    return true;
}

MbEntry *mb_judge_baseline(const MbInspector *inspector, const MbModel *model,
                           const MbCase *subject, MbWindow part)
{
    g_auto(MbSighting) now = mb_inspector_sight(inspector, model, part);
    MbEntry *finding = mb_entry_new(part, MB_ENTRY_SOUND, MB_ORIGIN_VERIFY,
                                    mb_clock_read(&inspector->options->clock));
    finding->rank = subject->span->decided_by->rank;
    finding->inputs = g_array_ref(now.inputs);
    finding->rows = now.table.rows;
    finding->checksum = g_strdup(now.table.checksum);
    return finding;
}
