/* The parts of the HTML report. Each fills the slot of its name in share/report/page.html. */
#pragma once

#include "mbplan/report/nightly.h"

enum {
    MB_HTML_MOST_INCIDENTS = 50 /* Any more are only counted. */
};

/* Plain markup, which can be read without the script. */
void mb_html_title(FILE *file, const MbNightly *nightly);
void mb_html_summary(FILE *file, const MbNightly *nightly);
void mb_html_models(FILE *file, const MbNightly *nightly);

/* The JSON that the script draws the charts from. */
void mb_html_charts(FILE *file, const MbNightly *nightly);
