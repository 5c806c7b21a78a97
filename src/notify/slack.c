/* The outline as a Slack message. Lengths are in bytes, which are never fewer than characters. */
#include "message.h"

#include "mbplan/base/text.h"
#include "mbplan/report/outline.h"

#include <string.h>

enum {
    LONGEST_SECTION = 3000,
    MOST_SECTIONS = 12, /* With the title and the last line, under 40,000 in all. */

    /* So that any passage fits one section. */
    LONGEST_PHRASE = 700,
    LONGEST_COMMAND = 2200,
};

/* Slack has no escape for its emphasis marks, so they become characters that look like them. */
static const char *const substitutes[G_MAXUINT8 + 1] = {
    ['&'] = "&amp;",  ['<'] = "&lt;",   ['>'] = "&gt;",   ['*'] = "\u2217",
    ['~'] = "\u223C", ['`'] = "\u02CB", ['_'] = "\uFF3F",
};

static void append_phrase(GString *out, const char *text)
{
    size_t limit = out->len + LONGEST_PHRASE;
    bool in_word = false;
    for (const char *at = text; *at != '\0'; at = g_utf8_next_char(at)) {
        /* An underscore within a word starts no emphasis, and can stay. */
        const char *other = *at == '_' && in_word ? NULL : substitutes[(guchar)*at];
        if (out->len >= limit) {
            g_string_append(out, "\u2026");
            return;
        }
        if (other != NULL) {
            g_string_append(out, other);
        } else {
            g_string_append_unichar(out, g_utf8_get_char(at));
        }
        in_word = *at == '_' ? in_word : g_ascii_isalnum(*at);
    }
}

/* A command is shown exactly or not at all, since it will be pasted. */
static void append_command(GString *out, const char *command)
{
    g_autoptr(GString) text = g_string_new(command);
    g_string_replace(text, "&", "&amp;", 0);
    g_string_replace(text, "<", "&lt;", 0);
    g_string_replace(text, ">", "&gt;", 0);
    if (text->len > LONGEST_COMMAND || strchr(command, '`') != NULL) {
        g_string_append(out, "Slack cannot show this command; `mbplan gaps` prints it.");
    } else {
        g_string_append_printf(out, "```%s```", text->str);
    }
}

static void append_block(GString *out, const MbBlock *block)
{
    if (block->kind == MB_BLOCK_COMMAND) {
        append_command(out, block->text);
    } else if (block->kind == MB_BLOCK_TITLE || block->kind == MB_BLOCK_HEADING) {
        g_string_append(out, block->kind == MB_BLOCK_HEADING ? "\n*" : "*");
        append_phrase(out, block->text);
        g_string_append_c(out, '*');
    } else if (block->kind == MB_BLOCK_INCIDENT) {
        g_string_append_c(out, '*');
        append_phrase(out, block->label);
        g_string_append(out, "*: ");
        append_phrase(out, block->text);
    } else if (block->kind == MB_BLOCK_FOLD) {
        append_phrase(out, block->text);
        g_string_append(out, "; `mbplan report --peek --details` lists them.");
    } else if (block->label != NULL) {
        g_string_append(out, "\u2022 ");
        append_phrase(out, block->label);
        g_string_append(out, ": ");
        append_phrase(out, block->text);
    } else {
        append_phrase(out, block->text);
    }
    g_string_append_c(out, '\n');
}

/* What is folded is left out. So is the picture with its heading, since a phone would wrap it. */
static GArray *blocks_to_send(const GArray *outline)
{
    GArray *blocks = g_array_new(FALSE, FALSE, sizeof(MbBlock));
    for (guint i = 0; i < outline->len; i++) {
        const MbBlock *block = &g_array_index(outline, MbBlock, i);
        if (block->kind != MB_BLOCK_PICTURE &&
            (block->kind != MB_BLOCK_HEADING || block[1].kind != MB_BLOCK_PICTURE)) {
            g_array_append_vals(blocks, block, 1);
        }
        i = block->kind == MB_BLOCK_FOLD ? mb_blocks_fold_end(outline, i) : i;
    }
    return blocks;
}

/* Appends the blocks from `next` on that belong together, and returns the one after them. A heading
 * goes with what follows it, and a command with its introduction. */
static guint append_passage(GString *out, const GArray *outline, guint next)
{
    const MbBlock *blocks = &g_array_index(outline, MbBlock, 0);
    do {
        append_block(out, &blocks[next++]);
    } while (next < outline->len &&
             (blocks[next - 1].kind == MB_BLOCK_HEADING || blocks[next].kind == MB_BLOCK_COMMAND));
    return next;
}

/* "verbatim" keeps Slack from making mentions and links of plain words. */
static void add_section(json_t *sections, GString *text)
{
    json_array_append_new(sections,
                          json_pack("{s:s, s:{s:s, s:s, s:b}}", "type", "section", "text", "type",
                                    "mrkdwn", "text", g_strstrip(text->str), "verbatim", true));
    g_string_truncate(text, 0);
}

static void append_left_out(GString *out, const GArray *outline, guint first)
{
    int64_t gaps = 0;
    for (guint i = first; i < outline->len; i++) {
        gaps += g_array_index(outline, MbBlock, i).kind == MB_BLOCK_GAP;
    }
    g_string_append_printf(
        out, "Left out for length: %s and %s. `mbplan report --peek --details` has all.",
        mb_count(gaps, "gap", "gaps").text,
        mb_count(outline->len - first - gaps, "other line", "other lines").text);
}

char *mb_notify_slack_message(const MbNightly *nightly)
{
    g_autoptr(GArray) whole = mb_outline(nightly);
    g_autoptr(GArray) outline = blocks_to_send(whole);
    g_autoptr(GString) section = g_string_new(NULL);
    json_t *sections = json_array();
    for (guint next = 0; next < outline->len;) {
        g_autoptr(GString) passage = g_string_new(NULL);
        guint after = append_passage(passage, outline, next);
        if (section->len + passage->len > LONGEST_SECTION) {
            add_section(sections, section);
        }
        if (json_array_size(sections) == MOST_SECTIONS) {
            append_left_out(section, outline, next);
            break;
        }
        g_string_append(section, passage->str);
        next = after;
    }
    add_section(sections, section);

    /* The text is what a phone shows before the message is opened. */
    g_autoptr(GString) title = g_string_new(NULL);
    g_autofree char *headline = mb_nightly_headline(nightly);
    g_autofree char *line = mb_text_one_line(headline);
    append_phrase(title, line);
    json_auto_t *message =
        json_pack("{s:s, s:o, s:b}", "text", title->str, "blocks", sections, "unfurl_links", false);
    return json_dumps(message, JSON_COMPACT);
}
