#include "naive.h"

#include "mbplan/base/definition.h"
#include "support/suite.h"

static MbTime random_hour(GRand *random, MbTime from, MbTime through)
{
    return g_rand_int_range(random, (int)(from / MB_HOUR), (int)(through / MB_HOUR) + 1) * MB_HOUR;
}

static MbWindow random_window(GRand *random)
{
    MbTime start = random_hour(random, 0, MB_NAIVE_END - MB_HOUR);
    MbTime longest = g_rand_boolean(random) ? 3 * MB_HOUR : MB_NAIVE_END;
    return (MbWindow){start,
                      random_hour(random, start + MB_HOUR, MIN(start + longest, MB_NAIVE_END))};
}

static bool one_in(GRand *random, int chances)
{
    return g_rand_int_range(random, 0, chances) == 0;
}

static MbLoss random_loss(GRand *random)
{
    static const char *const inputs[] = {NULL, "raw.a", "raw.b"};
    MbLossKind kind = (MbLossKind)g_rand_int_range(random, MB_LOSS_UNEXPLAINED, MB_LOSS_KIND_COUNT);
    return (MbLoss){kind, g_intern_string(inputs[g_rand_int_range(random, 0, 3)])};
}

static const char *random_definition(GRand *random)
{
    const char *parts[MB_DEFINITION_PARTS] = {g_rand_boolean(random) ? "old" : "new", "UTC"};
    g_autofree char *definition = mb_definition_join(parts);
    return one_in(random, 3) ? NULL : g_intern_string(definition);
}

static MbEntry *random_attempt(GRand *random, MbTime as_of)
{
    static const MbEntryStatus statuses[] = {
        MB_ENTRY_SUCCESS, MB_ENTRY_SUCCESS, MB_ENTRY_SUCCESS,  MB_ENTRY_SUCCESS,
        MB_ENTRY_SUCCESS, MB_ENTRY_FAILED,  MB_ENTRY_STALE,    MB_ENTRY_ACCEPTED,
        MB_ENTRY_VOID,    MB_ENTRY_CURRENT, MB_ENTRY_WITHHELD, MB_ENTRY_WAITING,
    };
    MbEntryStatus status = statuses[g_rand_int_range(random, 0, G_N_ELEMENTS(statuses))];
    MbEntry *entry = mb_entry_new(random_window(random), status, MB_ORIGIN_IMPORT, as_of);
    entry->rows = g_rand_int_range(random, -1, 2);
    entry->has_odd_strays = g_rand_boolean(random);
    entry->definition = random_definition(random);
    entry->reads_after = one_in(random, 3) ? random_hour(random, MB_HOUR, MB_DAY) : 0;
    if (status == MB_ENTRY_WITHHELD || (status == MB_ENTRY_SUCCESS && one_in(random, 5))) {
        entry->loss = random_loss(random);
    }
    if (status == MB_ENTRY_SUCCESS && g_rand_boolean(random)) {
        entry->audits = g_intern_string("0123456789abcdef");
    }
    if (status == MB_ENTRY_VOID && g_rand_boolean(random)) {
        entry->window.end = MB_TIME_MAX;
        entry->window.start = g_rand_boolean(random) ? MB_TIME_MIN : entry->window.start;
    }
    return entry;
}

/* Some are of time that nothing was ever tried in. */
static MbEntry *random_finding(GRand *random, const MbEntry *judged, MbTime as_of)
{
    bool by_diff = one_in(random, 3);
    MbEntryStatus status =
        (MbEntryStatus)(by_diff ? g_rand_int_range(random, MB_ENTRY_DIFFERS, MB_ENTRY_UNSTABLE + 1)
                                : g_rand_int_range(random, MB_ENTRY_SOUND, MB_ENTRY_DRIFTED + 1));
    bool by_audit = !by_diff && one_in(random, 3);
    if (by_audit) {
        status = g_rand_boolean(random) ? MB_ENTRY_AUDITED : MB_ENTRY_AUDIT_FAILED;
    }
    MbWindow window = g_rand_boolean(random) ? judged->window : random_window(random);
    MbEntry *entry =
        mb_entry_new(window, status, by_diff ? MB_ORIGIN_DIFF : MB_ORIGIN_VERIFY, as_of);
    entry->rank = one_in(random, 8) ? MB_TIME_MIN : judged->rank;
    if (status != MB_ENTRY_SOUND && !by_audit && g_rand_boolean(random)) {
        entry->loss = random_loss(random);
    }
    return entry;
}

