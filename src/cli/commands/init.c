#include "cli/actions.h"
#include "cli/commands.h"
#include "mbplan/base/text.h"

static void print_next_steps(const MbPage *page, const char *dir)
{
    mb_page_newline(page);
    mb_page_line(page, MB_TONE_PLAIN,
                 "Next, build the sample week, look for gaps, and see what was recorded:");
    if (!g_str_equal(dir, ".")) {
        g_autofree char *word = mb_text_shell_word(dir);
        g_autofree char *change = g_strconcat("cd ", dir[0] == '-' ? "./" : "", word, NULL);
        mb_page_command(page, 2, change);
    }
    mb_page_command(page, 2, "mbplan run");
    mb_page_command(page, 2, "mbplan gaps");
    mb_page_command(page, 2, "mbplan history orders");
}

bool mb_cli_init(MbContext *context, GError **error)
{
    const GPtrArray *operands = context->arguments->operands;
    const char *dir = operands->len > 0
                          ? operands->pdata[0]
                          : mb_arguments_text(context->arguments, MB_FLAG_PROJECT_DIR);
    dir = dir != NULL && dir[0] != '\0' ? dir : ".";
    if (!mb_sample_write(dir, context->out, error)) {
        return false;
    }
    print_next_steps(context->out, dir);
    return true;
}
