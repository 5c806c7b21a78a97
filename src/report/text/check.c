#include "mbplan/report/check.h"

#include "mbplan/base/text.h"
#include "mbplan/report/listing.h"

static void print_verdict(const MbPage *page, const MbSurvey *survey, int64_t problems)
{
    const MbTarget *target = &survey->project->target;
    MbPhrase models = mb_count(survey->models->len, "model", "models");
    if (target->type == NULL) {
        mb_page_line(page, MB_TONE_GOOD,
                     "Checked %s: no problems. The project has no target, so no table was looked "
                     "up.",
                     models.text);
        return;
    }
    mb_page_line(page, problems > 0 ? MB_TONE_BAD : MB_TONE_GOOD,
                 "Checked %s on target %s (%s): %s.", models.text, target->name, target->type,
                 problems > 0 ? mb_count(problems, "problem", "problems").text : "no problems");
}

void mb_check_print_text(const MbPage *page, const MbSurvey *survey, const GArray *tables)
{
    g_autoptr(MbListing) listing = mb_listing_new("lllll");
    int64_t problems = 0;
    mb_foreach (const MbTableCheck, check, tables) {
        g_autofree char *name = mb_relation_describe(&check->table->relation);
        bool is_fine = check->problem == NULL;
        mb_listing_add(listing, is_fine ? MB_TONE_GOOD : MB_TONE_BAD, is_fine ? "ok" : "problem");
        mb_listing_add(listing, MB_TONE_PLAIN, check->model != NULL ? "model" : "input");
        mb_listing_put(listing, MB_TONE_STRONG, name);
        mb_listing_put(listing, MB_TONE_PLAIN, check->presence);
        mb_listing_put(listing, MB_TONE_PLAIN, check->remark != NULL ? check->remark : "");
        problems += !is_fine;
    }
    mb_listing_print(listing, page, 0);
    if (tables->len > 0) {
        mb_page_newline(page);
    }
    print_verdict(page, survey, problems);
}
