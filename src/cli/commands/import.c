#include "cli/commands.h"
#include "cli/receipt.h"
#include "import/inputs.h"
#include "import/new_ledger.h"
#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/dbt/artifacts/recreated.h"
#include "mbplan/load/project.h"

typedef struct {
    const MbContext *context;
    GHashTable *projects; /* By target, for lines that name another: its settings may differ. */
    MbImport import;
    const GPtrArray *intakes;
    MbReceipt *receipt;

    /* These last as long as the transaction. */
    MbLedger *ledger;
    MbDbtEvents *events;
    bool has_read; /* Something other than a text log or another project's results. */
} Importer;

static const MbProject *project_for(Importer *importer, const char *target, GError **error)
{
    const MbContext *context = importer->context;
    if (g_str_equal(target, context->project->target.name)) {
        return context->project;
    }
    MbProject *project = g_hash_table_lookup(importer->projects, target);
    if (project == NULL) {
        MbProjectOptions options = {target, context->invocation.profiles_dir};
        project = mb_project_open(context->project->dir, &options, context->clock.now, error);
        if (project != NULL) {
            g_hash_table_insert(importer->projects, g_strdup(target), project);
        }
    }
    return project;
}

static const MbZone *resolve(MbSeries *series, void *importer, GError **error)
{
    const MbProject *project = project_for(importer, series->target, error);
    const MbModel *model = project != NULL ? mb_project_model(project, series->model, error) : NULL;
    if (model == NULL) {
        return NULL;
    }
    series->model = model->name;
    return model->grid.zone;
}

/* ---- What dbt's artifacts tell ---- */

static bool credit(const MbModel *model, MbEntry *entry, void *context, GError **error)
{
    Importer *importer = context;
    MbImport *import = &importer->import;
    if (entry->status == MB_ENTRY_RUNNING) {
        return true; /* The reader always follows it with an outcome. */
    }
    MbSeries series = {import->target, model->name};
    int64_t before = mb_ledger_inserted(importer->ledger);
    if (!mb_ledger_add(importer->ledger, series, entry, NULL, error)) {
        return false;
    }
    bool is_new = mb_ledger_inserted(importer->ledger) > before;
    if (is_new) {
        import->latest = MAX(import->latest, entry->as_of);
        mb_receipt_credit(importer->receipt, model, entry);
    }
    import->added += is_new;
    import->known += !is_new;
    return true;
}

static void remark(MbRemark kind, const char *subject, void *context)
{
    Importer *importer = context;
    mb_receipt_remark(importer->receipt, kind, subject);
}

static bool import_results(Importer *importer, const MbIntake *intake, FILE *in, GError **error)
{
    MbDbtListener listener = {importer->context->project, credit, remark, importer};
    bool is_foreign = false;
    if (mb_dbt_read_results(&listener, in, intake->name, &is_foreign, error)) {
        importer->has_read = true;
        return true;
    }
    if (!is_foreign || intake->named) {
        return false;
    }
    g_clear_error(error);
    remark(MB_REMARK_OTHER_PROJECT, intake->name, importer);
    return true;
}

static bool import_log(Importer *importer, const MbIntake *intake, FILE *in, GError **error)
{
    MbLogCounts counts = {0};
    if (!mb_dbt_read_log(importer->events, in, intake->name, &counts, error)) {
        return false;
    }
    if (counts.events == 0 && intake->named) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "%s is a text log, which has no dates; run dbt with --log-format-file json, "
                       "or import its run_results.json",
                       intake->name);
    }
    if (counts.text > 0) {
        remark(MB_REMARK_TEXT_LOG, intake->name, importer);
    }
    if (counts.events > 0 && counts.broken > 0) {
        remark(MB_REMARK_BROKEN_LINE, intake->name, importer);
    }
    importer->has_read |= counts.events > 0;
    return true;
}

static bool review_recreations(Importer *importer, GError **error)
{
    const GPtrArray *models = importer->context->project->models;
    for (guint i = 0; i < models->len; i++) {
        const MbModel *model = models->pdata[i];
        g_autofree char *raised = NULL;
        if (model->dbt != NULL && !mb_recreated_review(importer->ledger, importer->import.target,
                                                       model, &raised, error)) {
            return false;
        }
        mb_receipt_recreated(importer->receipt, model, raised);
    }
    return true;
}

