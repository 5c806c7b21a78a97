/* What comes from a shared store, and the URL that leads to one. An input that starts with "post"
 * is the URL, one that starts with a bracket is the notes of a lease, and any other is a group. */
#include "fuzz.h"

#include "mbplan/base/error.h"
#include "mbplan/ledger/exchange.h"
#include "mbplan/ledger/lock_notes.h"
#include "mbplan/ledger/locks.h"
#include "mbplan/ledger/sharing.h"
#include "mbplan/project/settings/store.h"

#include <libpq-fe.h>
#include <stdlib.h>
#include <string.h>

#define SERIES ((MbSeries){"dev", "orders"})

static char *empty_file;
static gsize empty_length;
static GPtrArray *secrets;

void mb_fuzz_prepare(void)
{
    g_autofree char *path = mb_fuzz_scratch("empty.db");
    mb_ledger_close(mb_ledger_open(path, MB_LEDGER_WRITE, NULL));
    REQUIRE(g_file_get_contents(path, &empty_file, &empty_length, NULL));
    secrets = g_ptr_array_new_with_free_func(g_free);
}

/* ---- The URL ---- */

/* The linker puts this in place of mb_secret_register(), whose list would grow with every input. */
void note_secret(const char *secret) __asm__("__wrap_mb_secret_register");
void note_secret(const char *secret)
{
    if (secret != NULL) {
        g_ptr_array_add(secrets, g_strdup(secret));
    }
}

/* Whatever libpq takes for a password must be masked in messages. Nothing here connects. */
static void check_url(const char *text)
{
    g_ptr_array_set_size(secrets, 0);
    g_setenv("MBPLAN_LEDGER_STORE", text, true);
    MbStoreSetting setting = mb_store_setting_read((MbValue){0}, &(MbTarget){0});
    mb_fuzz_check_outcome(setting.mistake == NULL, setting.mistake);
    PQconninfoOption *options = setting.mistake == NULL ? PQconninfoParse(setting.url, NULL) : NULL;
    for (const PQconninfoOption *at = options; at != NULL && at->keyword != NULL; at++) {
        if (g_str_has_suffix(at->keyword, "password") && at->val != NULL && at->val[0] != '\0') {
            REQUIRE(g_ptr_array_find_with_equal_func(secrets, at->val, g_str_equal, NULL));
        }
    }
    PQconninfoFree(options);
    mb_store_setting_clear(&setting);
}

/* ---- A store in memory, with one group at most ---- */

typedef struct {
    MbStore store;
    const char *body; /* Or NULL, once it has lost that. */
    const char *notes;
    GString *received;
} Store;

static bool look(MbStore *store, const GArray *known, MbStoreView *view, GError **error)
{
    (void)error;
    const Store *own = (Store *)store;
    view->has_lost_groups = own->body == NULL && known->len > 0;
    if (own->notes != NULL) {
        g_hash_table_insert(view->leftovers, g_strdup(SERIES.model), g_strdup(own->notes));
    }
    return true;
}

static bool read_new(MbStore *store, MbGroupSink sink, void *context, GError **error)
{
    MbGroup group = {.last_seq = 1, .id = 1, .body = ((Store *)store)->body};
    for (const char *at = group.body; at != NULL && *at != '\0'; at++) {
        group.count += *at == '\n';
    }
    return group.body == NULL || sink(&group, context, error);
}

static bool append(MbStore *store, MbGroup *group, MbAppend how, bool *is_next, GError **error)
{
    (void)error;
    g_string_append(((Store *)store)->received, group->body);
    group->id = group->last_seq = how.last_known.last_seq + 1;
    *is_next = true;
    return true;
}

static bool take(MbStore *store, const char *model, MbLease *lease, GError **error)
{
    (void)model, (void)error;
    *lease = (MbLease){.is_taken = true, .notes = g_strdup(((Store *)store)->notes)};
    return true;
}

static bool keep_notes(MbStore *store, const char *model, const char *notes, GError **error)
{
    (void)model, (void)error;
    g_string_assign(((Store *)store)->received, notes);
    return true;
}

static bool check_leases(MbStore *store, GError **error)
{
    (void)store, (void)error;
    return true;
}

static void free_store(MbStore *store)
{
    g_string_free(((Store *)store)->received, TRUE);
}