GPtrArray *mb_random_entries(GRand *random, int count, bool ties)
{
    GPtrArray *entries = g_ptr_array_new_with_free_func((GDestroyNotify)mb_entry_free);
    for (int i = 0; i < count; i++) {
        MbTime as_of = random_hour(random, 0, MB_NAIVE_END + MB_DAY);
        MbEntry *entry =
            i > 0 && one_in(random, 3)
                ? random_finding(random, entries->pdata[g_rand_int_range(random, 0, i)], as_of)
                : random_attempt(random, as_of);
        if (!ties) {
            entry->read_at += i;
            entry->rank += mb_entry_is_finding(entry) ? 0 : i;
        }
        entry->id = entry->uid = i + 1;
        if (g_rand_boolean(random)) {
            entry->note = g_strdup_printf("note %d", g_rand_int_range(random, 0, 2));
        }
        g_ptr_array_add(entries, entry);
    }
    return entries;
}

void mb_shuffle(GRand *random, GPtrArray *array)
{
    for (guint i = array->len; i > 1; i--) {
        guint other = (guint)g_rand_int_range(random, 0, (int)i);
        void *moved = array->pdata[i - 1];
        array->pdata[i - 1] = array->pdata[other];
        array->pdata[other] = moved;
    }
}

static bool holds(MbWindow window, MbTime instant)
{
    return window.start <= instant && instant < window.end;
}

/* The entries, and the instant that is asked about. */
typedef struct {
    const GPtrArray *entries;
    MbTime instant;
} Moment;

/* Sets of statuses. */
enum {
    SUCCESSES = 1 << MB_ENTRY_SUCCESS,
    WRITES = SUCCESSES | 1 << MB_ENTRY_VOID,
    DECISIONS = WRITES | 1 << MB_ENTRY_FAILED | 1 << MB_ENTRY_STALE | 1 << MB_ENTRY_ACCEPTED |
                1 << MB_ENTRY_WAITING,
    DEFINITIONS = SUCCESSES | 1 << MB_ENTRY_CURRENT,
};

/* Everything outranks NULL. */
static bool outranks(const MbEntry *entry, const MbEntry *other)
{
    return other == NULL || entry->rank > other->rank ||
           (entry->rank == other->rank && entry->id > other->id);
}

/* The highest with one of `statuses` that ranks below `limit`, if there is a limit. */
static const MbEntry *highest(Moment at, int statuses, const MbEntry *limit)
{
    const MbEntry *best = NULL;
    mb_foreach_ptr (const MbEntry, entry, at.entries) {
        if (holds(entry->window, at.instant) && (statuses & 1 << entry->status) != 0 &&
            outranks(entry, best) && (limit == NULL || outranks(limit, entry))) {
            best = entry;
        }
    }
    return best;
}

static const MbEntry *standing_build(Moment at)
{
    const MbEntry *write = highest(at, WRITES, NULL);
    return write != NULL && write->status == MB_ENTRY_SUCCESS ? write : NULL;
}

static bool follows_last_write(Moment at, const MbEntry *entry)
{
    return holds(entry->window, at.instant) && outranks(entry, highest(at, WRITES, NULL));
}

/* A finding is of the build that stands. Without one it is of the last word before it, if any. */
static bool is_standing_finding(Moment at, const MbEntry *entry)
{
    if (!mb_entry_is_finding(entry) || !follows_last_write(at, entry)) {
        return false;
    }
    const MbEntry *build = standing_build(at);
    const MbEntry *judged = build != NULL ? build : highest(at, DECISIONS, entry);
    return entry->rank == (judged != NULL ? judged->rank : MB_TIME_MIN);
}

/* Everything is later than NULL. */
static bool is_later(const MbEntry *finding, const MbEntry *other)
{
    return other == NULL || finding->read_at > other->read_at ||
           (finding->read_at == other->read_at && finding->id > other->id);
}

static const MbEntry *latest_comparison(Moment at)
{
    const MbEntry *best = NULL;
    mb_foreach_ptr (const MbEntry, entry, at.entries) {
        if (entry->origin == MB_ORIGIN_DIFF && is_standing_finding(at, entry) &&
            is_later(entry, best)) {
            best = entry;
        }
    }
    return best;
}

