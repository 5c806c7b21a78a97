/* The report as a mail. Users' text travels in base64, so it cannot be a header or a boundary. */
#include "message.h"

#include "mbplan/base/text.h"

#include <string.h>

enum {
    /* Encoded, the two stay under the 10 MB at which many servers refuse a mail. */
    LONGEST_TEXT = 100 * 1000,
    LONGEST_PAGE = 5 * 1000 * 1000,

    /* Before encoding, for lines of at most 76 characters (RFC 2045 and 2047). */
    BYTES_PER_LINE = 57,
    BYTES_PER_WORD = 39,
};

/* No part can contain it, since base64 has no dash. */
#define BOUNDARY "mbplan-part"

/* As RFC 2047 has it: each encoded word holds whole characters, and goes on a line of its own. */
static void append_encoded_words(GString *mail, const char *text)
{
    g_autofree char *line = mb_text_one_line(text);
    for (const char *start = line, *end = line; *start != '\0'; start = end) {
        while (*end != '\0' && g_utf8_next_char(end) - start <= BYTES_PER_WORD) {
            end = g_utf8_next_char(end);
        }
        g_autofree char *word = g_base64_encode((const guchar *)start, (gsize)(end - start));
        g_string_append_printf(mail, "%s=?UTF-8?B?%s?=", start > line ? "\r\n " : "", word);
    }
}

static void append_headers(GString *mail, const MbNightly *nightly, const MbChannel *channel)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, "%a, %d %b %Y %T +0000");
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *recipients = g_strjoinv(",\r\n ", (GStrv)channel->recipients->pdata);
    g_autofree char *headline = mb_nightly_headline(nightly);
    g_autofree char *subject = g_strconcat("mbplan: ", headline, NULL);
    g_string_append(mail, "From: ");
    append_encoded_words(mail, channel->sender_name[0] != '\0' ? channel->sender_name : "mbplan");
    g_string_append_printf(mail, "\r\n <%s>\r\nTo: %s\r\nSubject: ", channel->sender, recipients);
    append_encoded_words(mail, subject);
    g_string_append_printf(mail,
                           "\r\nDate: %s\r\n"
                           "Message-ID: <%s%s>\r\n"
                           "Auto-Submitted: auto-generated\r\n"
                           "MIME-Version: 1.0\r\n"
                           "Content-Type: multipart/mixed; boundary=\"" BOUNDARY "\"\r\n\r\n",
                           date, id, strchr(channel->sender, '@'));
}

static void append_part(GString *mail, const char *type, const char *disposition, const char *text)
{
    g_string_append_printf(mail,
                           "--" BOUNDARY "\r\n"
                           "Content-Type: %s; charset=utf-8\r\n"
                           "Content-Disposition: %s\r\n"
                           "Content-Transfer-Encoding: base64\r\n\r\n",
                           type, disposition);
    size_t length = strlen(text);
    for (size_t at = 0; at < length; at += BYTES_PER_LINE) {
        g_autofree char *line =
            g_base64_encode((const guchar *)text + at, MIN(length - at, BYTES_PER_LINE));
        g_string_append_printf(mail, "%s\r\n", line);
    }
}

/* The text report with CRLF. A long one is cut between lines, so that no command is cut in two. */
static GString *cut_text(const MbNightly *nightly)
{
    g_autofree char *whole = mb_nightly_render(mb_nightly_print_text, nightly);
    GString *text = g_string_new(NULL);
    int64_t left_out = 0;
    for (const char *line = whole, *end = NULL; (end = strchr(line, '\n')) != NULL;
         line = end + 1) {
        if (end - whole < LONGEST_TEXT) {
            g_string_append_printf(text, "%.*s\r\n", (int)(end - line), line);
        } else {
            left_out++;
        }
    }
    if (left_out > 0) {
        g_string_append_printf(
            text, "\r\nLeft out for length: %s. `mbplan report --peek --details` has all.\r\n",
            mb_count(left_out, "line", "lines").text);
    }
    return text;
}

char *mb_notify_mail_message(const MbNightly *nightly, const MbChannel *channel)
{
    g_autoptr(GString) text = cut_text(nightly);
    g_autofree char *page = mb_nightly_render(mb_nightly_print_html, nightly);
    bool page_fits = strlen(page) <= LONGEST_PAGE;
    if (!page_fits) {
        g_string_append(text, "\r\nThe HTML page is too large to attach. `mbplan report --peek "
                              "--output report.html` writes it.\r\n");
    }
    GString *mail = g_string_new(NULL);
    append_headers(mail, nightly, channel);
    append_part(mail, "text/plain", "inline", text->str);
    if (page_fits) {
        append_part(mail, "text/html", "attachment; filename=\"mbplan-report.html\"", page);
    }
    g_string_append(mail, "--" BOUNDARY "--\r\n");
    return g_string_free(mail, FALSE);
}