static Store store_with(const char *body, const char *notes)
{
    static const MbLeasing leasing = {take, keep_notes, keep_notes, check_leases, NULL};
    return (Store){{look, read_new, append, free_store, g_intern_static_string("here"), &leasing,
                    .keeps_order = true, .holder = 1},
                   body,
                   notes,
                   g_string_new(NULL)};
}

/* ---- Machines that use it ---- */

static MbSharing *new_machine(const char *path, Store *store)
{
    static MbClock clock = {MB_FUZZ_NOW, .frozen = true};
    mb_fuzz_write(path, empty_file, empty_length);
    return mb_sharing_new(&store->store, (MbSharingOptions){path, SERIES.target, .clock = &clock});
}

/* A store that cannot be read is the ledger's failure, and not one of the user's input. */
static bool accepted(bool ok, GError **error)
{
    REQUIRE(ok ? *error == NULL : g_error_matches(*error, MB_ERROR, MB_ERROR_LEDGER));
    g_clear_error(error);
    return ok;
}

static bool fetch(MbSharing *sharing)
{
    GError *error = NULL;
    return accepted(mb_sharing_fetch(sharing, &(bool){false}, &error), &error);
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The lines are sorted, since the order of arrival decides nothing. */
static char *export(const char *path)
{
    g_autoptr(MbLedger) ledger = mb_ledger_open(path, MB_LEDGER_READ, NULL);
    g_autofree char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    REQUIRE(ledger != NULL && mb_ledger_export(ledger, out, NULL) && fclose(out) == 0);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    qsort(lines, g_strv_length(lines), sizeof *lines, compare_lines);
    return g_strjoinv("\n", lines);
}

/* No mbplan gives two windows one uid, and a fetch relies on that to match starts with outcomes. */
static bool repeats_a_uid(const char *exported)
{
    return g_regex_match_simple("(\"uid\": \"\\w+\").*\\1", exported, G_REGEX_DOTALL | G_REGEX_RAW,
                                0);
}

static void check_new_machine_gets(const char *body, const char *expected)
{
    g_autofree char *path = mb_fuzz_scratch("second.db");
    Store store = store_with(body, NULL);
    MbSharing *sharing = new_machine(path, &store);
    REQUIRE(g_str_is_ascii(body) && fetch(sharing));
    g_autofree char *exported = export(path);
    REQUIRE(g_str_equal(exported, expected) || repeats_a_uid(expected));
    mb_sharing_free(sharing);
}

/* A store that has lost the group gets back lines that tell another machine the same. */
static void check_group(const char *body)
{
    g_autofree char *path = mb_fuzz_scratch("first.db");
    Store store = store_with(body, NULL);
    MbSharing *sharing = new_machine(path, &store);
    if (fetch(sharing)) {
        g_autofree char *exported = export(path);
        store.body = NULL;
        REQUIRE(fetch(sharing));
        check_new_machine_gets(store.received->str, exported);
    }
    mb_sharing_free(sharing);
}

/* Whatever notes a lease comes with, it is handed on with a list. */
static void check_notes(const char *notes)
{
    g_autofree char *path = mb_fuzz_scratch("first.db");
    Store store = store_with(NULL, notes);
    MbSharing *sharing = new_machine(path, &store);
    GError *error = NULL;
    bool is_taken = false;
    MbLedger *ledger = mb_ledger_open(path, MB_LEDGER_WRITE, NULL);
    mb_sharing_attach(sharing, ledger);
    if (fetch(sharing) && accepted(mb_ledger_lock(ledger, SERIES, &is_taken, &error), &error)) {
        g_autoptr(GPtrArray) jobs = mb_ledger_lock_notes(ledger, SERIES, MB_LOCK_NOTE_JOB, NULL);
        REQUIRE(is_taken && jobs != NULL && !g_ptr_array_find(jobs, NULL, NULL));
        mb_ledger_unlock(ledger, SERIES);
        REQUIRE(mb_sharing_flush(sharing, NULL) && store.received->str[0] == '[');
    }
    mb_ledger_close(ledger);
    mb_sharing_free(sharing);
}

void mb_fuzz_one(const char *bytes, size_t length)
{
    g_autofree char *text = g_strndup(length > 0 ? bytes : "", length);
    if (g_str_has_prefix(text, "post")) {
        check_url(text);
    } else if (text[0] == '[') {
        check_notes(text);
    } else {
        check_group(text);
    }
}
