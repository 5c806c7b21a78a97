#include "arguments.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"

#include <string.h>

bool mb_arguments_has(const MbArguments *arguments, MbFlag flag)
{
    return arguments->values[flag] != NULL;
}

const char *mb_arguments_text(const MbArguments *arguments, MbFlag flag)
{
    const GPtrArray *values = arguments->values[flag];
    return values != NULL && values->len > 0 ? values->pdata[values->len - 1] : NULL;
}

const char *const *mb_arguments_words(const MbArguments *arguments, MbFlag flag)
{
    const GPtrArray *values = arguments->values[flag];
    return values != NULL ? (const char *const *)values->pdata : NULL;
}

bool mb_arguments_format_is(const MbArguments *arguments, const char *format)
{
    const char *given = mb_arguments_text(arguments, MB_FLAG_FORMAT);
    return g_str_equal(given != NULL ? given : arguments->command->formats[0], format);
}

void mb_arguments_clear(MbArguments *arguments)
{
    g_clear_pointer(&arguments->operands, g_ptr_array_unref);
    for (MbFlag flag = 0; flag < MB_FLAG_COUNT; flag++) {
        g_clear_pointer(&arguments->values[flag], g_ptr_array_unref);
    }
}

static bool looks_like_flag(const char *word)
{
    return word[0] == '-' && word[1] != '\0' && !g_ascii_isdigit(word[1]);
}

static bool is_spelled(const char *typed, const char *dashes, const char *name)
{
    return name != NULL && g_str_has_prefix(typed, dashes) &&
           g_str_equal(typed + strlen(dashes), name);
}

static bool find_flag(const char *typed, MbFlag *found, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    for (MbFlag flag = 0; flag < MB_FLAG_COUNT; flag++) {
        const MbFlagSpec *spec = &mb_flags[flag];
        if (is_spelled(typed, "--", spec->name) || is_spelled(typed, "--", spec->alias) ||
            is_spelled(typed, "-", spec->letter)) {
            *found = flag;
            return true;
        }
        g_ptr_array_add(names, g_strconcat("--", spec->name, NULL));
        if (spec->alias != NULL) {
            g_ptr_array_add(names, g_strconcat("--", spec->alias, NULL));
        }
    }
    g_autofree char *suggestion = mb_text_suggest(typed, (const char *const *)names->pdata);
    return mb_fail(error, MB_ERROR_INPUT, "unknown flag '%s'%s", typed,
                   suggestion[0] != '\0' ? suggestion : "; --help lists the flags");
}

static bool continues_list(const MbArguments *arguments, const char *word)
{
    return word != NULL && !looks_like_flag(word) &&
           (arguments->command != NULL || mb_command_find(word, NULL) == NULL);
}

/* Reads the flag at `*cursor` with its values, and leaves `*cursor` on the last word that it took.
 */
static bool read_flag(MbArguments *arguments, char ***cursor, GError **error)
{
    char **at = *cursor;
    g_autofree char *typed = g_strndup(*at, strcspn(*at, "="));
    char *value = strchr(*at, '=') != NULL ? *at + strlen(typed) + 1 : NULL;
    MbFlag flag = MB_FLAG_HELP;
    if (!find_flag(typed, &flag, error)) {
        return false;
    }
    const MbFlagSpec *spec = &mb_flags[flag];
    if (arguments->values[flag] == NULL) {
        arguments->values[flag] = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    }
    if (spec->takes == MB_TAKES_NOTHING) {
        return value == NULL ||
               mb_fail(error, MB_ERROR_INPUT, "%s takes no value; leave out '=%s'", typed, value);
    }
    if (value == NULL && at[1] != NULL && !looks_like_flag(at[1])) {
        value = *++at;
    }
    /* An empty value is most often a shell variable that was never set. */
    if (value == NULL || value[0] == '\0') {
        return mb_fail(error, MB_ERROR_INPUT, "%s needs a value: %s %s", typed, typed, spec->value);
    }
    g_ptr_array_add(arguments->values[flag], value);
    while (spec->takes == MB_TAKES_WORDS && continues_list(arguments, at[1])) {
        g_ptr_array_add(arguments->values[flag], *++at);
    }
    *cursor = at;
    return true;
}

static bool read_words(MbArguments *arguments, char **words, GError **error)
{
    bool flags_are_over = false;
    for (char **at = words; *at != NULL; at++) {
        if (!flags_are_over && g_str_equal(*at, "--")) {
            flags_are_over = true;
        } else if (!flags_are_over && looks_like_flag(*at)) {
            if (!read_flag(arguments, &at, error)) {
                return false;
            }
        } else if (arguments->command != NULL) {
            g_ptr_array_add(arguments->operands, *at);
        } else {
            arguments->command = mb_command_find(*at, error);
            if (arguments->command == NULL) {
                return false;
            }
            if (arguments->command->takes_the_rest) {
                arguments->rest = at + 1;
                break;
            }
        }
    }
    return true;
}

