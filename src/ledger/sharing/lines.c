#include "lines.h"

#include "ledger/facts/registry.h"
#include "ledger/records/entry.h"
#include "ledger/running.h"

#include "mbplan/base/error.h"
#include "mbplan/base/json.h"

#include <string.h>

#define SERIAL_FIELD "serial"
#define HIGHEST_SERIAL (INT64_C(1) << 53)

/* ASCII survives whatever encoding the store's database has. */
void mb_lines_append(GString *body, const MbRecord *record)
{
    json_auto_t *line = record->entry != NULL
                            ? mb_entry_encode(record->series, record->entry, false)
                            : json_loads(record->line, 0, NULL);
    if (record->entry != NULL) {
        mb_line_put_count(line, SERIAL_FIELD, mb_entry_serial(record->entry));
    }
    g_autofree char *text = json_dumps(line, MB_LINE_FORMAT | JSON_COMPACT | JSON_ENSURE_ASCII);
    g_string_append(body, text != NULL ? text : "");
    g_string_append_c(body, '\n');
}

/* ---- Reading a line ---- */

static bool read_serial(const json_t *line, MbEntry *entry, GError **error)
{
    return mb_line_count(line, SERIAL_FIELD, &entry->serial, error) &&
           (entry->serial <= HIGHEST_SERIAL ||
            mb_line_refuse(line, SERIAL_FIELD, "no ledger counts that far", error));
}

static bool take_entry(const MbLines *lines, const json_t *line, int64_t holder, GError **error)
{
    MbLedger *ledger = lines->ledger;
    MbSeries series = mb_shared_series(ledger->sharing, NULL);
    g_autoptr(MbEntry) entry =
        mb_entry_decode_series(line, &series, error) ? mb_entry_decode(line, error) : NULL;
    bool added = false;
    if (entry == NULL || !read_serial(line, entry, error) ||
        !mb_ledger_add(ledger, series, entry, &added, error)) {
        return false;
    }
    const int64_t *of_lease = g_hash_table_lookup(lines->holders, series.model);
    bool is_alive = entry->status == MB_ENTRY_RUNNING && of_lease != NULL && *of_lease == holder;
    return !(added && is_alive) || mb_running_begin_elsewhere(ledger, holder, error);
}

static bool take_line(const MbLines *lines, const char *text, size_t length, int64_t holder,
                      GError **error)
{
    MbLedger *ledger = lines->ledger;
    json_auto_t *line = json_loadb(text, length, 0, NULL);
    if (!json_is_object(line) || mb_json_text(line, MB_KIND_FIELD) == NULL) {
        return mb_fail(error, MB_ERROR_INPUT, "it is not a line that mbplan writes");
    }
    json_object_del(line, "target"); /* The store's own word counts, so a target can be renamed. */
    if (g_str_equal(mb_json_text(line, MB_KIND_FIELD), MB_KIND_ENTRY)) {
        return take_entry(lines, line, holder, error);
    }
    const MbFactKind *kind = mb_fact_kind_of(line, error);
    return kind != NULL &&
           mb_facts_import(ledger, kind, line, ledger->sharing->options.target, NULL, error);
}

static bool cannot_read(const MbGroup *group, GError **cause, GError **error)
{
    return (*cause)->code != MB_ERROR_INPUT
               ? mb_fail_with(error, cause)
               : mb_fail(error, MB_ERROR_LEDGER,
                         "cannot read the ledger store's row with last_seq %" G_GINT64_FORMAT
                         ": %s",
                         group->last_seq, (*cause)->message);
}

/* ---- Putting starts off ----
 *
 * Half of a store's lines are starts, which their outcomes make needless. Parsing is most of what a
 * new machine spends on catching up, so the two are matched by their text. A field's name cannot
 * occur inside a value, where its quotes would be escaped. */

#define UID_FIELD "\"uid\":\""
#define MARK_OF_START "\"unfinished\":true,\"" SERIAL_FIELD "\":"

enum {
    UID_DIGITS = 16
};

/* An entry's uid and its serial, which is its last field; NULL for a fact. */
static char *name_of_entry(const char *text, size_t length)
{
    static const char opening[] = "{\"" MB_KIND_FIELD "\":\"" MB_KIND_ENTRY "\"";
    const char *uid = strncmp(text, opening, strlen(opening)) == 0
                          ? memmem(text, length, UID_FIELD, strlen(UID_FIELD))
                          : NULL;
    if (uid == NULL) {
        return NULL;
    }
    const char *serial = memrchr(text, ':', length);
    return g_strdup_printf("%.*s%.*s", UID_DIGITS, uid + strlen(UID_FIELD),
                           (int)(text + length - serial), serial);
}

/* Frees a start that was put off: a copy of its MbGroup, whose body is that one line and belongs to
 * the copy. */
static void free_start(void *start)
{
    g_free((char *)((MbGroup *)start)->body);
    g_free(start);
}

static bool put_off(MbLines *lines, const MbGroup *group, const char *text, size_t length)
{
    g_autofree char *name = name_of_entry(text, length);
    if (name == NULL) {
        return false;
    }
    if (memmem(text, length, MARK_OF_START, strlen(MARK_OF_START)) == NULL) {
        g_hash_table_remove(lines->starts, name);
        return false;
    }
    MbGroup *start = g_memdup2(group, sizeof *group);
    start->body = g_strndup(text, length);
    g_hash_table_insert(lines->starts, g_steal_pointer(&name), start);
    return true;
}

MbLines mb_lines_begin(MbLedger *ledger, GHashTable *holders)
{
    ledger->is_fetching = true;
    return (MbLines){ledger, holders,
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_start)};
}

bool mb_lines_take(MbLines *lines, const MbGroup *group, GError **error)
{
    g_autoptr(GError) cause = NULL;
    int64_t count = 0;
    const char *end = NULL;
    for (const char *at = group->body; cause == NULL && (end = strchr(at, '\n')) != NULL;
         at = end + 1, count++) {
        size_t length = (size_t)(end - at);
        if (!put_off(lines, group, at, length)) {
            take_line(lines, at, length, group->holder, &cause);
        }
    }
    if (cause == NULL && count != group->count) {
        mb_fail(&cause, MB_ERROR_INPUT, "its body has been changed");
    }
    return cause == NULL || cannot_read(group, &cause, error);
}

bool mb_lines_end(MbLines *lines, GError **error)
{
    g_autoptr(GList) starts = g_hash_table_get_values(lines->starts);
    bool ok = true;
    for (const GList *item = starts; ok && item != NULL; item = item->next) {
        const MbGroup *start = item->data;
        g_autoptr(GError) cause = NULL;
        ok = take_line(lines, start->body, strlen(start->body), start->holder, &cause) ||
             cannot_read(start, &cause, error);
    }
    g_hash_table_unref(lines->starts);
    lines->ledger->is_fetching = false;
    return ok;
}