/* ---- Files ---- */

static bool read_file(Importer *importer, const MbIntake *intake, FILE *in, GError **error)
{
    if (intake->kind == MB_ARTIFACT_OTHER) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "%s is dbt's, but records no run; import run_results.json or a JSON log",
                       intake->name);
    }
    if (intake->kind == MB_ARTIFACT_LINES || intake->kind == MB_ARTIFACT_UNKNOWN) {
        importer->has_read = true;
        return mb_ledger_import(importer->ledger, in, intake->name, &importer->import, error);
    }
    if (importer->context->project->dbt == NULL) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "%s is dbt's, and this is no dbt project; import it where dbt_project.yml "
                       "is, or name that folder with --project-dir",
                       intake->name);
    }
    return (intake->kind == MB_ARTIFACT_LOG ? import_log : import_results)(importer, intake, in,
                                                                           error);
}

static bool import_file(Importer *importer, MbIntake *intake, GError **error)
{
    if (!intake->named &&
        (intake->kind == MB_ARTIFACT_UNKNOWN || intake->kind == MB_ARTIFACT_OTHER)) {
        remark(MB_REMARK_OTHER_FILE, intake->name, importer);
        return true;
    }
    FILE *in = mb_intake_open(intake, error);
    if (in == NULL) {
        return false;
    }
    bool imported = read_file(importer, intake, in, error);
    fclose(in);
    return imported;
}

static bool import_files(Importer *importer, MbLedger *ledger, GError **error)
{
    g_autoptr(MbDbtEvents) events = mb_dbt_events_new(importer->context->project, credit, importer);
    mb_dbt_events_set_remarks(events, remark);
    importer->ledger = ledger;
    importer->events = events;
    for (guint i = 0; i < importer->intakes->len; i++) {
        if (!import_file(importer, importer->intakes->pdata[i], error)) {
            return false;
        }
    }
    if (!importer->has_read) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "found only text logs or other projects' results; run dbt with "
                       "--log-format-file json, or import this project's run_results.json");
    }
    return mb_dbt_events_end(events, error) && review_recreations(importer, error);
}

static bool import_into(Importer *importer, const char *path, GError **error)
{
    g_autoptr(MbLedger) ledger = mb_ledger_open(path, MB_LEDGER_WRITE, error);
    if (ledger == NULL || !mb_ledger_begin(ledger, error) ||
        !mb_ledger_end(ledger, import_files(importer, ledger, error), error)) {
        return false;
    }
    mb_context_settle(importer->context, ledger);
    return true;
}

static bool import_into_new(Importer *importer, const char *path, GError **error)
{
    g_autofree char *folder = mb_staging_create(path, error);
    if (folder == NULL) {
        return false;
    }
    g_autofree char *staged = g_build_filename(folder, "ledger.db", NULL);
    bool imported = import_into(importer, staged, error) && mb_staging_publish(staged, path, error);
    mb_staging_remove(folder);
    return imported;
}

static void warn_of_future(const MbContext *context, const MbImport *import)
{
    if (import->added > 0 && import->latest > context->clock.now) {
        mb_log(MB_LOG_WARNING,
               "an imported entry is as of %s, in the future, so it outranks what is recorded "
               "before then",
               mb_time_iso(import->latest).text);
    }
}

bool mb_cli_import(MbContext *context, GError **error)
{
    g_autoptr(GPtrArray) intakes =
        mb_intake_gather(context->project, context->arguments->operands, error);
    if (intakes == NULL) {
        return false;
    }
    g_autoptr(MbReceipt) receipt = mb_receipt_new(context->project);
    g_autoptr(GHashTable) projects =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)mb_project_free);
    Importer importer = {
        .context = context,
        .projects = projects,
        .intakes = intakes,
        .receipt = receipt,
        .import = {.target = context->invocation.target, .resolve = resolve, .context = &importer},
    };
    const char *path = context->ledger_path;
    bool is_there =
        g_file_test(path, G_FILE_TEST_EXISTS) || g_file_test(path, G_FILE_TEST_IS_SYMLINK);
    if (!(is_there ? import_into : import_into_new)(&importer, path, error)) {
        return false;
    }
    warn_of_future(context, &importer.import);
    mb_receipt_print(receipt, context, &importer.import);
    return true;
}