static const MbEntry *latest_finding(Moment at, bool *whole)
{
    const MbEntry *best = NULL;
    mb_foreach_ptr (const MbEntry, entry, at.entries) {
        if (entry->origin == MB_ORIGIN_DIFF || mb_entry_is_audit_finding(entry) ||
            !is_standing_finding(at, entry)) {
            continue;
        }
        *whole = *whole || entry->status == MB_ENTRY_WHOLE;
        if (best == NULL || entry->read_at > best->read_at ||
            (entry->read_at == best->read_at && outranks(entry, best))) {
            best = entry;
        }
    }
    return best;
}

/* The latest finding of the audits about the rows that stand, or else their own build's word. */
static const MbEntry *latest_audit(Moment at)
{
    const MbEntry *build = standing_build(at);
    const MbEntry *best = NULL;
    mb_foreach_ptr (const MbEntry, entry, at.entries) {
        if (build != NULL && mb_entry_is_audit_finding(entry) && is_standing_finding(at, entry) &&
            is_later(entry, best)) {
            best = entry;
        }
    }
    return best == NULL && build != NULL && build->audits != NULL ? build : best;
}

static const MbEntry *latest_attempt_with_loss(Moment at)
{
    const MbEntry *build = standing_build(at);
    const MbEntry *best = build != NULL && build->loss.kind != MB_LOSS_NONE ? build : NULL;
    mb_foreach_ptr (const MbEntry, entry, at.entries) {
        if (entry->status == MB_ENTRY_WITHHELD && follows_last_write(at, entry) &&
            (best == NULL || entry->read_at > best->read_at ||
             (entry->read_at == best->read_at && outranks(best, entry)))) {
            best = entry;
        }
    }
    return best;
}

/* Whatever looked last tells the loss. A `shrunk` that does not say how counts as expiry. */
static void add_loss(Moment at, MbSpan *span)
{
    bool whole = false;
    const MbEntry *finding = latest_finding(at, &whole);
    const MbEntry *witness = latest_attempt_with_loss(at);
    if (witness == NULL || (finding != NULL && finding->read_at >= witness->read_at)) {
        witness = finding;
    }
    if (witness != NULL && witness->loss.kind != MB_LOSS_NONE) {
        span->loss = witness->loss;
        span->loss_note = witness->note;
    } else if (witness != NULL && witness->status == MB_ENTRY_SHRUNK) {
        span->loss.kind = MB_LOSS_EXPIRED;
        span->loss_note = witness->note;
    }
}

static MbSpan after_success(Moment at, const MbEntry *success)
{
    bool whole = false;
    const MbEntry *finding = latest_finding(at, &whole);
    if (finding != NULL &&
        (finding->status == MB_ENTRY_LATE || finding->status == MB_ENTRY_DRIFTED)) {
        MbState state = finding->status == MB_ENTRY_LATE ? MB_STATE_LATE : MB_STATE_DRIFTED;
        return (MbSpan){.state = state, .as_of = finding->as_of, .note = finding->note};
    }
    if (whole || at.instant + success->reads_after < success->as_of) {
        return (MbSpan){.state = success->rows == 0 ? MB_STATE_EMPTY : MB_STATE_DONE};
    }
    return (MbSpan){.state = MB_STATE_PARTIAL, .as_of = success->as_of};
}

static MbSpan decided_at(Moment at)
{
    static const MbState states[MB_ENTRY_STATUS_COUNT] = {
        [MB_ENTRY_FAILED] = MB_STATE_FAILED,
        [MB_ENTRY_STALE] = MB_STATE_STALE,
        [MB_ENTRY_ACCEPTED] = MB_STATE_ACCEPTED,
        [MB_ENTRY_WAITING] = MB_STATE_WAITING,
    };
    const MbEntry *attempt = highest(at, DECISIONS, NULL);
    if (attempt == NULL || attempt->status == MB_ENTRY_VOID) {
        return (MbSpan){.state = MB_STATE_MISSING};
    }
    if (attempt->status == MB_ENTRY_SUCCESS) {
        return after_success(at, attempt);
    }
    if (attempt->status == MB_ENTRY_WAITING && standing_build(at) != NULL) {
        MbSpan of_rows = after_success(at, standing_build(at));
        if (of_rows.state == MB_STATE_DRIFTED) {
            return of_rows;
        }
    }
    return (MbSpan){
        .state = states[attempt->status], .as_of = attempt->as_of, .note = attempt->note};
}

