#include "help.h"

#include "mbplan/report/listing.h"

static void print_heading(const MbPage *page, const char *heading)
{
    mb_page_newline(page);
    mb_page_line(page, MB_TONE_STRONG, "%s:", heading);
}

static void list_flag(MbListing *listing, const MbFlagSpec *spec, const char *const *choices)
{
    g_autofree char *letter =
        spec->letter != NULL ? g_strdup_printf("-%s, ", spec->letter) : g_strdup("");
    g_autofree char *values = choices != NULL ? g_strjoinv(", ", (char **)choices) : g_strdup("");
    mb_listing_add(listing, MB_TONE_COMMAND, "%s--%s%s%s", letter, spec->name,
                   spec->value != NULL ? " " : "", spec->value != NULL ? spec->value : "");
    mb_listing_add(listing, MB_TONE_PLAIN, "%s%s%s", spec->help, choices != NULL ? ": " : "",
                   values);
    if (spec->alias != NULL) {
        mb_listing_put(listing, MB_TONE_PLAIN, "");
        mb_listing_add(listing, MB_TONE_FAINT, "(also --%s)", spec->alias);
    }
}

static void print_flags(const MbPage *page, const MbCommand *command, bool for_all)
{
    g_autoptr(MbListing) listing = mb_listing_new("ll");
    for (MbFlag flag = 0; flag < MB_FLAG_COUNT; flag++) {
        if (mb_flags[flag].for_all == for_all && mb_command_takes(command, flag)) {
            list_flag(listing, &mb_flags[flag], mb_command_choices(command, flag));
        }
    }
    print_heading(page, for_all ? "Flags for all commands" : "Flags");
    mb_listing_print(listing, page, 2);
}

static void print_overview(const MbPage *page, const MbCommand *commands)
{
    g_autoptr(MbListing) listing = mb_listing_new("ll");
    for (const MbCommand *command = commands; command->name != NULL; command++) {
        mb_listing_put(listing, MB_TONE_COMMAND, command->name);
        mb_listing_put(listing, MB_TONE_PLAIN, command->summary);
    }
    mb_page_verbatim(page, "Usage: mbplan COMMAND [FLAGS]\n\n"
                           "Builds tables one time window at a time, finds the windows that were "
                           "missed,\nand repairs them.\n");
    print_heading(page, "Commands");
    mb_listing_print(listing, page, 2);
    print_heading(page, "Examples");
    mb_page_verbatim(page, "  mbplan init shop && cd shop && mbplan run\n"
                           "  mbplan gaps || mbplan backfill --execute\n");
    print_flags(page, NULL, true);
    print_heading(page, "Exit status");
    mb_page_verbatim(page, "  0  Fine\n"
                           "  1  There is a gap, or a batch failed\n"
                           "  2  Bad usage, project or input\n"
                           "  3  Refused, interrupted, or could not work\n"
                           "\n'mbplan help COMMAND' shows a command's flags and examples.\n"
                           "'man mbplan' has them all, and says where the manual is.\n");
}

char *mb_help_usage(const MbCommand *command)
{
    if (command->takes_the_rest) {
        return g_strdup_printf("mbplan [FLAGS] %s %s", command->name, command->operands);
    }
    return command->operands != NULL
               ? g_strdup_printf("mbplan %s %s [FLAGS]", command->name, command->operands)
               : g_strdup_printf("mbplan %s [FLAGS]", command->name);
}

void mb_help_print(const MbPage *page, const MbCommand *commands, const MbCommand *command)
{
    if (command == NULL) {
        print_overview(page, commands);
        return;
    }
    g_autofree char *usage = mb_help_usage(command);
    mb_page_line(page, MB_TONE_PLAIN, "Usage: %s", usage);
    mb_page_newline(page);
    mb_page_verbatim(page, command->description);
    print_heading(page, "Examples");
    mb_page_verbatim(page, command->examples);
    if (command->flags != 0) {
        print_flags(page, command, false);
    }
    print_flags(page, command, true);
}
