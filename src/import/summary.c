#include "mbplan/import/summary.h"

#include <string.h>

static int by_name(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
    return strcmp(a, b);
}

MbImportSummary *mb_import_summary_new(const MbProject *project)
{
    MbImportSummary *summary = g_new0(MbImportSummary, 1);
    summary->models = g_array_new(FALSE, FALSE, sizeof(MbImportedModel));
    mb_foreach_ptr (const MbModel, model, project->models) {
        g_array_append_vals(summary->models, &(MbImportedModel){.model = model}, 1);
    }
    for (int i = 0; i < MB_REMARK_COUNT; i++) {
        summary->subjects[i] = g_tree_new_full(by_name, NULL, g_free, NULL);
    }
    return summary;
}

void mb_import_summary_free(MbImportSummary *summary)
{
    mb_foreach (MbImportedModel, imported, summary->models) {
        g_free(imported->recreated);
    }
    for (int i = 0; i < MB_REMARK_COUNT; i++) {
        g_tree_unref(summary->subjects[i]);
    }
    g_array_unref(summary->models);
    g_free(summary);
}
