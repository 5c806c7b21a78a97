/* Files of JSON Lines. A line that mbplan exported says so in its "mbplan" field, which gives its
 * kind; any other line is a plain attempt, and may have whatever other fields it likes. */
#include "internal.h"
#include "ledger/records/fields.h"
#include "lines_ahead.h"

#include <errno.h>
#include <float.h>

#define KIND_KEY "mbplan"

static const MbLineKind *const kinds[] = {&mb_line_entry, &mb_line_first_build, &mb_line_columns,
                                          &mb_line_notice, &mb_line_memo};

/* ---- Export ---- */

static bool cannot_write(GError **error)
{
    return mb_fail(error, MB_ERROR_SYSTEM, "cannot write the export: %s", g_strerror(errno));
}

static bool export_row(const MbLineKind *kind, const MbQuery *row, FILE *out, GError **error)
{
    json_auto_t *line = json_pack("{s:s}", KIND_KEY, kind->name);
    if (!kind->write(row, line, error)) {
        return false;
    }
    return (json_dumpf(line, out, JSON_REAL_PRECISION(DBL_DIG)) == 0 && fputc('\n', out) != EOF) ||
           cannot_write(error);
}

static bool export_kind(MbLedger *ledger, const MbLineKind *kind, FILE *out, GError **error)
{
    g_auto(MbQuery) rows = mb_query(ledger, kind->rows, NULL);
    while (mb_query_next(&rows)) {
        if (!export_row(kind, &rows, out, error)) {
            return false;
        }
    }
    return mb_query_ok(&rows, error);
}

bool mb_ledger_export(MbLedger *ledger, FILE *out, GError **error)
{
    g_auto(MbSnapshot) snapshot = {0};
    bool ok = mb_snapshot_take(&snapshot, ledger, error);
    for (size_t i = 0; ok && i < G_N_ELEMENTS(kinds); i++) {
        ok = export_kind(ledger, kinds[i], out, error);
    }
    return ok && (fflush(out) == 0 || cannot_write(error));
}

/* ---- Import ---- */

static bool import_object(MbLedger *ledger, const json_t *line, MbImport *import, bool *added,
                          GError **error)
{
    const json_t *kind = json_object_get(line, KIND_KEY);
    if (kind == NULL) {
        return mb_line_read_plain(ledger, line, import, added, error);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_strcmp0(json_string_value(kind), kinds[i]->name) == 0) {
            return kinds[i]->read(ledger, line, import, added, error);
        }
    }
    return mb_line_refuse(line, KIND_KEY,
                          "that kind of line is unknown here: upgrade mbplan if a newer one "
                          "exported it",
                          error);
}

static bool import_line(MbLedger *ledger, const MbParsedLine *line, MbImport *import,
                        GError **error)
{
    if (line->problem != NULL) {
        g_propagate_error(error, g_error_copy(line->problem));
        return false;
    }
    if (line->object == NULL) {
        return true;
    }
    bool added = false;
    if (!import_object(ledger, line->object, import, &added, error)) {
        return false;
    }
    import->added += added;
    import->known += !added;
    return true;
}

bool mb_ledger_import(MbLedger *ledger, FILE *in, const char *shown_as, MbImport *import,
                      GError **error)
{
    g_autoptr(MbLinesAhead) lines = mb_lines_ahead_new(in);
    const MbParsedLine *line;
    for (int64_t number = 1; (line = mb_lines_ahead_next(lines)) != NULL; number++) {
        if (!import_line(ledger, line, import, error)) {
            g_prefix_error(error, "%s:%" G_GINT64_FORMAT ": ", shown_as, number);
            return false;
        }
    }
    int cause = mb_lines_ahead_errno(lines);
    return !ferror(in) ||
           mb_fail(error, MB_ERROR_INPUT, "cannot read %s: %s", shown_as, g_strerror(cause));
}
