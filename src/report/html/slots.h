/* The parts of the HTML report. Each fills the slot of its name in share/report/page.html. */
#pragma once

#include "mbplan/report/nightly.h"

/* `markup` is written as it is, and each %s, its only conversion, as text with secrets blanked.
 * That is safe between tags and in a quoted attribute. */
void mb_html_say(FILE *file, const char *markup, ...) G_GNUC_PRINTF(2, 3);

/* What matters, readable without the script. */
void mb_html_summary(FILE *file, const MbNightly *nightly);
void mb_html_models(FILE *file, const MbNightly *nightly);

/* The JSON that the script draws the charts from. */
void mb_html_charts(FILE *file, const MbNightly *nightly);
