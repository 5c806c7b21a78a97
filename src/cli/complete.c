#include "complete.h"

#include "mbplan/base/yaml.h"
#include "mbplan/dialect/quoting.h"
#include "mbplan/load/project.h"

#include <string.h>

typedef struct {
    MbArguments arguments; /* What the parser makes of the words before the cursor's. */
    const char *current;   /* The word under the cursor or, in "--flag=value", the value. */
    const char *kind;      /* The first line to print. */
    const char *dir;       /* The project's folder, or NULL. */
    GString *words;
} Completion;

/* A line cannot carry a word with a control character in it. */
static void offer(Completion *completion, const char *prefix, const char *word, const char *meaning)
{
    if (!g_regex_match_simple("[[:cntrl:]]", word, G_REGEX_RAW, 0)) {
        g_string_append_printf(completion->words, "%s%s%s%s\n", prefix, word,
                               meaning != NULL ? "\t" : "", meaning != NULL ? meaning : "");
    }
}

static void offer_all(Completion *completion, const char *const *words)
{
    for (size_t i = 0; words != NULL && words[i] != NULL; i++) {
        offer(completion, "", words[i], NULL);
    }
}

static void offer_commands(Completion *completion)
{
    for (const MbCommand *command = completion->arguments.commands; command->name != NULL;
         command++) {
        offer(completion, "", command->name, command->summary);
    }
}

static void offer_flags(Completion *completion)
{
    for (MbFlag flag = 0; flag < MB_FLAG_COUNT; flag++) {
        const MbFlagSpec *spec = &mb_flags[flag];
        if (!mb_command_takes(completion->arguments.command, flag)) {
            continue;
        }
        offer(completion, "--", spec->name, spec->help);
        if (spec->alias != NULL) {
            offer(completion, "--", spec->alias, spec->help);
        }
    }
}

/* Reads mbplan.yml itself, since a project with several targets and no default does not load until
 * one is named. */
static GStrv targets_in_file(const char *dir)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autofree char *path = dir != NULL ? g_build_filename(dir, "mbplan.yml", NULL) : NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(MbYaml) yaml = path != NULL ? mb_yaml_read(path, path, &error) : NULL;
    json_t *targets = yaml != NULL ? mb_value_member(mb_yaml_root(yaml), "targets").json : NULL;
    for (void *at = json_object_iter(targets); at != NULL;
         at = json_object_iter_next(targets, at)) {
        g_strv_builder_add(names, json_object_iter_key(at));
    }
    return g_strv_builder_end(names);
}

static MbProject *open_project(const Completion *completion, const char *target)
{
    g_autoptr(GError) error = NULL;
    MbProjectOptions options = {
        target, .profiles_dir = mb_arguments_text(&completion->arguments, MB_FLAG_PROFILES_DIR),
        .ledger = mb_arguments_text(&completion->arguments, MB_FLAG_LEDGER)};
    return completion->dir != NULL
               ? mb_project_open(completion->dir, &options, g_get_real_time(), &error)
               : NULL;
}

static void offer_targets(Completion *completion)
{
    g_autoptr(MbProject) project = open_project(completion, NULL);
    g_auto(GStrv) names =
        project != NULL ? g_strdupv(project->target_names) : targets_in_file(completion->dir);
    offer_all(completion, (const char *const *)names);
}

static MbProject *load_models(const Completion *completion)
{
    MbProject *project =
        open_project(completion, mb_arguments_text(&completion->arguments, MB_FLAG_TARGET));
    if (project != NULL) {
        return project;
    }
    g_auto(GStrv) targets = targets_in_file(completion->dir);
    return targets[0] != NULL ? open_project(completion, targets[0]) : NULL;
}

/* A source has no batches of its own, so it comes with the + that takes in its readers. */
static void offer_sources(Completion *completion, const MbProject *project)
{
    for (guint i = 0; project != NULL && i < project->tables->len; i++) {
        const MbTable *table = project->tables->pdata[i];
        if (table->is_source) {
            g_autofree char *downstream = g_strconcat(table->key, "+", NULL);
            offer(completion, "source:", downstream, NULL);
        }
    }
}

static void offer_models(Completion *completion, bool as_selectors)
{
    g_autoptr(MbProject) project = load_models(completion);
    if (as_selectors && g_str_has_prefix(completion->current, "source:")) {
        offer_sources(completion, project);
        return;
    }
    g_autoptr(GHashTable) tags = g_hash_table_new(g_str_hash, g_str_equal);
    bool has_plus = as_selectors && completion->current[0] == '+';
    for (guint i = 0; project != NULL && i < project->models->len; i++) {
        const MbModel *model = project->models->pdata[i];
        offer(completion, has_plus ? "+" : "", model->name, NULL);
        for (char **tag = model->tags; as_selectors && *tag != NULL; tag++) {
            if (g_hash_table_add(tags, *tag)) {
                offer(completion, has_plus ? "+tag:" : "tag:", *tag, NULL);
            }
        }
    }
}

