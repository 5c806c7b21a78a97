/* The outline as text for a terminal or a mail, and as markdown. */
#include "mbplan/report/outline.h"

#include <string.h>

void mb_nightly_print_text(const MbPage *page, const MbNightly *nightly)
{
    g_autoptr(GArray) blocks = mb_outline(nightly);
    int indent = 0;
    mb_foreach (const MbBlock, block, blocks) {
        if (block->kind == MB_BLOCK_HEADING) {
            mb_page_newline(page);
            mb_page_line(page, block->tone, "%s", block->text);
            indent = 2;
        } else if (block->kind == MB_BLOCK_COMMAND) {
            mb_page_command(page, indent + 2, block->text);
        } else if (block->label != NULL) {
            mb_page_say(page, block->tone, "%*s%s", indent, "", block->label);
            mb_page_line(page, MB_TONE_PLAIN, "  %s", block->text);
        } else {
            mb_page_line(page, block->tone, "%*s%s", indent, "", block->text);
        }
    }
}

/* Besides markup, this escapes what GitHub and the like turn into mentions, references and links.
 * An underscore inside a word is no emphasis, and stays as it is so that names remain readable. */
static void put_escaped(FILE *file, const char *text)
{
    for (const char *at = text; *at != '\0'; at++) {
        bool in_word = at > text && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
        bool starts_list = at == text && strchr("+-=", *at) != NULL;
        bool starts_link =
            g_str_has_prefix(at, "://") || (at - text >= 3 && g_str_has_prefix(at - 3, "www."));
        if (strchr("<>&", *at) != NULL) {
            fputs(*at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;", file);
            continue;
        }
        if (strchr("\\`*[]|~#!$", *at) != NULL || (*at == '_' && !in_word) || starts_list ||
            starts_link) {
            fputc('\\', file);
        }
        fputc(*at, file);
        if (*at == '@') {
            fputs("&#8203;", file);
        }
    }
}

/* Only a line of backticks ends a fence, and a command is one line that starts with a word. */
static void put_block(FILE *file, const MbBlock *block)
{
    if (block->kind == MB_BLOCK_COMMAND) {
        fprintf(file, "```sh\n%s\n```\n", block->text);
        return;
    }
    if (block->label != NULL) {
        fputs("- **", file);
        put_escaped(file, block->label);
        fputs("** ", file);
    } else if (block->kind != MB_BLOCK_SENTENCE) {
        fputs(block->kind == MB_BLOCK_TITLE ? "# " : "## ", file);
    }
    put_escaped(file, block->text);
    fputc('\n', file);
}

void mb_nightly_print_markdown(const MbPage *page, const MbNightly *nightly)
{
    g_autoptr(GArray) blocks = mb_outline(nightly);
    for (guint i = 0; i < blocks->len; i++) {
        const MbBlock *block = &g_array_index(blocks, MbBlock, i);
        bool continues_list = i > 0 && block->label != NULL && block[-1].label != NULL;
        if (i > 0 && !continues_list) {
            fputc('\n', page->file);
        }
        put_block(page->file, block);
    }
}
