/* Notices that are about a model's table rather than one attempt: the newest of each kind stands.
 * One that is withdrawn stays as a row with no text, so that a merge cannot bring it back. */
#include "ledger/internal.h"
#include "ledger/records/fields.h"

#include "mbplan/base/secret.h"

static bool merge(MbLedger *ledger, MbSeries series, const MbNotice *notice, bool *added,
                  GError **error)
{
    const MbEdit *edit = mb_edit_open(ledger, series, error);
    g_autofree char *detail = mb_secret_redact(notice->detail);
    bool ok =
        edit != NULL &&
        mb_query_run(ledger, "notice_merge.sql",
                     MB_PARAMS(mb_param_int(edit->id), mb_param_text(notice->kind),
                               mb_param_int(notice->window.start), mb_param_int(notice->window.end),
                               mb_param_int(notice->at), mb_param_text(detail)),
                     error);
    *added = ok && sqlite3_changes(ledger->db) > 0;
    return ok;
}

bool mb_ledger_add_notice(MbLedger *ledger, MbSeries series, const MbNotice *notice, GError **error)
{
    bool added = false;
    return merge(ledger, series, notice, &added, error);
}

bool mb_ledger_set_notice(MbLedger *ledger, MbSeries series, MbWindow searched,
                          const MbNotice *notice, GError **error)
{
    MbNotice newest = *notice;
    bool withdraws = false;
    {
        g_auto(MbQuery) old =
            mb_query(ledger,
                     "SELECT lo, hi, at, detail FROM notices JOIN series ON series = id "
                     "WHERE target = ?1 AND model = ?2 AND kind = ?3",
                     MB_PARAMS(mb_param_text(series.target), mb_param_text(series.model),
                               mb_param_text(notice->kind)));
        if (mb_query_next(&old)) {
            MbWindow window = {mb_query_int(&old, 0), mb_query_int(&old, 1)};
            newest.at = MAX(newest.at, mb_query_int(&old, 2) + 1);
            withdraws = mb_query_text(&old, 3) != NULL && mb_window_overlaps(window, searched);
        } else if (!mb_query_ok(&old, error)) {
            return false;
        }
    }
    if (notice->detail == NULL) {
        newest.window = searched;
    }
    return (notice->detail == NULL && !withdraws) ||
           mb_ledger_add_notice(ledger, series, &newest, error);
}

bool mb_notices_load(MbLedger *ledger, int64_t series_id, MbCoverage *coverage, GError **error)
{
    g_auto(MbQuery) rows = mb_query(ledger,
                                    "SELECT kind, lo, hi, at, detail FROM notices "
                                    "WHERE series = ?1 AND detail IS NOT NULL",
                                    MB_PARAMS(mb_param_int(series_id)));
    while (mb_query_next(&rows)) {
        MbNotice notice = {
            .kind = g_intern_string(mb_query_text(&rows, 0)),
            .window = {mb_query_int(&rows, 1), mb_query_int(&rows, 2)},
            .at = mb_query_int(&rows, 3),
            .detail = g_strdup(mb_query_text(&rows, 4)),
        };
        g_array_append_val(coverage->notices, notice);
    }
    return mb_query_ok(&rows, error);
}

static bool write_notice(const MbQuery *row, json_t *line, GError **error)
{
    (void)error;
    mb_line_put_text(line, "target", mb_query_text(row, 0));
    mb_line_put_text(line, "model", mb_query_text(row, 1));
    mb_line_put_text(line, "kind", mb_query_text(row, 2));
    mb_line_put_time(line, "start", mb_query_int(row, 3));
    mb_line_put_time(line, "end", mb_query_int(row, 4));
    mb_line_put_time(line, "at", mb_query_int(row, 5));
    mb_line_put_text(line, "detail", mb_query_text(row, 6));
    return true;
}

static bool read_notice(MbLedger *ledger, const json_t *line, MbImport *import, bool *added,
                        GError **error)
{
    static const char *const required[] = {"model", "kind", "start", "end", "at", NULL};
    MbSeries series = {.target = import->target};
    MbNotice notice = {0};
    return mb_line_require(line, required, error) &&
           mb_line_text(line, "target", &series.target, error) &&
           mb_line_text(line, "model", &series.model, error) &&
           mb_line_text(line, "kind", &notice.kind, error) &&
           mb_line_text(line, "detail", (const char **)&notice.detail, error) &&
           mb_line_time(line, "start", NULL, &notice.window.start, error) &&
           mb_line_time(line, "end", NULL, &notice.window.end, error) &&
           mb_line_time(line, "at", NULL, &notice.at, error) &&
           merge(ledger, series, &notice, added, error);
}

const MbLineKind mb_line_notice = {
    .name = "notice",
    .rows = "SELECT target, model, kind, lo, hi, at, detail FROM notices "
            "JOIN series ON series = id ORDER BY target, model, kind",
    .write = write_notice,
    .read = read_notice,
};