/* `placeholder` is what help calls the value, such as "MODEL" or "[DIR]". */
static void offer_for(Completion *completion, const char *placeholder)
{
    g_autofree char *bare = g_strstrip(g_strdelimit(g_strdup(placeholder), "[]", ' '));
    if (g_str_equal(bare, "COMMAND")) {
        offer_commands(completion);
    } else if (g_str_equal(bare, "MODEL") || g_str_equal(bare, "MODEL...")) {
        offer_models(completion, g_str_equal(bare, "MODEL..."));
    } else if (g_str_equal(bare, "TARGET")) {
        offer_targets(completion);
    } else if (g_str_equal(bare, "ENGINE")) {
        g_autofree const char **names = mb_dialect_names();
        offer_all(completion, names);
    } else if (g_str_equal(bare, "DIR")) {
        completion->kind = "folders";
    } else if (g_strv_contains((const char *[]){"FILE", "PATH...", "ARGS...", NULL}, bare)) {
        completion->kind = "files";
    }
}

/* The flag that the word under the cursor is a value of, or MB_FLAG_COUNT. */
static MbFlag flag_in_progress(const Completion *completion, const char *previous,
                               const char *current)
{
    if (current[0] == '-') {
        return strchr(current, '=') != NULL ? mb_flag_find(current, NULL) : MB_FLAG_COUNT;
    }
    MbFlag named = mb_flag_find(previous, NULL);
    if (named != MB_FLAG_COUNT) {
        MbTakes takes = mb_flags[named].takes;
        bool is_open =
            takes == MB_TAKES_WORDS || (takes != MB_TAKES_NOTHING && strchr(previous, '=') == NULL);
        return is_open ? named : MB_FLAG_COUNT;
    }
    /* A list goes on if `previous` is its last value. The parser keeps the pointers it is given. */
    for (MbFlag flag = 0; flag < MB_FLAG_COUNT; flag++) {
        if (mb_flags[flag].takes == MB_TAKES_WORDS &&
            mb_arguments_text(&completion->arguments, flag) == previous) {
            return flag;
        }
    }
    return MB_FLAG_COUNT;
}

static void offer_value(Completion *completion, MbFlag flag)
{
    const MbCommand *command = completion->arguments.command;
    if (command != NULL && !mb_command_takes(command, flag)) {
        return;
    }
    offer_all(completion, mb_command_choices(command, flag));
    if (mb_flags[flag].value != NULL) {
        offer_for(completion, mb_flags[flag].value);
    }
}

static void offer_next(Completion *completion, const char *previous, const char *current)
{
    const MbArguments *arguments = &completion->arguments;
    const MbCommand *command = arguments->command;
    MbFlag flag = flag_in_progress(completion, previous, current);
    if (flag != MB_FLAG_COUNT && arguments->rest == NULL) {
        completion->current = current[0] == '-' ? strchr(current, '=') + 1 : current;
        offer_value(completion, flag);
    } else if (command == NULL && current[0] != '-') {
        offer_commands(completion);
    } else if (command != NULL &&
               (command->takes_the_rest ||
                (current[0] != '-' && arguments->operands->len < command->most_operands))) {
        offer_for(completion, command->operands);
    } else {
        offer_flags(completion);
    }
}

/* As the shell would pass it on, short of running anything. A quote may still be open. */
static char *unquote(const char *word)
{
    g_autofree char *plain = g_shell_unquote(word, NULL);
    if (plain == NULL) {
        return g_strdup(word + strspn(word, "'\""));
    }
    return g_str_has_prefix(word, "~/") ? g_build_filename(g_get_home_dir(), plain + 2, NULL)
                                        : g_steal_pointer(&plain);
}

void mb_complete(const MbPage *page, const MbCommand *commands, char **typed)
{
    guint count = g_strv_length(typed);
    g_autofree char *current = unquote(count > 0 ? typed[count - 1] : "");
    g_auto(GStrv) before = g_new0(char *, count + 1);
    for (guint i = 0; i + 1 < count; i++) {
        before[i] = unquote(typed[i]);
    }
    Completion completion = {.current = current, .kind = "words", .words = g_string_new(NULL)};
    /* An unfinished line is seldom valid, but all that comes before the fault has been read. */
    (void)mb_arguments_parse(&completion.arguments, commands, before, NULL);
    const char *given = mb_arguments_text(&completion.arguments, MB_FLAG_PROJECT_DIR);
    g_autofree char *dir = given != NULL ? g_strdup(given) : mb_project_locate(".", NULL);
    completion.dir = dir;
    offer_next(&completion, count > 1 ? before[count - 2] : "", current);
    mb_page_line(page, MB_TONE_PLAIN, "%s", completion.kind);
    mb_page_verbatim(page, completion.words->str);
    g_string_free(completion.words, TRUE);
    mb_arguments_clear(&completion.arguments);
}
