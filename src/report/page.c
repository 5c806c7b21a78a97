#include "mbplan/report/page.h"

#include "mbplan/base/text.h"

#include <string.h>

static const char *const tone_codes[] = {
    [MB_TONE_PLAIN] = NULL, [MB_TONE_STRONG] = "1", [MB_TONE_FAINT] = "2",    [MB_TONE_GOOD] = "32",
    [MB_TONE_WARY] = "33",  [MB_TONE_BAD] = "1;31", [MB_TONE_COMMAND] = "36",
};

void mb_page_put_safe(const MbPage *page, MbTone tone, const char *text)
{
    if (page->color && tone_codes[tone] != NULL) {
        fprintf(page->file, "\033[%sm%s\033[0m", tone_codes[tone], text);
    } else {
        fputs(text, page->file);
    }
}

void mb_page_put(const MbPage *page, MbTone tone, const char *text)
{
    g_autofree char *made_safe = mb_text_is_plain(text) ? NULL : mb_text_one_line(text);
    mb_page_put_safe(page, tone, made_safe != NULL ? made_safe : text);
}

void mb_page_space(const MbPage *page, int columns)
{
    static const char spaces[] = "                                ";
    for (; columns > 0; columns -= (int)strlen(spaces)) {
        fwrite(spaces, 1, MIN((size_t)columns, strlen(spaces)), page->file);
    }
}

void mb_page_say(const MbPage *page, MbTone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    mb_page_put(page, tone, text);
}

void mb_page_line(const MbPage *page, MbTone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    mb_page_put(page, tone, text);
    mb_page_newline(page);
}

void mb_page_newline(const MbPage *page)
{
    fputc('\n', page->file);
}

void mb_page_command(const MbPage *page, int indent, const char *command)
{
    mb_page_space(page, indent);
    mb_page_line(page, MB_TONE_COMMAND, "%s", command);
}

void mb_page_verbatim(const MbPage *page, const char *text)
{
    fputs(text, page->file);
}

int mb_page_width(const char *text)
{
    if (mb_text_is_plain(text)) {
        return (int)strlen(text);
    }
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
