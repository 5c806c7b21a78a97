#include "file.h"

#include "mbplan/base/error.h"
#include "mbplan/base/json.h"
#include "mbplan/base/secret.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#define IN_MEMORY ":memory:"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static GData *open_files;   /* Each MbDuckFile under its path. */
static char *former_folder; /* The working directory from before they were opened, or NULL. */

bool mb_duck_fail(const char *message, GError **error)
{
    bool may_pass = strstr(message, "Could not set lock") != NULL ||
                    (g_str_has_prefix(message, "TransactionContext Error") &&
                     strstr(message, "onflict") != NULL);
    /* What follows quotes the statement, which may set a secret, or is a stack trace. */
    const char *excerpt = strstr(message, "\nLINE ");
    excerpt = excerpt != NULL ? excerpt : strstr(message, "\nStack Trace:");
    g_autofree char *words =
        g_strndup(message, excerpt ? (size_t)(excerpt - message) : strlen(message));
    return mb_fail(error, may_pass ? MB_ERROR_TRANSIENT : MB_ERROR_WAREHOUSE, "%s",
                   g_strstrip(g_strdelimit(words, "\n", ' ')));
}

static const char *as_literal(MbConn *conn, const json_t *value)
{
    return mb_conn_keep(conn, mb_sql_string(conn->dialect, mb_key_spell(conn, value)));
}

/* A path can be a connection string, which DuckDB's errors quote whole. */
static void register_secrets(const char *path)
{
    g_autoptr(GRegex) secret =
        g_regex_new("(?:password|passwd|token)\\s*=\\s*\\K(?:'[^']+'|[^\\s&]+)"
                    "|://[^:/@]*:\\K[^/@]+(?=@)",
                    G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(secret, path, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *text = g_match_info_fetch(match, 0);
        mb_secret_register(text);
    }
}

/* A scheme, as in "md:" or "s3://", is DuckDB's to resolve. */
static char *resolve(const MbConn *conn, const char *path)
{
    bool is_file = strcmp(path, IN_MEMORY) != 0 && g_uri_peek_scheme(path) == NULL;
    return is_file ? g_canonicalize_filename(path, conn->dir) : g_strdup(path);
}

static bool is_absent_file(const char *path)
{
    return g_path_is_absolute(path) && !g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool open_database(MbConn *conn, MbDuckFile *file, GError **error)
{
    const MbDuckLibrary *library = file->library;
    /* A reader must not create the file, so it gets an empty database in memory instead. */
    bool is_blank = conn->read_only && is_absent_file(file->path);
    void *config = NULL;
    library->create_config(&config);
    library->set_config(config, "autoinstall_known_extensions", "false");
    if (conn->read_only && !is_blank) {
        library->set_config(config, "access_mode", "READ_ONLY");
    }
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(conn->keys, "config_options"), name, value) {
        library->set_config(config, name, mb_key_spell(conn, value));
    }
    char *message = NULL;
    bool opened =
        library->open_ext(is_blank ? NULL : file->path, &file->database, config, &message) == 0 ||
        mb_duck_fail(message != NULL ? message : "cannot open the database", error);
    library->free(message);
    library->destroy_config(&config);
    return opened;
}

/* DuckDB starts a relative path, as in read_csv(), at the working directory. Its file_search_path
 * is no substitute: a file of that name in the working directory would still come first. */
static bool enter_folder(const char *folder, GError **error)
{
    if (former_folder == NULL) {
        former_folder = g_get_current_dir();
    }
    return folder == NULL || chdir(folder) == 0 ||
           mb_fail(error, MB_ERROR_SYSTEM, "cannot enter %s: %s", folder, g_strerror(errno));
}

static void leave_folder(void)
{
    if (open_files == NULL && former_folder != NULL && chdir(former_folder) == 0) {
        g_clear_pointer(&former_folder, g_free);
    }
}

static MbDuckFile *share_or_open(MbConn *conn, const MbDuckLibrary *library, const char *path,
                                 GError **error)
{
    MbDuckFile *file = g_datalist_get_data(&open_files, path);
    if (file == NULL) {
        MbDuckFile opened = {.library = library, .path = g_intern_string(path)};
        if (!enter_folder(conn->dir, error) || !open_database(conn, &opened, error)) {
            leave_folder();
            return NULL;
        }
        file = g_memdup2(&opened, sizeof opened);
        g_datalist_set_data_full(&open_files, path, file, g_free);
    }
    file->users++;
    return file;
}

MbDuckFile *mb_duck_file_open(MbConn *conn, GError **error)
{
    const char *written = mb_json_text(conn->keys, "path");
    if (written == NULL || written[0] == '\0' || g_str_has_prefix(written, IN_MEMORY)) {
        mb_fail(error, MB_ERROR_INPUT,
                "a DuckDB database in memory would lose every batch; set the target's `path`");
        return NULL;
    }
    const MbDuckLibrary *library = mb_duck_library(error);
    if (library == NULL) {
        return NULL;
    }
    register_secrets(written);
    g_autofree char *path = resolve(conn, written);
    pthread_mutex_lock(&mutex);
    MbDuckFile *file = share_or_open(conn, library, path, error);
    pthread_mutex_unlock(&mutex);
    return file;
}

void mb_duck_file_close(MbDuckFile *file)
{
    pthread_mutex_lock(&mutex);
    if (--file->users == 0) {
        file->library->close(&file->database);
        g_datalist_remove_data(&open_files, file->path);
        leave_folder();
    }
    pthread_mutex_unlock(&mutex);
}

static void add_secret(MbConn *conn, GPtrArray *statements, json_t *secret, size_t number)
{
    g_autoptr(GString) fields = g_string_new(NULL);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (secret, key, value) {
        g_autofree char *name = mb_sql_name(conn->dialect, key);
        const char *literal = as_literal(conn, value);
        if (strcmp(key, "name") != 0 && strcmp(key, "persistent") != 0) {
            g_string_append_printf(fields, "%s%s %s", fields->len > 0 ? ", " : "", name, literal);
        }
    }
    g_ptr_array_add(statements, g_strdup_printf("CREATE OR REPLACE SECRET mbplan_%zu (%s)", number,
                                                fields->str));
}

/* Attaching a mistyped path would create an empty database, in which every table is absent. */
static bool add_attachment(MbConn *conn, GPtrArray *statements, const json_t *attachment,
                           GError **error)
{
    const char *written = mb_json_text(attachment, "path");
    const char *alias = mb_json_text(attachment, "alias");
    const json_t *type = json_object_get(attachment, "type");
    if (written == NULL) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "each item of `attach` needs a path, as in [{path: raw.duckdb}]");
    }
    register_secrets(written);
    bool is_file = type == NULL || g_strcmp0(json_string_value(type), "sqlite") == 0 ||
                   g_strcmp0(json_string_value(type), "duckdb") == 0;
    g_autofree char *path = is_file ? resolve(conn, written) : g_strdup(written);
    if (is_absent_file(path)) {
        return mb_fail(error, MB_ERROR_WAREHOUSE, "the attached file %s does not exist", written);
    }
    g_autofree char *literal = mb_sql_string(conn->dialect, path);
    g_autofree char *name = alias != NULL ? mb_sql_name(conn->dialect, alias) : NULL;
    const char *kind = type != NULL ? as_literal(conn, type) : NULL;
    bool only_reads = conn->read_only || json_is_true(json_object_get(attachment, "read_only"));
    g_ptr_array_add(statements, g_strdup_printf("ATTACH IF NOT EXISTS %s%s%s (READ_ONLY %s%s%s)",
                                                literal, name ? " AS " : "", name ? name : "",
                                                only_reads ? "true" : "false",
                                                kind ? ", TYPE " : "", kind ? kind : ""));
    return true;
}