/* A difference yields to a failure, a wait, a person's acceptance, and drift found since. */
static void add_comparison(Moment at, const MbEntry *comparison, MbSpan *span)
{
    bool whole = false;
    const MbEntry *finding = standing_build(at) != NULL ? latest_finding(at, &whole) : NULL;
    bool has_drifted_since =
        finding != NULL && finding->status == MB_ENTRY_DRIFTED && is_later(finding, comparison);
    const MbEntry *attempt = highest(at, DECISIONS, NULL);
    bool waits = attempt != NULL && attempt->status == MB_ENTRY_WAITING;
    if (comparison->status == MB_ENTRY_DIFFERS && !waits && span->state != MB_STATE_FAILED &&
        span->state != MB_STATE_ACCEPTED && !has_drifted_since) {
        span->state = MB_STATE_DIFFERS;
        span->as_of = comparison->as_of;
        span->note = comparison->note;
    }
    if (comparison->status == MB_ENTRY_UNSTABLE && mb_state_is_done(span->state)) {
        span->note = comparison->note;
    }
    if (comparison->loss.kind > span->loss.kind) {
        span->loss = comparison->loss;
        span->loss_note = comparison->note;
    }
}

/* Bad rows in the table come before all else, except a later failure or a person's acceptance. */
static void add_audit(Moment at, const MbEntry *audit, MbSpan *span)
{
    MbEntryStatus decided = highest(at, DECISIONS, NULL)->status;
    if (audit->status != MB_ENTRY_AUDIT_FAILED) {
        span->audit_note = audit->note;
    } else if (decided != MB_ENTRY_FAILED && decided != MB_ENTRY_ACCEPTED) {
        span->state = MB_STATE_FAILED;
        span->as_of = audit->as_of;
        span->note = audit->note;
    }
}

static MbSpan expected_at(Moment at)
{
    MbSpan span = decided_at(at);
    const MbEntry *build = standing_build(at);
    const MbEntry *comparison = latest_comparison(at);
    add_loss(at, &span);
    if (comparison != NULL) {
        add_comparison(at, comparison, &span);
    }
    if (latest_audit(at) != NULL) {
        add_audit(at, latest_audit(at), &span);
    }
    if (build != NULL) {
        const MbEntry *defining = highest(at, DEFINITIONS, NULL);
        span.definition = defining != NULL ? defining->definition : NULL;
        span.has_odd_strays = build->has_odd_strays;
    }
    return span;
}

static MbSpan actual_at(const GArray *spans, MbTime instant)
{
    for (guint i = 0; i < spans->len; i++) {
        if (holds(g_array_index(spans, MbSpan, i).window, instant)) {
            return g_array_index(spans, MbSpan, i);
        }
    }
    return (MbSpan){.state = MB_STATE_MISSING};
}

static bool agree(MbSpan a, MbSpan b)
{
    return a.state == b.state && a.as_of == b.as_of && g_strcmp0(a.note, b.note) == 0 &&
           mb_loss_equal(a.loss, b.loss) && g_strcmp0(a.loss_note, b.loss_note) == 0 &&
           a.definition == b.definition && a.has_odd_strays == b.has_odd_strays &&
           g_strcmp0(a.audit_note, b.audit_note) == 0;
}

static const char *or_blank(const char *text)
{
    return text != NULL ? text : "";
}

static char *describe(MbSpan span)
{
    return g_strdup_printf("%s (%s), loss %d of '%s' (%s), definition '%s', strays %d, audit '%s'",
                           mb_state_name(span.state), or_blank(span.note), span.loss.kind,
                           or_blank(span.loss.input), or_blank(span.loss_note),
                           or_blank(span.definition), span.has_odd_strays,
                           or_blank(span.audit_note));
}

/* Check logs every assertion that passes, so these loops speak only on failure. */
void mb_assert_spans_match(const GArray *spans, const GPtrArray *entries)
{
    for (MbTime instant = -MB_HOUR; instant <= MB_NAIVE_END; instant += MB_HOUR) {
        MbSpan expected = expected_at((Moment){entries, instant});
        MbSpan actual = actual_at(spans, instant);
        if (!agree(actual, expected)) {
            ck_abort_msg("hour %d is %s, and should be %s", (int)(instant / MB_HOUR),
                         describe(actual), describe(expected));
        }
    }
    for (guint i = 1; i < spans->len; i++) {
        MbSpan before = g_array_index(spans, MbSpan, i - 1);
        MbSpan after = g_array_index(spans, MbSpan, i);
        if (before.window.end > after.window.start ||
            (before.window.end == after.window.start && agree(before, after))) {
            ck_abort_msg("spans %u and %u overlap, or should be one", i - 1, i);
        }
    }
}
