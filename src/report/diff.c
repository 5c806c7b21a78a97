/* The words about a diff that every format shares. */
#include "mbplan/report/diff.h"

#include "mbplan/base/secret.h"
#include "mbplan/base/text.h"
#include "mbplan/report/words.h"

char *mb_diff_headline(const MbModelDiff *diff)
{
    int64_t compared = mb_diff_compared(diff);
    guint differing = diff->differences->len;
    MbPhrase batches = mb_count(compared, "batch", "batches");
    if (compared == 0) {
        return diff->skipped != NULL ? g_strconcat("not compared, since ", diff->skipped, NULL)
                                     : g_strdup("no batch was compared");
    }
    if (differing > 0) {
        return g_strdup_printf("%s of %s %s from a rebuild", mb_number(differing).text,
                               batches.text, differing == 1 ? "differs" : "differ");
    }
    const char *equal = diff->equal == 1 ? "equals" : "equal";
    return diff->equal == compared
               ? g_strdup_printf("%s %s a rebuild", batches.text, equal)
               : g_strdup_printf("%s of %s %s a rebuild", mb_number(diff->equal).text, batches.text,
                                 equal);
}

static char *describe_left_out(const MbModelDiff *diff)
{
    static const char *const reasons[MB_LEFT_OUT_COUNT] = {
        [MB_LEFT_OUT_FROZEN] = "frozen",
        [MB_LEFT_OUT_ACCEPTED] = "accepted",
        [MB_LEFT_OUT_EXPIRED] = "expired",
        [MB_LEFT_OUT_CURRENT] = "marked current",
        [MB_LEFT_OUT_KEPT] = "kept by on_shrink",
        [MB_LEFT_OUT_EMPTY_INPUT] = "with an input that is empty",
        [MB_LEFT_OUT_RUNNING] = "being built",
        [MB_LEFT_OUT_WAITING] = "not known to be ready",
        [MB_LEFT_OUT_NOT_YET] = "with rows that came after dbt's last run",
        [MB_LEFT_OUT_REPEATED_KEY] = "in which a full refresh would repeat a unique_key",
    };
    GString *text = g_string_new(NULL);
    g_string_printf(text, "left out %s", mb_count(mb_diff_left_out(diff), "batch", "batches").text);
    const char *separator = ":";
    for (int reason = 0; reason < MB_LEFT_OUT_COUNT; reason++) {
        if (diff->left_out[reason] > 0) {
            g_string_append_printf(text, "%s %s %s", separator,
                                   mb_number(diff->left_out[reason]).text, reasons[reason]);
            separator = ",";
        }
    }
    return g_string_free(text, FALSE);
}

static void add_count(GPtrArray *clauses, int64_t count, const char *one, const char *many)
{
    if (count > 0) {
        g_ptr_array_add(clauses, g_strdup_printf("%s %s", mb_count(count, "batch", "batches").text,
                                                 count == 1 ? one : many));
    }
}

GStrv mb_diff_exceptions(const MbModelDiff *diff)
{
    const MbModel *model = diff->model;
    GPtrArray *clauses = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    if (diff->skipped != NULL) {
        return (GStrv)g_ptr_array_free(clauses, FALSE);
    }
    add_count(clauses, diff->unstable, "is unstable: see the notice",
              "are unstable: see the notice");
    if (mb_diff_left_out(diff) > 0) {
        g_ptr_array_add(clauses, describe_left_out(diff));
    }
    add_count(clauses, diff->failed, "could not be compared", "could not be compared");
    add_count(clauses, mb_diff_not_reached(diff), "was not reached", "were not reached");
    if (diff->error != NULL) {
        g_ptr_array_add(clauses, mb_secret_redact_message(diff->error->message));
    }
    if (diff->limited) {
        g_ptr_array_add(
            clauses,
            g_strdup_printf("only from %s on, by verify_window; --start looks further back",
                            mb_grid_label(&model->grid, diff->window.start).text));
    }
    return (GStrv)g_ptr_array_free(clauses, FALSE);
}

char *mb_compared_describe(MbCompared compared, MbTime now)
{
    if (compared.compared == 0) {
        return g_strdup("never");
    }
    MbPhrase batches = mb_count(compared.batches, "batch", "batches");
    MbPhrase latest = mb_words_ago(now - compared.latest);
    MbPhrase oldest = mb_words_ago(now - compared.oldest);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s of %s, ", mb_number(compared.compared).text, batches.text);
    if (g_str_equal(latest.text, oldest.text)) {
        g_string_append(text, oldest.text);
    } else {
        g_string_append_printf(text, "between %s and %s", oldest.text, latest.text);
    }
    return g_string_free(text, FALSE);
}
