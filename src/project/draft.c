#include "mbplan/project/draft.h"

static void clear_dependency(void *element)
{
    g_free(((MbDependency *)element)->key);
}

static void free_dbt(MbDbtDraft *dbt)
{
    g_free(dbt->model.unique_id);
    g_free(dbt->model.selector);
    g_free(dbt->model.relation_name);
    g_free(dbt->model.sql_refusal);
    mb_relation_clear(&dbt->relation);
    g_array_unref(dbt->facts);
    g_free(dbt->oddity);
    g_clear_pointer(&dbt->pre_hooks, g_ptr_array_unref);
    g_clear_pointer(&dbt->post_hooks, g_ptr_array_unref);
    g_free(dbt);
}

static void free_draft(void *data)
{
    MbDraft *draft = data;
    g_free(draft->key);
    g_free(draft->name);
    g_array_unref(draft->own);
    g_clear_pointer(&draft->sql, mb_parsed_sql_free);
    g_array_unref(draft->dependencies);
    g_clear_pointer(&draft->dbt, free_dbt);
    g_free(draft);
}

MbDraftSet *mb_draft_set_new(void)
{
    MbDraftSet *drafts = g_new(MbDraftSet, 1);
    drafts->all = g_ptr_array_new_with_free_func(free_draft);
    drafts->by_key = g_hash_table_new(g_str_hash, g_str_equal);
    drafts->documents = g_ptr_array_new_with_free_func((GDestroyNotify)mb_yaml_free);
    drafts->paths = g_string_chunk_new(4096);
    return drafts;
}

void mb_draft_set_free(MbDraftSet *drafts)
{
    if (drafts == NULL) {
        return;
    }
    g_ptr_array_unref(drafts->all);
    g_hash_table_unref(drafts->by_key);
    g_ptr_array_unref(drafts->documents);
    g_string_chunk_free(drafts->paths);
    g_free(drafts);
}

MbDraft *mb_draft_set_add(MbDraftSet *drafts, const char *source, const char *name, MbPlace place,
                          GError **error)
{
    g_autofree char *key = source != NULL ? g_strconcat(source, ".", name, NULL) : g_strdup(name);
    const MbDraft *other = g_hash_table_lookup(drafts->by_key, key);
    if (other != NULL) {
        g_autofree char *where = mb_place_describe(other->place);
        mb_fail_at(error, place, "'%s' is already defined in %s; rename or remove one of the two",
                   key, where);
        return NULL;
    }
    if (name[0] == '\0') {
        mb_fail_at(error, place, "a name cannot be empty; give one");
        return NULL;
    }
    MbDraft *draft = g_new(MbDraft, 1);
    *draft = (MbDraft){
        .key = g_steal_pointer(&key),
        .name = g_strdup(name),
        .is_source = source != NULL,
        .place = place,
        .own = mb_layer_new(),
        .dependencies = g_array_new(FALSE, FALSE, sizeof(MbDependency)),
    };
    g_array_set_clear_func(draft->dependencies, clear_dependency);
    g_ptr_array_add(drafts->all, draft);
    g_hash_table_insert(drafts->by_key, draft->key, draft);
    return draft;
}

MbDraft *mb_draft_set_model(const MbDraftSet *drafts, const char *name)
{
    MbDraft *draft = g_hash_table_lookup(drafts->by_key, name);
    return draft != NULL && !draft->is_source ? draft : NULL;
}

const char **mb_draft_set_keys(const MbDraftSet *drafts, bool of_sources)
{
    const char **keys = g_new0(const char *, drafts->all->len + 1);
    for (guint i = 0, kept = 0; i < drafts->all->len; i++) {
        const MbDraft *draft = drafts->all->pdata[i];
        if (draft->is_source == of_sources) {
            keys[kept++] = draft->key;
        }
    }
    return keys;
}

void mb_draft_depend(MbDraft *draft, MbDependency dependency)
{
    dependency.key = g_strdup(dependency.key);
    g_array_append_val(draft->dependencies, dependency);
}

MbDbtDraft *mb_draft_from_dbt(MbDraft *draft)
{
    draft->dbt = g_new(MbDbtDraft, 1);
    *draft->dbt = (MbDbtDraft){
        .facts = mb_layer_new(),
        .pre_hooks = g_ptr_array_new_with_free_func((GDestroyNotify)mb_parsed_sql_free),
        .post_hooks = g_ptr_array_new_with_free_func((GDestroyNotify)mb_parsed_sql_free),
    };
    return draft->dbt;
}

void mb_draft_refuse_sql(MbDraft *draft, const char *format, ...)
{
    g_clear_pointer(&draft->sql, mb_parsed_sql_free);
    if (draft->dbt->model.sql_refusal == NULL) {
        va_list arguments;
        va_start(arguments, format);
        draft->dbt->model.sql_refusal = g_strdup_vprintf(format, arguments);
        va_end(arguments);
    }
}
