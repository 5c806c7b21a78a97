#include "arguments.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"
#include "mbplan/time/period.h"

#include <string.h>

bool mb_command_takes(const MbCommand *command, MbFlag flag)
{
    return mb_flags[flag].for_all || (command != NULL && (command->flags & MB_FLAG_BIT(flag)) != 0);
}

const char *const *mb_command_choices(const MbCommand *command, MbFlag flag)
{
    return command != NULL && flag == MB_FLAG_FORMAT ? command->formats : mb_flags[flag].choices;
}

const MbCommand *mb_command_find(const MbCommand *commands, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    for (const MbCommand *command = commands; command->name != NULL; command++) {
        if (g_str_equal(command->name, name)) {
            return command;
        }
        g_ptr_array_add(names, (void *)command->name);
    }
    g_autofree char *suggestion = mb_text_suggest(name, (const char *const *)names->pdata);
    mb_fail(error, MB_ERROR_INPUT, "unknown command '%s'%s", name,
            suggestion[0] != '\0' ? suggestion : "; 'mbplan help' lists them");
    return NULL;
}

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

static bool continues_list(const MbArguments *arguments, const char *word)
{
    return word != NULL && !looks_like_flag(word) &&
           (arguments->command != NULL || mb_command_find(arguments->commands, word, NULL) == NULL);
}

/* Reads the flag at `*cursor` with its values, and leaves `*cursor` on the last word read. */
static bool read_flag(MbArguments *arguments, char ***cursor, GError **error)
{
    char **at = *cursor;
    g_autofree char *typed = g_strndup(*at, strcspn(*at, "="));
    char *value = strchr(*at, '=') != NULL ? *at + strlen(typed) + 1 : NULL;
    MbFlag flag = mb_flag_find(typed, error);
    if (flag == MB_FLAG_COUNT) {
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
            arguments->command = mb_command_find(arguments->commands, *at, error);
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

static bool refuse_flag(const MbArguments *arguments, MbFlag flag, GError **error)
{
    g_autoptr(GString) takers = g_string_new(NULL);
    for (const MbCommand *other = arguments->commands; other->name != NULL; other++) {
        if (mb_command_takes(other, flag)) {
            g_string_append_printf(takers, "%s%s", takers->len > 0 ? ", " : "", other->name);
        }
    }
    return mb_fail(error, MB_ERROR_INPUT, "%s does not take --%s, which is for: %s",
                   arguments->command->name, mb_flags[flag].name, takers->str);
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

static bool read_duration(const MbFlagSpec *spec, const char *value, int64_t *length,
                          GError **error)
{
    bool ok = mb_duration_parse(value, length);
    *length = MAX(*length, 1);
    return ok || mb_fail(error, MB_ERROR_INPUT,
                         "--%s takes a length of time, such as 90s, 10m or '2 hours', not '%s'",
                         spec->name, value);
}

/* As in "500GB" and "1.5 TiB". */
static bool read_bytes(const MbFlagSpec *spec, const char *value, int64_t *bytes, GError **error)
{
    static const char prefixes[] = "KMGTP";
    char *unit = NULL;
    double count = g_ascii_strtod(value, &unit);
    g_autofree char *upper = g_strstrip(g_ascii_strup(unit, -1));
    const char *prefix = upper[0] != '\0' ? strchr(prefixes, upper[0]) : NULL;
    for (const char *step = prefixes; prefix != NULL && step <= prefix; step++) {
        count *= upper[1] == 'I' ? 1024 : 1000;
    }
    bool ok = g_regex_match_simple("^([KMGTP]I?)?B?$", upper, 0, 0) && count >= 1 && count < 1e18;
    *bytes = ok ? (int64_t)count : 0;
    return ok || mb_fail(error, MB_ERROR_INPUT,
                         "--%s takes a size, such as 500GB or 2TiB, not '%s'", spec->name, value);
}

static bool check_flag(MbArguments *arguments, MbFlag flag, GError **error)
{
    const char *value = mb_arguments_text(arguments, flag);
    if (!mb_command_takes(arguments->command, flag)) {
        return refuse_flag(arguments, flag, error);
    }
    switch (mb_flags[flag].takes) {
    case MB_TAKES_NUMBER:
        return read_number(&mb_flags[flag], value, &arguments->numbers[flag], error);
    case MB_TAKES_DURATION:
        return read_duration(&mb_flags[flag], value, &arguments->numbers[flag], error);
    case MB_TAKES_BYTES:
        return read_bytes(&mb_flags[flag], value, &arguments->numbers[flag], error);
    default:
        return check_choice(arguments->command, flag, value, error);
    }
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

bool mb_arguments_parse(MbArguments *arguments, const MbCommand *commands, char **words,
                        GError **error)
{
    *arguments = (MbArguments){.commands = commands, .operands = g_ptr_array_new()};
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

GString *mb_arguments_repeat(const MbArguments *arguments, const char *name, uint64_t added,
                             uint64_t dropped)
{
    const MbCommand *command = mb_command_find(arguments->commands, name, NULL);
    GString *line = g_string_new("mbplan ");
    g_string_append(line, name);
    for (MbFlag flag = 0; flag < MB_FLAG_COUNT; flag++) {
        const MbFlagSpec *spec = &mb_flags[flag];
        bool is_wanted = mb_arguments_has(arguments, flag) || (added & MB_FLAG_BIT(flag)) != 0;
        if (!is_wanted || (dropped & MB_FLAG_BIT(flag)) != 0 || spec->for_display ||
            !mb_command_takes(command, flag)) {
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
    return line;
}
