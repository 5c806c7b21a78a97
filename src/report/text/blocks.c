/* Blocks as text for a terminal or a mail, and as markdown. */
#include "mbplan/report/blocks.h"

#include <string.h>

static void print_block(const MbPage *page, const MbBlock *block, int indent)
{
    if (block->kind == MB_BLOCK_COMMAND) {
        mb_page_command(page, indent + 2, block->text);
    } else if (block->label != NULL) {
        mb_page_say(page, block->tone, "%*s%s", indent, "", block->label);
        mb_page_line(page, MB_TONE_PLAIN, "%s %s", block->kind == MB_BLOCK_INCIDENT ? ":" : " ",
                     block->text);
    } else {
        mb_page_space(page, block->kind == MB_BLOCK_REMARK ? indent + 2 : indent);
        mb_page_line(page, block->tone, "%s", block->text);
    }
}

void mb_blocks_print_text(const MbPage *page, const GArray *blocks)
{
    int indent = 0;
    for (guint i = 0; i < blocks->len; i++) {
        const MbBlock *block = &g_array_index(blocks, MbBlock, i);
        if (block->kind == MB_BLOCK_HEADING) {
            if (i > 0) {
                mb_page_newline(page);
            }
            mb_page_line(page, block->tone, "%s", block->text);
            indent = 2;
        } else if (block->kind == MB_BLOCK_FOLD) {
            mb_page_line(page, block->tone, "  %s%s", block->text,
                         page->folds ? "; --details lists them." : ":");
            i = page->folds ? mb_blocks_fold_end(blocks, i) : i;
        } else if (block->kind != MB_BLOCK_FOLD_END) {
            print_block(page, block, indent);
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

static void put_between(FILE *file, const char *before, const char *text, const char *after)
{
    fputs(before, file);
    put_escaped(file, text);
    fputs(after, file);
}

/* Only a line of backticks ends a fence. A command is one line that starts with a word, and no line
 * of the picture starts with a name. */
static void put_block(FILE *file, const MbBlock *block)
{
    switch (block->kind) {
    case MB_BLOCK_TITLE:
    case MB_BLOCK_HEADING:
        put_between(file, block->kind == MB_BLOCK_TITLE ? "# " : "## ", block->text, "\n");
        break;
    case MB_BLOCK_INCIDENT:
        put_between(file, "**", block->label, "**");
        put_between(file, ": ", block->text, "\n");
        break;
    case MB_BLOCK_GAP:
    case MB_BLOCK_ITEM:
        put_between(file, "- **", block->label, "** ");
        put_between(file, "", block->text, "\n");
        break;
    case MB_BLOCK_COMMAND:
        fprintf(file, "```sh\n%s\n```\n", block->text);
        break;
    case MB_BLOCK_PICTURE:
        fprintf(file, "%s\n", block->text);
        break;
    case MB_BLOCK_FOLD:
        put_between(file, "<details><summary>", block->text, "</summary>\n");
        break;
    case MB_BLOCK_FOLD_END:
        fputs("</details>\n", file);
        break;
    case MB_BLOCK_REMARK:
    case MB_BLOCK_SENTENCE:
        put_between(file, "", block->text, "\n");
    }
}

static bool is_listed(const MbBlock *block)
{
    return block->kind == MB_BLOCK_GAP || block->kind == MB_BLOCK_ITEM;
}

static const char *what_separates(const MbBlock *before, const MbBlock *block)
{
    if (before->kind == MB_BLOCK_PICTURE) {
        return block->kind == MB_BLOCK_PICTURE ? "" : "```\n\n";
    }
    if (block->kind == MB_BLOCK_PICTURE) {
        return "\n```text\n";
    }
    return is_listed(before) && is_listed(block) ? "" : "\n";
}

/* The picture is never the last block. */
void mb_blocks_print_markdown(const MbPage *page, const GArray *blocks)
{
    for (guint i = 0; i < blocks->len; i++) {
        const MbBlock *block = &g_array_index(blocks, MbBlock, i);
        fputs(i > 0 ? what_separates(block - 1, block) : "", page->file);
        put_block(page->file, block);
    }
}