static bool refuse_flag(const MbCommand *command, MbFlag flag, GError **error)
{
    g_autoptr(GString) takers = g_string_new(NULL);
    for (const MbCommand *other = mb_commands; other->name != NULL; other++) {
        if (mb_command_takes(other, flag)) {
            g_string_append_printf(takers, "%s%s", takers->len > 0 ? ", " : "", other->name);
        }
    }
    return mb_fail(error, MB_ERROR_INPUT, "%s does not take --%s, which is for: %s", command->name,
                   mb_flags[flag].name, takers->str);
}

static bool check_choice(const MbCommand *command, MbFlag flag, const char *value, GError **error)
{
    const char *const *choices = mb_command_choices(command, flag);
    if (choices == NULL || g_strv_contains(choices, value)) {
        return true;
    }
    g_autofree char *all = g_strjoinv(", ", (char **)choices);
    g_autofree char *suggestion = mb_text_suggest(value, choices);
    return mb_fail(error, MB_ERROR_INPUT, "%s has no --%s '%s', only: %s%s", command->name,
                   mb_flags[flag].name, value, all, suggestion);
}

static bool read_number(const MbFlagSpec *spec, const char *value, int64_t *number, GError **error)
{
    if (g_ascii_string_to_signed(value, 10, spec->least, spec->most, number, NULL)) {
        return true;
    }
    bool is_bounded = spec->most < INT64_MAX;
    return mb_fail(error, MB_ERROR_INPUT, "--%s takes a whole number from %s %s%s, not '%s'",
                   spec->name, mb_number(spec->least).text, is_bounded ? "to " : "up",
                   is_bounded ? mb_number(spec->most).text : "", value);
}

static bool check_flag(MbArguments *arguments, MbFlag flag, GError **error)
{
    const char *value = mb_arguments_text(arguments, flag);
    if (!mb_command_takes(arguments->command, flag)) {
        return refuse_flag(arguments->command, flag, error);
    }
    if (mb_flags[flag].takes == MB_TAKES_NUMBER) {
        return read_number(&mb_flags[flag], value, &arguments->numbers[flag], error);
    }
    return check_choice(arguments->command, flag, value, error);
}

static bool check_operands(const MbCommand *command, const GPtrArray *operands, GError **error)
{
    if (operands->len < command->least_operands) {
        return mb_fail(error, MB_ERROR_INPUT, "%s needs a %s: mbplan %s %s", command->name,
                       command->operands, command->name, command->operands);
    }
    if (operands->len > command->most_operands) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "%s did not expect '%s'; %sput quotes around a value with spaces",
                       command->name, (const char *)operands->pdata[command->most_operands],
                       mb_command_takes(command, MB_FLAG_SELECT) ? "name models with --select, and "
                                                                 : "");
    }
    return true;
}

bool mb_arguments_parse(MbArguments *arguments, char **words, GError **error)
{
    *arguments = (MbArguments){.operands = g_ptr_array_new()};
    if (!read_words(arguments, words, error)) {
        return false;
    }
    if (mb_arguments_has(arguments, MB_FLAG_HELP) || mb_arguments_has(arguments, MB_FLAG_VERSION)) {
        return true;
    }
    if (arguments->command == NULL) {
        return mb_fail(error, MB_ERROR_INPUT, "no command was given; 'mbplan help' lists them");
    }
    for (MbFlag flag = 0; flag < MB_FLAG_COUNT; flag++) {
        if (mb_arguments_has(arguments, flag) && !check_flag(arguments, flag, error)) {
            return false;
        }
    }
    return check_operands(arguments->command, arguments->operands, error);
}

char *mb_arguments_repeat(const MbArguments *arguments, const char *name, uint64_t added)
{
    const MbCommand *command = mb_command_find(name, NULL);
    GString *line = g_string_new("mbplan ");
    g_string_append(line, name);
    for (MbFlag flag = 0; flag < MB_FLAG_COUNT; flag++) {
        const MbFlagSpec *spec = &mb_flags[flag];
        bool is_wanted = mb_arguments_has(arguments, flag) || (added & MB_FLAG_BIT(flag)) != 0;
        if (!is_wanted || spec->for_display || !mb_command_takes(command, flag)) {
            continue;
        }
        if (spec->takes == MB_TAKES_NOTHING) {
            g_string_append_printf(line, " --%s", spec->name);
        } else if (spec->takes != MB_TAKES_WORDS) {
            mb_text_append_flag(line, spec->name, mb_arguments_text(arguments, flag));
        } else {
            for (const char *const *word = mb_arguments_words(arguments, flag); *word; word++) {
                mb_text_append_flag(line, spec->name, *word);
            }
        }
    }
    return g_string_free(line, FALSE);
}
