/* What a verdict rests on, in words. */
#include "mbplan/report/gaps.h"

#include "mbplan/base/text.h"
#include "mbplan/plan/gaps/basis.h"
#include "mbplan/report/diff.h"
#include "mbplan/report/words.h"

static void append_counts(GString *text, const MbSurvey *survey, const MbBasis *basis)
{
    int64_t unchecked = survey->models->len - basis->counted;
    if (basis->counted == 0) {
        g_string_append(text, "Row counts never checked (--verify)");
        return;
    }
    g_string_append_printf(text, "Row counts checked %s",
                           mb_words_ago(survey->now - basis->checked_at).text);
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
    if (basis->compared.compared > 0) {
        g_autofree char *extent = mb_compared_describe(basis->compared, survey->now);
        g_string_append_printf(text, "; values compared with a rebuild in %s.", extent);
    } else if (basis->checksummed == 0) {
        g_string_append(text, "; values never compared (mbplan diff).");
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
    if (survey->project->is_cut_off) {
        g_string_append(text,
                        "The ledger store could not be used, so this is from the local copy. ");
    }
    append_counts(text, survey, &basis);
    append_values(text, survey, &basis);
    append_exception(text, basis.differing, "model differs", "models differ",
                     "from a rebuild within reach of the next regular run");
    append_exception(text, basis.in_doubt, "model is", "models are", "in doubt: see the notices");
    append_exception(text, basis.waiting, "model has", "models have",
                     "batches that have ended and are still waiting (mbplan status)");
    append_exception(text, basis.accepted, "model has", "models have", "accepted holes");
    append_exception(text, basis.frozen, "model has", "models have",
                     "frozen batches, which are not looked at");
    append_exception(text, basis.ignoring, "model has", "models have", "columns in diff_ignore");
    append_exception(text, basis.reading_whole, "model reads", "models read",
                     "a table whole, where changes go unseen without a diff");
    append_exception(text, basis.reading_copy, "model reads", "models read",
                     "an unbatched table, which is not compared with its own inputs");
    append_exception(text, basis.reading_hidden, "model reads", "models read",
                     "a view or an ephemeral model whose rows cannot be counted (mbplan check)");
    append_exception(text, survey->project->unwatched->len, "incremental model is",
                     "incremental models are", "not watched");
    return g_string_free(text, FALSE);
}