GPtrArray *mb_duck_set_up(MbConn *conn, GError **error)
{
    g_autoptr(GPtrArray) statements = g_ptr_array_new_with_free_func(g_free);
    const json_t *attach = json_object_get(conn->keys, "attach");
    const char *key = NULL;
    size_t index = 0;
    json_t *value = NULL;
    /* The default follows the machine, and casts between types of time would follow it too. */
    g_ptr_array_add(statements, g_strdup("SET TimeZone = 'UTC'"));
    json_array_foreach (json_object_get(conn->keys, "extensions"), index, value) {
        const json_t *name = json_object_get(value, "name"); /* An item may be just the name. */
        const char *literal = as_literal(conn, name != NULL ? name : value);
        g_ptr_array_add(statements, g_strconcat("LOAD ", literal, NULL));
    }
    json_object_foreach (json_object_get(conn->keys, "settings"), key, value) {
        g_autofree char *name = mb_sql_name(conn->dialect, key);
        g_ptr_array_add(statements, g_strdup_printf("SET %s = %s", name, as_literal(conn, value)));
    }
    json_array_foreach (json_object_get(conn->keys, "secrets"), index, value) {
        add_secret(conn, statements, value, index);
    }
    if (attach != NULL && !json_is_array(attach) &&
        !add_attachment(conn, statements, NULL, error)) {
        return NULL;
    }
    json_array_foreach (attach, index, value) {
        if (!add_attachment(conn, statements, value, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&statements);
}
