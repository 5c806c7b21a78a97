/* Whether a model's first build is unfinished, as a line. */
#include "ledger/internal.h"
#include "ledger/records/fields.h"

static bool write_first_build(const MbQuery *row, json_t *line, GError **error)
{
    (void)error;
    mb_line_put_text(line, "target", mb_query_text(row, 0));
    mb_line_put_text(line, "model", mb_query_text(row, 1));
    json_object_set_new(line, "unfinished", json_boolean(mb_query_int(row, 2)));
    mb_line_put_time(line, "at", mb_query_int(row, 3));
    return true;
}

static bool read_first_build(MbLedger *ledger, const json_t *line, MbImport *import, bool *added,
                             GError **error)
{
    static const char *const required[] = {"model", "unfinished", "at", NULL};
    MbSeries series = {.target = import->target};
    bool unfinished = false;
    MbTime at = 0;
    return mb_line_require(line, required, error) &&
           mb_line_text(line, "target", &series.target, error) &&
           mb_line_text(line, "model", &series.model, error) &&
           mb_line_flag(line, "unfinished", &unfinished, error) &&
           mb_line_time(line, "at", NULL, &at, error) &&
           mb_series_merge_first_build(ledger, series, unfinished, at, added, error);
}

const MbLineKind mb_line_first_build = {
    .name = "first_build",
    .rows = "SELECT target, model, first_build, first_build_at FROM series "
            "WHERE first_build_at IS NOT NULL ORDER BY target, model",
    .write = write_first_build,
    .read = read_first_build,
};
