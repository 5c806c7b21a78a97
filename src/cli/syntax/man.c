/* The man page: the prose of share/man, with its slots filled in from the tables. */
#include "help.h"

#include <gio/gio.h>
#include <string.h>

/* Text that roff shows as it is, so that flags and quotes can be copied into a shell. */
static void add_literal(GString *roff, const char *text)
{
    static const char *const escapes[G_MAXUINT8 + 1] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['"'] = "\\(dq",
        ['`'] = "\\(ga", ['~'] = "\\(ti", ['^'] = "\\(ha",
    };
    for (const char *at = text; *at != '\0'; at++) {
        if (*at == '.' && (roff->len == 0 || roff->str[roff->len - 1] == '\n')) {
            g_string_append(roff, "\\&");
        }
        if (escapes[(guchar)*at] != NULL) {
            g_string_append(roff, escapes[(guchar)*at]);
        } else {
            g_string_append_c(roff, *at);
        }
    }
}

static void add_in_font(GString *roff, char font, const char *dashes, const char *text)
{
    g_string_append_printf(roff, "\\f%c", font);
    add_literal(roff, dashes);
    add_literal(roff, text);
    g_string_append(roff, "\\fR");
}

/* Ends the last line, and wraps it, because mandoc's lint allows 80 bytes at most. It never breaks
 * before a dot, which roff would read as a request. */
static void end_prose(GString *roff)
{
    const char *last = strrchr(roff->str, '\n');
    size_t start = last != NULL ? (size_t)(last - roff->str) + 1 : 0;
    size_t space = 0;
    for (size_t at = start; at < roff->len; at++) {
        if (at - start >= 80 && space > start) {
            roff->str[space] = '\n';
            start = space + 1;
        }
        if (roff->str[at] == ' ' && roff->str[at + 1] != '.') {
            space = at;
        }
    }
    g_string_append_c(roff, '\n');
}

/* Prose is wrapped anew. Indented lines are code, and stay as they are. */
static void add_lines(GString *roff, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    bool in_code = false;
    for (char **line = lines; *line != NULL; line++) {
        bool is_code = g_str_has_prefix(*line, "  ");
        if (is_code != in_code) {
            g_string_append(roff, is_code ? ".PP\n.RS 4\n.EX\n" : ".EE\n.RE\n");
            in_code = is_code;
        }
        if (is_code) {
            add_literal(roff, *line + 2);
            g_string_append_c(roff, '\n');
        } else if (**line != '\0') {
            add_literal(roff, *line);
            end_prose(roff);
        }
    }
}

static void add_flag(GString *roff, const MbFlagSpec *spec, const char *const *choices)
{
    g_string_append(roff, ".TP\n");
    if (spec->letter != NULL) {
        add_in_font(roff, 'B', "-", spec->letter);
        g_string_append(roff, ", ");
    }
    add_in_font(roff, 'B', "--", spec->name);
    if (spec->alias != NULL) {
        g_string_append(roff, ", ");
        add_in_font(roff, 'B', "--", spec->alias);
    }
    if (spec->value != NULL) {
        g_string_append_c(roff, ' ');
        add_in_font(roff, 'I', "", spec->value);
    }
    g_string_append_c(roff, '\n');
    add_literal(roff, spec->help);
    for (size_t i = 0; choices != NULL && choices[i] != NULL; i++) {
        g_string_append(roff, i == 0 ? ": " : ", ");
        add_in_font(roff, 'B', "", choices[i]);
    }
    g_string_append_c(roff, '.');
    end_prose(roff);
}

static void add_command(GString *roff, const MbCommand *command)
{
    g_autofree char *usage = mb_help_usage(command);
    g_string_append(roff, ".SS ");
    add_literal(roff, usage);
    g_string_append_c(roff, '\n');
    add_lines(roff, command->description);
    add_lines(roff, command->examples);
    for (MbFlag flag = 0; flag < MB_FLAG_COUNT; flag++) {
        bool is_its_own = (command->flags & MB_FLAG_BIT(flag)) != 0 ||
                          (flag == MB_FLAG_FORMAT && command->formats[1] != NULL);
        if (is_its_own) {
            add_flag(roff, &mb_flags[flag], mb_command_choices(command, flag));
        }
    }
}

/* Moves `part` into the slot, without its last newline: the slot's line has one already. */
static void fill(GString *page, const char *slot, GString *part)
{
    g_string_replace(page, slot, g_strchomp(part->str), 0);
    g_string_truncate(part, 0);
}

static void fill_from_tables(GString *page, const MbCommand *commands)
{
    g_autoptr(GString) summaries = g_string_new(NULL);
    g_autoptr(GString) part = g_string_new(NULL);
    for (const MbCommand *command = commands; command->name != NULL; command++) {
        g_string_append_printf(summaries, ".TP 10\n.B %s\n", command->name);
        add_literal(summaries, command->summary);
        g_string_append_c(summaries, '.');
        end_prose(summaries);
        add_command(part, command);
    }
    fill(page, "@summaries@", summaries);
    fill(page, "@commands@", part);
    for (MbFlag flag = 0; flag < MB_FLAG_COUNT; flag++) {
        if (mb_flags[flag].for_all) {
            add_flag(part, &mb_flags[flag], mb_flags[flag].choices);
        }
    }
    fill(page, "@flags@", part);
    add_literal(part, MB_DATA_DIR);
    fill(page, "@datadir@", part);
}

/* Packagers set SOURCE_DATE_EPOCH, so that two builds are the same. */
static char *date_of_page(void)
{
    const char *epoch = g_getenv("SOURCE_DATE_EPOCH");
    g_autoptr(GDateTime) date =
        epoch != NULL ? g_date_time_new_from_unix_utc(g_ascii_strtoll(epoch, NULL, 10)) : NULL;
    if (date == NULL) {
        date = g_date_time_new_now_utc();
    }
    return g_date_time_format(date, "%F");
}

bool mb_man_print(const MbPage *page, const MbCommand *commands, GError **error)
{
    g_autoptr(GBytes) prose = g_resources_lookup_data("/mbplan/man/mbplan.1.in", 0, error);
    if (prose == NULL) {
        return false;
    }
    g_autoptr(GString) roff = g_string_new(g_bytes_get_data(prose, NULL));
    g_autofree char *date = date_of_page();
    g_string_replace(roff, "@date@", date, 0);
    g_string_replace(roff, "@version@", MB_VERSION, 0);
    fill_from_tables(roff, commands);
    mb_page_verbatim(page, roff->str);
    return true;
}
