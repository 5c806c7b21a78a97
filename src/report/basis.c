/* What a verdict rests on, in words. */
#include "mbplan/report/gaps.h"

#include "mbplan/base/text.h"
#include "mbplan/plan/basis.h"

static MbPhrase rounded_age(int64_t age)
{
    if (age >= 2 * MB_DAY) {
        return mb_count(age / MB_DAY, "day", "days");
    }
    return age >= MB_HOUR ? mb_count(age / MB_HOUR, "hour", "hours")
                          : mb_count(age / MB_MINUTE, "minute", "minutes");
}

static void append_counts(GString *text, const MbSurvey *survey, const MbBasis *basis)
{
    int64_t age = survey->now - basis->checked_at;
    int64_t unchecked = survey->models->len - basis->counted;
    if (basis->counted == 0) {
        g_string_append(text, "Row counts never checked (--verify)");
        return;
    }
    if (age < MB_MINUTE) {
        g_string_append(text, "Row counts checked just now");
    } else {
        g_string_append_printf(text, "Row counts checked %s ago", rounded_age(age).text);
    }
    if (basis->in_part > 0) {
        g_string_append_printf(text, ", only in part for %s",
                               mb_count(basis->in_part, "model", "models").text);
    }
    if (unchecked > 0) {
        g_string_append_printf(text, ", never for %s", mb_count(unchecked, "model", "models").text);
    }
}

static void append_values(GString *text, const MbSurvey *survey, const MbBasis *basis)
{
    if (basis->checksummed == 0) {
        g_string_append(text, "; values never compared.");
    } else if (basis->checksummed == survey->models->len) {
        g_string_append(text, "; values compared by checksum.");
    } else {
        g_string_append_printf(text, "; values compared, by checksum, for only %s.",
                               mb_count(basis->checksummed, "model", "models").text);
    }
}

static void append_exception(GString *text, int64_t models, const char *one, const char *many,
                             const char *rest)
{
    if (models > 0) {
        g_string_append_printf(text, " %s %s.", mb_count(models, one, many).text, rest);
    }
}

char *mb_gaps_basis(const MbSurvey *survey, const MbGaps *gaps)
{
    MbBasis basis = mb_basis_of(survey, gaps);
    GString *text = g_string_new(NULL);
    append_counts(text, survey, &basis);
    append_values(text, survey, &basis);
    append_exception(text, basis.in_doubt, "model is", "models are", "in doubt: see the notices");
    append_exception(text, basis.accepted, "model has", "models have", "accepted holes");
    append_exception(text, basis.frozen, "model has", "models have",
                     "frozen batches, which are not looked at");
    append_exception(text, basis.reading_whole, "model reads", "models read",
                     "a table whole, where changes go unseen");
    append_exception(text, basis.reading_copy, "model reads", "models read",
                     "an unbatched table, which is not compared with its own inputs");
    append_exception(text, survey->project->unwatched->len, "incremental model is",
                     "incremental models are", "not watched");
    return g_string_free(text, FALSE);
}
