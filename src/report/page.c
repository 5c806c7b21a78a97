#include "mbplan/report/page.h"

#include "mbplan/base/secret.h"
#include "mbplan/base/text.h"

static const char *const tone_codes[] = {
    [MB_TONE_PLAIN] = NULL, [MB_TONE_STRONG] = "1", [MB_TONE_FAINT] = "2",    [MB_TONE_GOOD] = "32",
    [MB_TONE_WARY] = "33",  [MB_TONE_BAD] = "1;31", [MB_TONE_COMMAND] = "36",
};

static void say(const MbPage *page, MbTone tone, const char *format, va_list arguments)
    G_GNUC_PRINTF(3, 0);

static void say(const MbPage *page, MbTone tone, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *line = mb_text_shown(text);
    if (page->color && tone_codes[tone] != NULL) {
        fprintf(page->file, "\033[%sm%s\033[0m", tone_codes[tone], line);
    } else {
        fputs(line, page->file);
    }
}

void mb_page_say(const MbPage *page, MbTone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(page, tone, format, arguments);
    va_end(arguments);
}

void mb_page_line(const MbPage *page, MbTone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(page, tone, format, arguments);
    va_end(arguments);
    mb_page_newline(page);
}

void mb_page_newline(const MbPage *page)
{
    fputc('\n', page->file);
}

void mb_page_command(const MbPage *page, int indent, const char *command)
{
    mb_page_say(page, MB_TONE_PLAIN, "%*s", indent, "");
    mb_page_line(page, MB_TONE_COMMAND, "%s", command);
}

void mb_page_verbatim(const MbPage *page, const char *text)
{
    g_autofree char *redacted = mb_secret_redact(text);
    fputs(redacted, page->file);
}

int mb_page_width(const char *text)
{
    g_autofree char *line = mb_text_one_line(text);
    int width = 0;
    for (const char *at = line; *at != '\0'; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (!g_unichar_iszerowidth(character)) {
            width += g_unichar_iswide(character) ? 2 : 1;
        }
    }
    return width;
}
